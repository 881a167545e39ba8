package behavior

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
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

// build makes the program of each side. Those that are timed have no probes.
func (s *session) build(ctx context.Context, purpose inputs.Purpose) (err error) {
	var overlays [2]map[string][]byte
	for side := range overlays {
		if overlays[side], err = s.overlay(ctx, side, purpose); err != nil {
			return err
		}
	}
	s.programs, err = both(func(side int) (*program, error) { return s.link(ctx, side, overlays[side], purpose) })
	if err != nil {
		return err
	}
	if err := s.programs[newSide].passFor(s.programs[oldSide]); err != nil {
		return err
	}
	s.confine(ctx, s.programs[:]...)
	return nil
}

// buildSide makes one program.
func (s *session) buildSide(ctx context.Context, side int, purpose inputs.Purpose) (*program, error) {
	overlay, err := s.overlay(ctx, side, purpose)
	if err != nil {
		return nil, err
	}
	p, err := s.link(ctx, side, overlay, purpose)
	if err == nil {
		s.confine(ctx, p)
	}
	return p, err
}

// overlay returns the files that turn one side of the package into a program. None of the user's tests is in it.
func (s *session) overlay(ctx context.Context, side int, purpose inputs.Purpose) (map[string][]byte, error) {
	files, harnessPath, err := harnessFiles(s.pkg)
	if err != nil {
		return nil, err
	}
	dir, glue, probes := s.pkg.New.Dir, glueFile, new(probe.Counters)
	switch {
	case purpose == inputs.AsTest:
		glue = strings.TrimSuffix(glue, ".go") + "_test.go"
		s.removeTests(files)
	case s.pkg.New.Name != "main":
		files[filepath.Join(dir, mainDir, "main.go")] = fmt.Appendf(nil, "package main\n\nimport _ %q\n\nfunc main() {}\n", s.pkg.New.PkgPath)
	}
	plant := func(pkg *change.Package) *probe.Counters {
		counters := probe.Count(pkg, []*change.Side{pkg.Old, pkg.New}[side], inputs.HarnessName, harness.MaxProbes)
		maps.Copy(files, counters.Files(fmt.Sprintf("%s %q", inputs.HarnessName, harnessPath)))
		return counters
	}
	switch purpose {
	case inputs.ForCases:
		probes = plant(s.probed)
		s.probes[side] = probes
	case inputs.ForPaths:
		// Their probes share numbers, which does a digest no harm.
		pkgs, err := s.patch.Packages(ctx)
		if err != nil {
			return nil, err
		}
		for _, pkg := range pkgs {
			if module := pkg.New.Module; module != nil && module.Dir == s.pkg.New.Module.Dir {
				plant(pkg)
			}
		}
	}
	files[filepath.Join(dir, glue)] = s.catalog.Glue(harnessPath, probes, purpose)
	return files, nil
}

func (s *session) removeTests(overlay map[string][]byte) {
	path := s.pkg.New.PkgPath
	for _, file := range slices.Concat(s.patch.Before[path].TestInputs(), s.patch.After[path].TestInputs()) {
		if change.IsTest(file) {
			overlay[file] = nil
		}
	}
}

func (s *session) link(ctx context.Context, side int, overlay map[string][]byte, purpose inputs.Purpose) (_ *program, err error) {
	v, flags := s.patch.variants[side].With(overlay), []string{"-pgo=off", "-buildvcs=false"}
	pkg := &gocmd.Package{ImportPath: s.pkg.New.PkgPath, Dir: s.pkg.New.Dir}
	p := &program{env: v.Env(), module: s.pkg.New.Module.Dir}
	if purpose == inputs.AsTest {
		var binary *workload.TestBinary
		if binary, err = workload.BuildTests(ctx, v, pkg, flags...); err == nil {
			p.path, p.args = binary.Path, []string{"-test.paniconexit0", "-test.run=^$", "-test.bench=.", "-test.benchmem"}
		}
	} else {
		if s.pkg.New.Name != "main" {
			pkg.ImportPath += "/" + mainDir
		}
		p.path, err = workload.BuildProgram(ctx, v, pkg, flags...)
	}
	if workload.IsBuildFailure(err) {
		return nil, obstacle("hone's harness does not compile with this package: " + firstProblem(err))
	}
	if err != nil {
		return nil, err
	}
	p.name = p.path
	p.dir, err = v.RunDir(pkg.Dir)
	return p, err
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
