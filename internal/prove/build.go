package prove

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/hone/hone/internal/change"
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
	paths := importPaths(t.change.Affected)
	if t.Quick {
		paths = t.change.Rebuilt // a rule changes no API, so importers compile as before
	}
	var old, updated compiled
	late, err := within(ctx, deadline, func(ctx context.Context) (err error) {
		if updated, err = compile(ctx, t.New, paths); err != nil {
			return err
		}
		old, err = compile(ctx, t.Old, paths)
		return err
	})
	if late {
		t.late("the time ran out while compiling: raise -budget")
		return nil
	}
	if err != nil {
		return err
	}
	for _, path := range paths {
		switch before, after := old.errors[path], updated.errors[path]; {
		case after != "" && (before == "" || t.change.Rebuilds(path)):
			t.unbuildable = after
			t.Proof.Tests = &report.Check{Status: report.Failed, NewFailures: []string{path}, Output: after}
			return nil
		case before != "" && after == "" && len(change.Compiled(t.change.Before, path)) > 0:
			t.oldUnbuildable = before
		}
	}
	if t.Quick && len(paths) > 0 && maps.Equal(old.ids, updated.ids) {
		return report.Errorf("overlay", "the go command ignored hone's edits to %s: if GOFLAGS has -cover or -overlay, remove it", paths[0])
	}
	if t.oldUnbuildable == "" {
		t.built = [2]*variant.Variant{t.Old, t.New}
	}
	return nil
}

// compiled holds each package's build id, or why it has none.
type compiled struct{ ids, errors map[string]string }

func compile(ctx context.Context, v *variant.Variant, paths []string) (compiled, error) {
	result := compiled{map[string]string{}, map[string]string{}}
	g, err := v.Go()
	if err != nil || len(paths) == 0 {
		return result, err
	}
	const format = `-f={{.ImportPath}}{{"\x01"}}{{.BuildID}}{{"\x01"}}{{with .Error}}{{.}}{{else}}{{range .DepsErrors}}{{.}}{{end}}{{end}}{{"\x02"}}`
	out, err := g.Output(ctx, "list", append([]string{"-e", "-export", format}, paths...)...)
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
	paths := change.Compiled(t.change.After, t.change.Rebuilt...)
	if len(paths) == 0 {
		return nil
	}
	late, err := within(ctx, deadline, func(ctx context.Context) error {
		found, err := poolcheck.Check(ctx, t.New, paths...)
		if err != nil || len(found) == 0 {
			return err
		}
		var known []report.Finding
		if old := change.Compiled(t.change.Before, paths...); len(old) > 0 {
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
		t.late("the time ran out before the use of pools was checked: raise -budget")
	}
	return err
}
