package behavior

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/change"
)

// maxImporters is how many are tried for one package.
const maxImporters = 2

// checkThroughImporters goes on where a package's own calls did not reach its changed code. The
// arguments of an inner layer may be beyond making, while the layer above takes plain text.
func (s *session) checkThroughImporters(ctx context.Context) error {
	for _, path := range s.importers() {
		if len(s.differences) > 0 || time.Now().After(s.deadline) || !slices.ContainsFunc(s.pkg.Funcs, s.wantsCalls) {
			return nil
		}
		s.stop()
		pkg, err := s.patch.Through(ctx, path, s.pkg)
		if pkg == nil || pkg.Old.Syntax == nil || err != nil {
			continue // its own tests and build say what is wrong with it
		}
		s.options.Progress.Step("behavior: through "+path, 0, 0)
		outer := newSession(s.patch, pkg, s.options)
		outer.probed, outer.reached, outer.deadline = s.pkg, maps.Clone(s.reached), s.deadline
		err = outer.contain(func(outer *session) error { return outer.check(ctx) })
		if _, isObstacle := errors.AsType[obstacle](err); err != nil && !isObstacle {
			return err
		}
		// Both have the same probes, so what either reaches counts, unless its results could not be compared.
		uncompared := slices.ContainsFunc(slices.Collect(maps.Values(outer.troubles)), func(t trouble) bool { return t.excusedBy == nothing })
		if !uncompared || len(outer.differences) > 0 {
			s.reached = outer.reached
		}
		if s.outer = append(s.outer, outer); len(outer.differences) > 0 {
			return nil
		}
	}
	return nil
}

// wantsCalls reports whether a function is unchecked for a reason that other calls could remove.
func (s *session) wantsCalls(f *change.Func) bool {
	reason, owed := s.whyUnchecked(f)
	hasProbe := slices.ContainsFunc(s.changedProbes(), func(probe change.Site) bool { return probe.Func == f.Key })
	return owed && reason != "" && hasProbe && s.troubles[f.Key].excusedBy < nothing && s.overruns[f.Key] == nil
}

// importers returns libraries of the same module that import the package and have tests, those nearest to its root first.
func (s *session) importers() (paths []string) {
	for _, pkg := range s.patch.Affected {
		sameModule := pkg.Module != nil && pkg.Module.Dir == s.pkg.New.Module.Dir
		if sameModule && pkg.Name != "main" && pkg.HasTests() && slices.Contains(pkg.Imports, s.pkg.New.PkgPath) {
			paths = append(paths, pkg.ImportPath)
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) })
	return paths[:min(len(paths), maxImporters)]
}
