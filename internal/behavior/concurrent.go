package behavior

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
	"github.com/hone/hone/internal/change"
)

// Concurrent holds the tests that call one package's changed code from two goroutines.
type Concurrent struct {
	Package string // its import path
	// Tests gives, for the name of each, the changed functions that it runs.
	Tests map[string][]string
	// Path is that of their file in Overlay.
	Path string
	// Overlay turns the package's test binary, on either side, into one that has only these tests, under the guard.
	Overlay map[string][]byte
}

const (
	pairsPerTest = 4
	maxEntries   = 2 // exported functions that stand for one changed function
)

// ConcurrentTests makes tests, for the race detector, of the changed functions that share state. They
// call only what a library exports: any other function may count on a lock that its callers hold.
func ConcurrentTests(ctx context.Context, set *change.Set, options Options) ([]Concurrent, error) {
	deadline := time.Now().Add(cmp.Or(options.Budget, DefaultBudget))
	p, err := readPatch(ctx, set)
	if err != nil {
		return nil, err
	}
	var all []Concurrent
	for _, pkg := range p.packages {
		keys := slices.DeleteFunc(pkg.Sharing(ctx), func(key string) bool { return !pkg.Public(key) })
		if len(keys) == 0 || pkg.New.Name == "main" {
			continue
		}
		s := newSession(p, pkg, options)
		s.deadline = deadline
		var c Concurrent
		err := s.contain(func(s *session) (err error) {
			c, err = s.concurrent(ctx, keys)
			return err
		})
		if _, isObstacle := errors.AsType[obstacle](err); err != nil && !isObstacle {
			return nil, err
		} else if err == nil && len(c.Tests) > 0 {
			all = append(all, c)
		}
	}
	return all, nil
}

func (s *session) concurrent(ctx context.Context, keys []string) (c Concurrent, err error) {
	// The tests run without a scratch folder.
	s.unconfined = true
	if err := s.newCatalog(); err != nil || len(s.catalog.Targets) == 0 {
		return c, err
	}
	if err := s.build(ctx, inputs.ForCases); err != nil {
		return c, err
	}
	if ok, err := s.initialize(ctx); !ok {
		return c, err
	}
	c = Concurrent{Package: s.pkg.New.PkgPath, Tests: map[string][]string{}, Path: s.freePath("concurrent")}
	var tests []inputs.ConcurrentTest
	for _, target := range s.entries(keys) {
		for _, partner := range s.catalog.Partners(target) {
			name := s.catalog.ConcurrentTestName(target, partner)
			if c.Tests[name] != nil || time.Now().After(s.deadline) {
				continue
			}
			pairs, reached, err := s.findPairs(ctx, target, partner)
			if err != nil {
				return c, err
			}
			if len(pairs) > 0 {
				tests, c.Tests[name] = append(tests, inputs.ConcurrentTest{Name: name, Pairs: pairs}), reached
			}
		}
	}
	c.Overlay, err = s.onlyTest(c.Path, s.catalog.ConcurrentFile(tests))
	return c, err
}

// entries returns the exported functions that are nearest to each of some changed ones.
func (s *session) entries(keys []string) []*inputs.Func {
	var entries []*inputs.Func
	for _, key := range keys {
		callers := slices.DeleteFunc(slices.Clone(s.catalog.Targets), func(f *inputs.Func) bool {
			return !s.pkg.Exported(f.Key) || f.Key != key && (s.pkg.Exported(key) || !s.pkg.Reaches(f.Key, key))
		})
		entries = append(entries, callers[:min(len(callers), maxEntries)]...)
	}
	return entries
}

// findPairs returns pairs of calls that complete on both sides when made in turn, and the
// changed functions that they run. Each pair runs a changed statement that those before it do not, if any does.
func (s *session) findPairs(ctx context.Context, target, partner *inputs.Func) (kept []inputs.Pair, functions []string, err error) {
	if s.generator.Banned(target) || s.generator.Banned(partner) {
		return nil, nil, nil
	}
	pairs, cases := make([]inputs.Pair, batchSize), make([]harness.Case, batchSize)
	for i := range pairs {
		pairs[i] = s.generator.Pair(target, partner, i%2 == 0)
		cases[i] = pairs[i].Case
	}
	old, updated, err := s.run(ctx, cases, true)
	seen := map[int]bool{}
	for i := range old {
		s.handleCrash(cases[i], &old[i], &updated[i])
		if !completes(cases[i], &old[i]) || !completes(cases[i], &updated[i]) || inputs.TrustOf(cases[i]) == inputs.Invented {
			continue
		}
		probes, before := updated[i].steps[pairs[i].First].Changed, len(seen)
		for _, probe := range probes {
			seen[probe], functions = true, append(functions, s.pkg.Name(s.changedProbes()[probe].Func))
		}
		if len(seen) > before || len(probes) > 0 && len(kept) < pairsPerTest {
			kept = append(kept, pairs[i])
		}
	}
	return kept, functions, err
}

func completes(c harness.Case, o *outcome) bool {
	return o.crash == nil && len(o.steps) == len(c) && !slices.ContainsFunc(o.steps, func(r harness.Reply) bool { return r.Status > harness.Failed })
}
