package behavior

import (
	"context"
	"slices"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/gocmd"
)

// confine gives the programs a scratch folder, if a process can be kept to one here. If not, it gets no files at all.
func (s *session) confine(ctx context.Context, programs ...*program) {
	if s.unconfined = !s.hasFiles(); !s.unconfined && s.scratch == "" {
		trial := *programs[0]
		trial.scratch, _ = s.patch.Old.TempDir("scratch")
		proc, err := trial.start(ctx)
		proc.stop()
		if s.unconfined = err != nil || trial.scratch == ""; !s.unconfined {
			s.scratch = trial.scratch
		}
	}
	if s.unconfined {
		s.generator.BanFiles()
	}
	for _, p := range programs {
		p.scratch = s.scratch
	}
}

func (s *session) hasFiles() bool {
	return !s.unconfined && s.mayUse("os", "io/ioutil", "path/filepath", "syscall")
}

// mayUse reports whether the old package, or one outside the standard library that it depends on, imports one of the paths.
func (s *session) mayUse(paths ...string) bool {
	return slices.ContainsFunc(dependencies(s.patch.Before, s.pkg.New.PkgPath), func(pkg *gocmd.Package) bool {
		return !pkg.Standard && slices.ContainsFunc(paths, func(path string) bool { return slices.Contains(pkg.Imports, path) })
	})
}

// withoutFiles runs cases in processes that have no scratch folder, and returns the last outcome of each side.
func (s *session) withoutFiles(ctx context.Context, cases ...harness.Case) (last [2]*outcome, n int, err error) {
	runs, err := both(func(side int) ([]outcome, error) {
		bare := *s.programs[side]
		bare.scratch = ""
		return bare.once(ctx, cases, false)
	})
	if err != nil {
		return last, 0, err
	}
	n = min(len(runs[oldSide]), len(runs[newSide]))
	return [2]*outcome{&runs[oldSide][n-1], &runs[newSide][n-1]}, n, nil
}

func (o *outcome) isTrapped() bool { return o.crash != nil && o.crash.kind == trapped }

// usesFiles reports whether a case needs its scratch folder. A test of it would have the user's files instead.
func (s *session) usesFiles(ctx context.Context, c harness.Case) (bool, error) {
	if s.scratch == "" {
		return false, nil
	}
	last, _, err := s.withoutFiles(ctx, c)
	plants := slices.ContainsFunc(c, func(step harness.Step) bool { return step.Func == harness.Plant })
	return err != nil || plants || last[oldSide].isTrapped() || last[newSide].isTrapped(), err
}

// noteFiles marks a target one of whose calls succeeded with files in the scratch folder.
func (search *search) noteFiles(c harness.Case, old *outcome) {
	for i, reply := range old.steps {
		if c[i].Func == search.target.Index && reply.Status == harness.Returned {
			search.hadFiles = search.hadFiles || slices.ContainsFunc(reply.Seen, func(o harness.Observation) bool { return o.Var.Slot == harness.Files })
		}
	}
}

// findMissedFiles keeps from passing as checked a function that goes for files which are not in
// the scratch folder. It fails to find them on both sides alike, and may not even say so.
func (s *session) findMissedFiles(ctx context.Context, searches []*search) error {
	for _, search := range searches {
		if s.scratch == "" || search.hadFiles || len(search.kept) == 0 || !s.pkg.Changed(search.target.Key) {
			continue
		}
		last, n, err := s.withoutFiles(ctx, search.kept...)
		if err != nil {
			return err
		}
		for _, o := range last {
			if c := search.kept[n-1]; o.isTrapped() && len(o.steps) < len(c) && c[len(o.steps)].Func == search.target.Index {
				s.note(search.target.Key, "it "+o.crash.message, nothing)
			}
		}
	}
	return nil
}
