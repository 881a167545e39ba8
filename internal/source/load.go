// Package source loads the user's packages with their types, and finds the
// syntax behind a frame of a profile.
package source

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/version"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// Mode is what [Load] fills in. Dependencies have only types, from export data.
const Mode = packages.LoadSyntax | packages.NeedModule | packages.NeedForTest

// Load parses and type-checks the packages of v that match the patterns. If one
// does not compile, it returns them all with an error that says why.
func Load(ctx context.Context, v *variant.Variant, patterns ...string) ([]*packages.Package, error) {
	return LoadConfig(ctx, v, packages.Config{Mode: Mode}, patterns...)
}

// LoadConfig is [Load] with the Mode, Tests and Fset of cfg.
func LoadConfig(ctx context.Context, v *variant.Variant, cfg packages.Config, patterns ...string) ([]*packages.Package, error) {
	if err := configure(&cfg, v); err != nil {
		return nil, err
	}
	cfg.Context = ctx
	pkgs, err := packages.Load(&cfg, patterns...)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	problems := problemsIn(pkgs, v.Dir())
	if err == nil && len(problems) == 0 {
		return pkgs, nil
	}
	if err := checkToolchain(ctx, v); err != nil {
		return pkgs, err
	}
	if err != nil {
		return nil, report.Errorf("load", "cannot load the packages:\n%w", err)
	}
	return pkgs, report.Errorf("build", "the code does not compile; mend this first:\n%s", strings.Join(problems, "\n"))
}

// configure points cfg at v. It avoids cfg.Overlay where it can, because that
// makes go/packages check every dependency from source.
func configure(cfg *packages.Config, v *variant.Variant) error {
	g, err := v.Go()
	if err != nil {
		return err
	}
	cfg.Dir, cfg.BuildFlags, cfg.Env = g.Dir, g.Flags, append(os.Environ(), g.Env...)
	files := v.Files()
	cfg.ParseFile = func(fset *token.FileSet, path string, src []byte) (*ast.File, error) {
		if content, ok := files[path]; ok {
			src = content
		}
		return parser.ParseFile(fset, path, src, parser.AllErrors|parser.ParseComments|parser.SkipObjectResolution)
	}
	if !addsGoFile(files) {
		return nil
	}
	// go/packages can open a new file no other way. Its overlay replaces ours, and cannot delete.
	cfg.Overlay = map[string][]byte{}
	for path, content := range files {
		if content != nil {
			cfg.Overlay[path] = content
		} else if filepath.Ext(path) == ".go" {
			cfg.Overlay[path] = []byte("//go:build ignore\n\npackage deleted\n")
		}
	}
	return nil
}

func addsGoFile(files map[string][]byte) bool {
	for path, content := range files {
		if _, err := os.Stat(path); err != nil && content != nil && filepath.Ext(path) == ".go" {
			return true
		}
	}
	return false
}

const maxProblems = 10

func problemsIn(pkgs []*packages.Package, dir string) []string {
	var problems []string
	seen := map[string]bool{}
	for pkg := range packages.Postorder(pkgs) {
		for _, err := range pkg.Errors {
			if strings.HasPrefix(err.Msg, "# ") && len(pkg.Errors) > 1 {
				continue // the compiler's copy of the errors that follow
			}
			problem := err.Msg
			if err.Pos != "" {
				problem = fmt.Sprintf("%s: %s", strings.TrimPrefix(err.Pos, dir+string(filepath.Separator)), err.Msg)
			}
			if !seen[problem] && len(problems) < maxProblems {
				seen[problem] = true
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

// checkToolchain explains a failure to load when hone's type checker is older
// than the compiler whose output it has to read.
func checkToolchain(ctx context.Context, v *variant.Variant) error {
	g, err := v.Go()
	if err != nil {
		return err
	}
	env, err := g.Environment(ctx)
	if err != nil {
		return err
	}
	theirs, _, _ := strings.Cut(env.GOVERSION, " ")
	ours, _, _ := strings.Cut(runtime.Version(), " ")
	if !version.IsValid(ours) || version.Compare(version.Lang(theirs), version.Lang(ours)) <= 0 {
		return nil
	}
	return report.Errorf("toolchain",
		"this hone was built with %s and cannot read this code, which builds with %s; rebuild it:\n\tGOTOOLCHAIN=%[2]s go install github.com/hone/hone/cmd/hone@latest",
		ours, theirs)
}
