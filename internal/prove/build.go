package prove

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/poolcheck"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// checkBuild compiles the affected packages on both sides. It also shows that
// the two sides are different builds, since the go command ignores an overlay
// whose paths it does not recognize.
func (t *trial) checkBuild(ctx context.Context, deadline time.Time) error {
	if t.built == [2]*variant.Variant{t.Old, t.New} {
		return nil
	}
	t.opts.Progress.Step("compiling", 0, 0)
	pkgs := t.plan.affected
	if t.Quick {
		// A rule changes no API, so importers compile as before.
		pkgs = nil
		for _, path := range t.plan.codePackages() {
			pkgs = append(pkgs, t.graph.byPath[path])
		}
	}
	var old, updated compiled
	late, err := within(ctx, deadline, func(ctx context.Context) (err error) {
		if updated, err = compile(ctx, t.New, pkgs); err != nil {
			return err
		}
		old, err = compile(ctx, t.Old, pkgs)
		return err
	})
	if late {
		t.OutOfTime = true
		t.gap("budget", "the time ran out while compiling: raise -budget")
		return nil
	}
	if err != nil {
		return err
	}
	for _, pkg := range pkgs {
		path := pkg.ImportPath
		switch before, after := old.errors[path], updated.errors[path]; {
		case after != "" && (before == "" || t.plan.changed[path]):
			t.plan.unbuildable = after
			t.Proof.Tests = &report.Check{Status: report.Failed, NewFailures: []string{path}, Output: after}
			return nil
		case before != "" && after == "" && t.existedBefore(pkg):
			t.plan.oldUnbuildable = before
		}
	}
	if t.Quick && len(t.plan.code) > 0 && maps.Equal(old.ids, updated.ids) {
		return report.Errorf("overlay", "the go command ignored hone's edits to %s: if GOFLAGS has -cover or -overlay, remove it", t.plan.code[0].Path)
	}
	if t.plan.oldUnbuildable == "" {
		t.built = [2]*variant.Variant{t.Old, t.New}
	}
	return nil
}

// existedBefore reports whether the old side has code in pkg.
func (t *trial) existedBefore(pkg *gocmd.Package) bool {
	// Its files may all have been renamed.
	had := func(change codeChange) bool { return change.pkg == pkg && change.Old != nil }
	return slices.ContainsFunc(t.plan.code, had) || t.oldHasAny(pkg, pkg.GoFiles, pkg.CgoFiles)
}

func (t *trial) oldHasAny(pkg *gocmd.Package, names ...[]string) bool {
	return slices.ContainsFunc(slices.Concat(names...), func(name string) bool {
		_, err := t.Old.ReadFile(filepath.Join(pkg.Dir, name))
		return err == nil
	})
}

// compiled holds each package's build id, or why it has none.
type compiled struct{ ids, errors map[string]string }

func compile(ctx context.Context, v *variant.Variant, pkgs []*gocmd.Package) (compiled, error) {
	result := compiled{map[string]string{}, map[string]string{}}
	g, err := v.Go()
	if err != nil || len(pkgs) == 0 {
		return result, err
	}
	const format = `-f={{.ImportPath}}{{"\x01"}}{{.BuildID}}{{"\x01"}}{{with .Error}}{{.}}{{else}}{{range .DepsErrors}}{{.}}{{end}}{{end}}{{"\x02"}}`
	args := []string{"-e", "-export", format}
	for _, pkg := range pkgs {
		args = append(args, pkg.ImportPath)
	}
	out, err := g.Output(ctx, "list", args...)
	if err != nil {
		return result, report.Errorf("load", "cannot load the packages:\n%w", err)
	}
	for entry := range strings.SplitSeq(string(out), "\x02") {
		if fields := strings.Split(strings.TrimSpace(entry), "\x01"); len(fields) == 3 {
			result.ids[fields[0]], result.errors[fields[0]] = fields[1], fields[2]
		}
	}
	return result, nil
}

// checkPools looks for misuse of a sync.Pool that the old code did not have.
func (t *trial) checkPools(ctx context.Context, deadline time.Time) error {
	paths := t.plan.codePackages()
	if len(paths) == 0 {
		return nil
	}
	late, err := within(ctx, deadline, func(ctx context.Context) error {
		found, err := poolcheck.Check(ctx, t.New, paths...)
		if err != nil || len(found) == 0 {
			return err
		}
		var known []report.Finding
		if old := t.oldPackages(); len(old) > 0 {
			known, _ = poolcheck.Check(ctx, t.Old, old...) // old code that does not compile excuses nothing
		}
		allowed := map[string]int{}
		for _, finding := range known {
			allowed[finding.Function]++
		}
		for _, finding := range found {
			if allowed[finding.Function]--; allowed[finding.Function] < 0 {
				t.Proof.PoolMisuse = append(t.Proof.PoolMisuse, finding)
			}
		}
		return ctx.Err()
	})
	if late {
		t.Proof.PoolMisuse = nil
		t.gap("budget", "the time ran out before the use of pools was checked: raise -budget")
	}
	return err
}

// oldPackages returns the packages with changed code that the old side has too.
func (t *trial) oldPackages() []string {
	var paths []string
	for _, path := range t.plan.codePackages() {
		if t.existedBefore(t.graph.byPath[path]) {
			paths = append(paths, path)
		}
	}
	return paths
}
