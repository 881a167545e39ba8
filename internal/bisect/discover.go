package bisect

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

// newestTries is how many commits, from the last, are tried for one that builds.
const newestTries = 5

// A Workload is a benchmark, or a program with its arguments.
type Workload struct {
	Package, Dir string
	Name         string
	Selection    workload.Selection
	// Args are nil for a benchmark. Load is the shell command that drives a server.
	Args []string
	Load string
}

// IsProgram reports whether w is a whole program.
func (w Workload) IsProgram() bool { return w.Args != nil || w.Load != "" }

// A catalog is the workloads of the newest commit that builds.
type catalog struct {
	Commit string
	// Packages holds the workloads of each package.
	Packages [][]Workload
	Warnings []report.Warning
}

func (b *bisection) discover(ctx context.Context) (catalog, error) {
	return remember(b.journal, "catalog", func() (catalog, error) {
		var first error
		for i := len(b.commits) - 1; i > 0 && i >= len(b.commits)-newestTries; i-- {
			c, err := b.catalogAt(ctx, b.commits[i].Hash)
			if !workload.IsBuildFailure(err) {
				return c, err
			}
			if first == nil {
				first = err
			}
		}
		return catalog{}, first
	})
}

func (b *bisection) catalogAt(ctx context.Context, commit string) (catalog, error) {
	c := catalog{Commit: commit}
	b.Progress.Step("building "+report.Short(commit), 0, 0)
	v, err := b.tree.AtRevision(ctx, commit)
	if err != nil {
		return c, err
	}
	g, err := v.Go()
	if err != nil {
		return c, err
	}
	pkgs, err := g.List(ctx, append([]string{"-e"}, b.Packages...)...)
	if err != nil {
		return c, err
	}
	if i := slices.IndexFunc(pkgs, func(pkg *gocmd.Package) bool { return pkg.Dir == "" && pkg.Error != nil }); i >= 0 {
		return c, report.Errorf("load", "cannot load %s at %s: %s", pkgs[i].ImportPath, report.Short(commit), pkgs[i].Error.Err)
	}
	if b.Args != nil || b.Load != "" {
		w, err := b.program(ctx, v, pkgs)
		c.Packages = [][]Workload{{w}}
		return c, err
	}
	var unbuilt error
	for _, pkg := range pkgs {
		if !record.DeclaresBenchmark(v, pkg) {
			continue
		}
		if err := b.addBenchmarks(ctx, &c, v, pkg); workload.IsBuildFailure(err) {
			unbuilt, c.Warnings = err, append(c.Warnings, report.Warningf("benchmark-failed", "left out because %v", err))
		} else if err != nil {
			return c, err
		}
	}
	switch {
	case len(c.Packages) > 0:
		return c, nil
	case unbuilt != nil:
		return c, unbuilt
	case len(c.Warnings) > 0:
		return c, report.Errorf("workload-failed", "no benchmark runs at %s; the first was %s", report.Short(commit), c.Warnings[0].Message)
	}
	return c, report.Errorf("no-benchmarks", "at %s, no benchmark is selected in %s: commit one, name other packages, or time a program with PACKAGE -- ARGS",
		report.Short(commit), strings.Join(b.Packages, " "))
}

func (b *bisection) addBenchmarks(ctx context.Context, c *catalog, v *variant.Variant, pkg *gocmd.Package) error {
	binary, err := workload.BuildTests(ctx, v, pkg)
	if err != nil {
		return err
	}
	excuse := func(err error) error {
		if failure, ok := errors.AsType[*workload.RunError](err); ok {
			c.Warnings = append(c.Warnings, failure.Warning())
			return nil
		}
		return err
	}
	names, err := binary.BenchmarkFuncs(ctx, b.Selection)
	if err := excuse(err); err != nil {
		return err
	}
	var found []Workload
	for _, name := range names {
		results, err := binary.SubBenchmarks(ctx, b.Selection, name)
		if err := excuse(err); err != nil {
			return err
		}
		for _, result := range results {
			found = append(found, Workload{Package: pkg.ImportPath, Dir: pkg.Dir, Name: result.Name, Selection: b.Selection})
		}
	}
	if found != nil {
		c.Packages = append(c.Packages, found)
	}
	return nil
}

// program runs the program once, so that wrong arguments are not taken for a history of broken commits.
func (b *bisection) program(ctx context.Context, v *variant.Variant, pkgs []*gocmd.Package) (Workload, error) {
	pkg, err := record.MainPackage(pkgs)
	if err != nil {
		return Workload{}, err
	}
	w := Workload{
		Package: pkg.ImportPath, Dir: pkg.Dir, Name: report.ShellLine(append([]string{"program"}, b.Args...)...),
		Selection: b.Selection, Args: b.Args, Load: b.Load,
	}
	binary, err := workload.BuildProgram(ctx, v, pkg)
	if err != nil {
		return w, err
	}
	if _, err = w.process(v, binary).Run(ctx); isUsersFault(err) {
		err = report.Errorf("workload-failed", "%w", err)
	}
	return w, err
}
