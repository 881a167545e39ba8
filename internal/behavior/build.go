package behavior

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/probe"
	"github.com/hone/hone/internal/workload"
)

//go:embed harness/*.go
var harnessSource embed.FS

// Files that are overlaid on the user's module.
const (
	harnessDir = inputs.HarnessName
	mainDir    = "hone_main"
	glueFile   = "zzzzzzzz_hone.go" // its init function has to be the package's last
)

// harnessFiles returns the harness as a package of pkg's module, and its import path there.
func harnessFiles(pkg *change.Package) (map[string][]byte, string, error) {
	module := pkg.New.Module
	switch {
	case !harness.Guarded:
		return nil, "", obstacle(fmt.Sprintf("on %s/%s nothing can keep a generated call from files and the network, so none was made", runtime.GOOS, runtime.GOARCH))
	case module == nil:
		return nil, "", obstacle("the package is not in a module")
	}
	names, err := fs.Glob(harnessSource, "harness/*.go")
	files := map[string][]byte{}
	for _, name := range names {
		if err == nil && !strings.HasSuffix(name, "_test.go") {
			files[filepath.Join(module.Dir, harnessDir, filepath.Base(name))], err = harnessSource.ReadFile(name)
		}
	}
	return files, module.Path + "/" + harnessDir, err
}

// build makes the program of each side. They are not test binaries, so nothing in the user's tests runs.
func (s *session) build(ctx context.Context) error {
	shared, harnessPath, err := harnessFiles(s.pkg)
	if err != nil {
		return err
	}
	s.newCatalog()
	if len(s.catalog.Targets) == 0 {
		return nil
	}
	dir, target := s.pkg.New.Dir, s.pkg.New.PkgPath
	if s.pkg.New.Name != "main" {
		shared[filepath.Join(dir, mainDir, "main.go")] = fmt.Appendf(nil, "package main\n\nimport _ %q\n\nfunc main() {}\n", target)
		target += "/" + mainDir
	}
	var overlays [2]map[string][]byte
	for side, code := range []*change.Side{s.pkg.Old, s.pkg.New} {
		s.probes[side] = probe.Count(s.pkg, code, inputs.HarnessName, harness.MaxProbes)
		overlays[side] = maps.Clone(shared)
		maps.Copy(overlays[side], s.probes[side].Files(fmt.Sprintf("%s %q", inputs.HarnessName, harnessPath)))
		overlays[side][filepath.Join(dir, glueFile)] = s.catalog.Glue(harnessPath, s.probes[side])
	}
	s.programs, err = both(func(side int) (*program, error) {
		v := s.patch.variants[side].With(overlays[side])
		path, err := workload.BuildProgram(ctx, v, &gocmd.Package{ImportPath: target, Dir: dir}, "-pgo=off", "-buildvcs=false")
		if workload.IsBuildFailure(err) {
			return nil, obstacle("hone's harness does not compile with this package: " + firstProblem(err))
		}
		if err != nil {
			return nil, err
		}
		runDir, err := v.RunDir(dir)
		return &program{path: path, name: path, dir: runDir, env: v.Env(), module: s.pkg.New.Module.Dir}, err
	})
	if err != nil {
		return err
	}
	return s.programs[newSide].passFor(s.programs[oldSide])
}

// firstProblem returns the first of the compiler's messages.
func firstProblem(err error) string {
	for line := range strings.Lines(err.Error()) {
		if strings.Contains(line, ".go:") {
			// An overlaid file has a number before its name.
			return strings.TrimLeft(filepath.Base(strings.Fields(line)[0]), "0123456789-") + strings.TrimRight(line[len(strings.Fields(line)[0]):], "\n")
		}
	}
	return err.Error()
}
