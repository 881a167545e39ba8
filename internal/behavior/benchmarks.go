package behavior

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/gocmd"
)

// Generated holds the benchmarks that were made for one package.
type Generated struct {
	Package    string // its import path
	Benchmarks []Benchmark

	// Source is a plain test file with all of them, for the user to keep at Path.
	Path   string
	Source []byte

	// Overlay turns the package's test binary, on either side, into one that has
	// only these benchmarks and runs them under the guard. It removes the user's
	// own test files, and the binary cannot write profiles. It is nil if all the
	// benchmarks are skeletons.
	Overlay map[string][]byte
}

// A Benchmark is one generated benchmark.
type Benchmark struct {
	Name     string
	Function string // the changed function that it runs
	// Skeleton is why it has no inputs and only skips, or "" if it can be measured.
	Skeleton string
}

const (
	inputsPerBenchmark = 8
	maxBenchmarkRounds = 8
	maxStandIns        = 4 // callers that are tried for a function that cannot be called itself
)

// Benchmarks makes a benchmark for each changed function. Its inputs are fixed,
// reach the changed lines, and were seen to complete on both sides.
func Benchmarks(ctx context.Context, set *change.Set, options Options) ([]Generated, error) {
	deadline := time.Now().Add(cmp.Or(options.Budget, DefaultBudget))
	p, err := readPatch(ctx, set)
	if err != nil {
		return nil, err
	}
	var all []Generated
	for i, pkg := range p.packages {
		funcs := slices.DeleteFunc(slices.Clone(pkg.Funcs), func(f *change.Func) bool {
			if len(options.Functions) > 0 {
				return f.Removed || !slices.Contains(options.Functions, f.Name)
			}
			return f.Removed || f.Added || f.Key == "init" || f.Key == "main"
		})
		if len(funcs) == 0 || pkg.New.Module == nil {
			continue
		}
		options.Progress.Step("generating benchmarks: "+pkg.New.PkgPath, i, len(p.packages))
		s := newSession(p, pkg, options)
		s.deadline = deadline
		var generated Generated
		err := s.contain(func(s *session) (err error) {
			generated, err = s.generate(ctx, funcs)
			return err
		})
		if _, ok := errors.AsType[obstacle](err); ok {
			options.Progress.Notef("no benchmarks were generated for %s: %v", pkg.New.PkgPath, err)
			continue
		}
		if err != nil {
			return nil, err
		}
		all = append(all, generated)
	}
	return all, nil
}

func (s *session) generate(ctx context.Context, funcs []*change.Func) (Generated, error) {
	// A benchmark is the user's to keep, and so may not depend on a scratch folder.
	s.unconfined = true
	failure := s.newCatalog()
	s.generator.BanFiles()
	if time.Now().After(s.deadline) {
		failure = obstacle("the time budget ran out")
	}
	if failure == nil && len(s.catalog.Targets) > 0 {
		failure = s.build(ctx, inputs.ForCases)
	}
	if failure == nil && len(s.catalog.Targets) > 0 {
		_, failure = s.initialize(ctx)
	}
	g := Generated{Package: s.pkg.New.PkgPath, Path: s.freePath("generated_bench")}
	var workloads []inputs.Workload
	for _, f := range funcs {
		w, callers := inputs.Workload{Key: f.Key}, s.standIns(f.Key)
		for _, caller := range callers {
			if failure == nil && len(w.Cases) == 0 {
				w, failure = s.findWorkload(ctx, f.Key, caller)
			}
		}
		b := Benchmark{Name: s.catalog.BenchmarkName(f.Key), Function: f.Name}
		if len(w.Cases) == 0 {
			b.Skeleton, _ = s.whyUnchecked(f)
			b.Skeleton = cmp.Or(b.Skeleton, "no generated call completed on both sides")
			if failure != nil {
				b.Skeleton = failure.Error()
			}
			if len(callers) > 0 {
				w.Func = callers[0]
			}
		}
		workloads, g.Benchmarks = append(workloads, w), append(g.Benchmarks, b)
	}
	if _, ok := errors.AsType[obstacle](failure); failure != nil && !ok {
		return g, failure
	}
	return g, s.write(ctx, &g, workloads)
}

// freePath returns the path of a test file that the package does not have.
func (s *session) freePath(name string) string {
	for {
		path := filepath.Join(s.pkg.New.Dir, name+"_test.go")
		if _, err := s.patch.variants[newSide].ReadFile(path); err != nil {
			return path
		}
		name += "2"
	}
}

// standIns returns what a benchmark of a function can call: itself if possible, or else a caller.
func (s *session) standIns(key string) []*inputs.Func {
	funcs := slices.DeleteFunc(slices.Clone(s.catalog.Targets), func(f *inputs.Func) bool {
		return !s.catalog.Benchmarkable(f) || !s.pkg.Reaches(f.Key, key)
	})
	if i := slices.IndexFunc(funcs, func(f *inputs.Func) bool { return f.Key == key }); i > 0 {
		funcs[0], funcs[i] = funcs[i], funcs[0]
	}
	return funcs[:min(len(funcs), maxStandIns)]
}

// A trial is a case that would do for a benchmark.
type trial struct {
	c        harness.Case
	score    int
	consumes bool
}

func (s *session) findWorkload(ctx context.Context, key string, caller *inputs.Func) (inputs.Workload, error) {
	w := inputs.Workload{Key: key, Func: caller}
	var trials []trial
	best := 0
	for round := 0; round < maxBenchmarkRounds && !s.generator.Banned(caller) && (round < 2 || best < succeeds); round++ {
		var cases, doubled []harness.Case
		for range batchSize {
			c := s.generator.Call(caller, round < maxBenchmarkRounds/2)
			cases, doubled = append(cases, c), append(doubled, inputs.Again(c))
		}
		old, updated, err := s.run(ctx, doubled, true)
		for i := range old {
			s.learn(doubled[i], &old[i], &updated[i])
			s.handleCrash(doubled[i], &old[i], &updated[i])
			if t := s.rate(key, cases[i], &old[i], &updated[i]); t.score > 0 {
				trials, best = append(trials, t), max(best, t.score)
			}
		}
		if err != nil {
			return w, err
		}
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return b.score - a.score })
	for _, t := range trials {
		if len(w.Cases) < inputsPerBenchmark && t.score >= best/succeeds*succeeds && !slices.ContainsFunc(w.Cases, func(c harness.Case) bool { return inputs.Equal(c, t.c) }) {
			w.Cases, w.Consumes = append(w.Cases, t.c), w.Consumes || t.consumes
		}
	}
	return w, nil
}

// succeeds is the score of a call that returns no error. It outweighs any number of lines.
const succeeds = 1 << 16

// rate scores a case by the changed statements that its last call runs. The
// outcomes are those of the case with that call made twice.
func (s *session) rate(key string, c harness.Case, old, updated *outcome) trial {
	t, last := trial{c: c}, len(c)-1
	if len(old.steps) < len(c) || len(updated.steps) < len(c) || old.crash != nil || updated.crash != nil {
		return t
	}
	for _, o := range []*outcome{old, updated} {
		for i, reply := range o.steps[:len(c)] {
			if reply.Status > harness.Failed || reply.Status != old.steps[i].Status ||
				slices.ContainsFunc(reply.Seen, func(o harness.Observation) bool { return o.Var.Slot == harness.Stdout }) {
				return t
			}
		}
		t.consumes = t.consumes || o.steps[last].Touched || o.steps[last+1].Status != o.steps[last].Status
	}
	for _, probe := range updated.steps[last].Changed {
		if s.changedProbes()[probe].Func == key {
			t.score++
		}
	}
	if t.score > 0 && updated.steps[last].Status == harness.Returned {
		t.score += succeeds
	}
	return t
}

// write fills in the source and the overlay, falling back on skeletons if they do not compile.
func (s *session) write(ctx context.Context, g *Generated, workloads []inputs.Workload) error {
	g.Source = s.catalog.BenchmarkFile(workloads)
	if !slices.ContainsFunc(workloads, func(w inputs.Workload) bool { return len(w.Cases) > 0 }) {
		return nil
	}
	overlay, err := s.onlyTest(g.Path, g.Source)
	if err != nil {
		return err
	}
	_, err = both(func(side int) ([]byte, error) {
		goCommand, err := s.patch.variants[side].With(overlay).Go()
		if err != nil {
			return nil, err
		}
		return goCommand.Output(ctx, "list", "-test", "-export", "-pgo=off", g.Package)
	})
	if _, ok := errors.AsType[*gocmd.Failure](err); !ok {
		g.Overlay = overlay
		return err
	}
	for i := range workloads {
		workloads[i].Cases = nil
		g.Benchmarks[i].Skeleton = "its inputs cannot be written as Go: " + firstProblem(err)
	}
	g.Source = s.catalog.BenchmarkFile(workloads)
	return nil
}

// onlyTest returns an overlay that puts a test file, under the guard, in place of the package's own.
func (s *session) onlyTest(path string, source []byte) (map[string][]byte, error) {
	overlay, harnessPath, err := harnessFiles(s.pkg)
	if err != nil {
		return nil, err
	}
	s.removeTests(overlay)
	overlay[path], overlay[s.freePath("hone_guard")] = source, s.catalog.GuardFile(harnessPath)
	return overlay, nil
}
