package behavior

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/probe"
	"github.com/hone/hone/internal/report"
)

// How long the search goes on. It counts cases and CPU time rather than reading
// the clock, so that a busy machine does as much unless the budget runs out.
const (
	batchSize       = 50
	casesForChanged = 2400 // shared among the changed functions of a package
	leastForChanged = 500
	casesForCallers = 1600
	leastForCaller  = 150
	costOfCase      = 400 * time.Microsecond // on both sides; a slower one counts as several
	maxWeight       = 8
	persistence     = 4   // times its share, for a target that goes on finding paths
	casesPerProcess = 500 // which bounds the history behind a difference in the package's state
	maxDifferences  = 3   // after which only the changed functions are still called
	maxSuspicions   = 12  // mismatches of one target that come to nothing
)

// A session is the comparison of one package.
type session struct {
	patch    *patch
	pkg      *change.Package
	probed   *change.Package // pkg itself, unless that only leads to the changed code
	outer    []*session      // those of its importers
	options  Options
	deadline time.Time

	catalog        *inputs.Catalog
	changedTargets int
	generator      *inputs.Generator
	probes         [2]*probe.Counters
	programs       [2]*program
	processes      [2]*process
	scratch        string         // holds a folder for each process
	unconfined     bool           // calls get no scratch folder, and so no files
	history        []harness.Case // what the processes have run

	paths   [2]map[int]bool
	noise   map[place]noise
	strikes map[*inputs.Func]int
	stuck   map[*inputs.Func]bool // those whose recorded calls wait for what was not recorded
	pursued map[string]bool       // the functions whose running into a limit was followed up

	calls       map[string]int // that both sides completed alike, by key
	reached     map[int]evidence
	troubles    map[string]trouble
	overruns    map[string]*report.Unchecked // limits that only the new code runs into
	differences map[string]report.Difference
}

// Evidence is the best kind of call to have run a changed statement.
type evidence int

const (
	unreached evidence = iota
	contrived
	genuine
)

// A trouble is something that stood in the way of checking a function.
type trouble struct {
	reason string
	// excusedBy is the evidence on its changed statements that outweighs the trouble.
	excusedBy evidence
}

const nothing = genuine + 1

func newSession(p *patch, pkg *change.Package, options Options) *session {
	return &session{
		patch: p, pkg: pkg, probed: pkg, options: options,
		paths: [2]map[int]bool{{}, {}}, noise: map[place]noise{}, strikes: map[*inputs.Func]int{},
		stuck: map[*inputs.Func]bool{}, pursued: map[string]bool{}, overruns: map[string]*report.Unchecked{},
		calls: map[string]int{}, reached: map[int]evidence{}, troubles: map[string]trouble{}, differences: map[string]report.Difference{},
	}
}

// newCatalog looks the package over, and returns what keeps its code from being called.
func (s *session) newCatalog() error {
	_, _, err := harnessFiles(s.pkg)
	if s.pkg.New.Module != nil {
		s.catalog = inputs.NewCatalog(s.pkg)
		s.generator = inputs.NewGenerator(s.catalog, s.options.Seed)
	}
	return err
}

func (s *session) note(key, reason string, excusedBy evidence) {
	if excusedBy > s.troubles[key].excusedBy {
		s.troubles[key] = trouble{reason, excusedBy}
	}
}

// A search is the work done for one target.
type search struct {
	target          *inputs.Func
	cases, lastFind int
	cpu             time.Duration
	suspicions      int
	seeds           []harness.Case // recorded calls that have yet to be run
	model           harness.Case   // for long inputs
	merit           int
	kept            []harness.Case // those that found new paths
	hadFiles        bool
}

// contain runs work, and turns a fault in hone, on a type that it did not foresee,
// into an obstacle, so that the other packages and checks still give their answers.
func (s *session) contain(work func(*session) error) (err error) {
	defer s.close()
	defer func() {
		if fault := recover(); fault != nil {
			err = obstacle(fmt.Sprintf("hone failed on this package; please report it: %v", fault))
		}
	}()
	return work(s)
}

// recordSeeds returns the calls that real runs make of the old code.
func (s *session) recordSeeds(ctx context.Context) ([]inputs.Seed, error) {
	if len(s.catalog.Targets) == 0 {
		return nil, nil
	}
	r := s.newRecorder()
	defer r.close()
	return r.seeds(ctx)
}

func (s *session) check(ctx context.Context) error {
	if err := s.newCatalog(); err != nil || len(s.catalog.Targets) == 0 && !s.pkg.Changed("init") {
		return err
	}
	seeds, err := s.recordSeeds(ctx)
	if err == nil {
		err = s.build(ctx, inputs.ForCases)
	}
	if err != nil {
		return err
	}
	if ok, err := s.initialize(ctx); !ok {
		return err
	}
	if len(s.catalog.Targets) == 0 {
		s.reach(s.processes[newSide].hello.Changed, genuine)
	}
	var searches []*search
	for _, target := range s.catalog.Targets {
		search := &search{target: target}
		for _, seed := range seeds {
			if seed.Target == target {
				search.seeds = append(search.seeds, seed.Case)
			}
		}
		searches = append(searches, search)
		if s.pkg.Changed(target.Key) {
			s.changedTargets++
		}
	}
	// A slow build must not leave the search with no time at all.
	if least := time.Now().Add(2 * time.Second); s.deadline.Before(least) {
		s.deadline = least
	}
	all := slices.Clone(searches)
	for ; len(searches) > 0; searches = slices.DeleteFunc(searches, s.finished) {
		for _, search := range searches {
			if time.Now().After(s.deadline) {
				s.outOfTime(searches)
				return nil
			}
			if err := s.explore(ctx, search); err != nil {
				return err
			}
		}
	}
	if err := s.findMissedFiles(ctx, all); err != nil {
		return err
	}
	return s.tryLongInputs(ctx, all)
}

func (s *session) outOfTime(searches []*search) {
	for _, search := range searches {
		s.note(search.target.Key, "the time budget ran out", contrived)
	}
}

func (s *session) finished(search *search) bool {
	changed := s.pkg.Changed(search.target.Key)
	if s.generator.Banned(search.target) || search.suspicions > maxSuspicions || !changed && len(s.differences) >= maxDifferences {
		return true
	}
	if len(search.seeds) > 0 {
		return false
	}
	if changed && s.options.Cases > 0 {
		return search.cases >= s.options.Cases
	}
	share := max(casesForChanged/max(s.changedTargets, 1), leastForChanged)
	if !changed {
		share = max(casesForCallers/(len(s.catalog.Targets)-s.changedTargets), leastForCaller)
	}
	if !changed && len(s.differences) > 0 {
		share = leastForCaller
	}
	if search.cases < 2*search.lastFind || changed && s.hasUnreached(search.target.Key) {
		share *= persistence
	}
	return search.cases >= share || search.cases >= share/maxWeight && search.cpu >= time.Duration(share)*costOfCase
}

func (s *session) hasUnreached(key string) bool {
	for i, probe := range s.probes[newSide].Changed {
		if probe.Func == key && s.reached[i] == unreached {
			return true
		}
	}
	return false
}

// initialize starts the processes, and reports whether both got through package initialization.
func (s *session) initialize(ctx context.Context) (bool, error) {
	if err := s.start(ctx); err != nil {
		return false, err
	}
	old, updated := s.processes[oldSide].crash, s.processes[newSide].crash
	switch {
	case old != nil:
		return false, obstacle("package initialization " + old.message)
	case updated != nil && updated.kind == overran:
		s.overruns["init"] = &report.Unchecked{Function: s.pkg.Name("init"), Reason: "package initialization now " + updated.message, Hangs: true}
		return false, obstacle(s.overruns["init"].Reason)
	case updated != nil && updated.kind != died:
		return false, obstacle("package initialization now " + updated.message)
	case updated != nil:
		s.differences["init"] = report.Difference{
			Function: s.pkg.Name("init"), Input: `import "` + s.pkg.New.PkgPath + `"`, Before: "succeeds", After: updated.message,
		}
		return false, obstacle("package initialization now " + updated.message)
	}
	return true, nil
}

// start starts a pair of processes, unless there is one with room left in its history.
func (s *session) start(ctx context.Context) (err error) {
	if s.processes[oldSide] != nil && len(s.history) < casesPerProcess {
		return nil
	}
	s.stop()
	s.processes, err = both(func(side int) (*process, error) { return s.programs[side].start(ctx) })
	return err
}

func (s *session) stop() {
	for _, p := range s.processes {
		p.stop()
	}
	s.processes, s.history = [2]*process{}, nil
}

// run gives cases to the pair of processes. It returns the outcomes up to the first crash on either side.
func (s *session) run(ctx context.Context, cases []harness.Case, explain bool) (old, updated []outcome, err error) {
	if err := s.start(ctx); err != nil {
		return nil, nil, err
	}
	outcomes, _ := both(func(side int) ([]outcome, error) { return s.processes[side].run(cases, explain), nil })
	n := min(len(outcomes[oldSide]), len(outcomes[newSide]))
	s.history = append(s.history, cases...)
	if s.processes[oldSide].crash != nil || s.processes[newSide].crash != nil {
		s.stop()
	}
	return outcomes[oldSide][:n], outcomes[newSide][:n], ctx.Err()
}

// explore runs one batch of cases for a target.
func (s *session) explore(ctx context.Context, search *search) error {
	search.seeds = slices.DeleteFunc(search.seeds, s.isFutile)
	if s.finished(search) {
		return nil
	}
	if err := s.start(ctx); err != nil {
		return err
	}
	cases := search.seeds[:min(len(search.seeds), batchSize)]
	recorded := len(cases) > 0
	for !recorded && len(cases) < batchSize {
		cases = append(cases, s.generator.Case(search.target))
	}
	history, hello := slices.Concat(s.history, cases), s.processes[newSide].hello
	old, updated, err := s.run(ctx, cases, false)
	if err != nil {
		return err
	}
	if recorded {
		search.seeds = search.seeds[len(old):]
		s.noteStuck(cases[len(old)-1], &old[len(old)-1])
	}
	for i := range old {
		c := cases[i]
		if !recorded {
			search.cases++
			search.cpu += time.Duration(old[i].end.CPU+updated[i].end.CPU) * time.Microsecond
		}
		s.noteModel(search, c, &old[i], recorded)
		search.noteFiles(c, &old[i])
		agreed, m := s.compare(c, &old[i], &updated[i])
		s.credit(c, updated[i].steps[:agreed], hello)
		fresh, deeper := s.learn(c, &old[i], &updated[i])
		// The first recorded calls are worth varying, whatever paths they take.
		if fresh || recorded && i < 4 && old[i].crash == nil && updated[i].crash == nil {
			s.generator.Keep(search.target, c)
			search.kept = append(search.kept, c)
		}
		if deeper {
			search.lastFind = search.cases
		}
		if m == nil {
			s.handleCrash(c, &old[i], &updated[i])
			err = cmp.Or(s.pursueHang(ctx, c, &old[i], &updated[i]), s.tryUtmost(ctx, search, c, &old[i], &updated[i]))
		} else {
			err = s.investigate(ctx, search, history[:len(history)-len(cases)+i], c, m)
		}
		if err != nil || s.generator.Banned(search.target) || search.suspicions > maxSuspicions {
			return err
		}
	}
	return nil
}

// credit counts the steps on which the sides agreed, with the initialization that led up to them.
func (s *session) credit(c harness.Case, agreed []harness.Reply, hello harness.Reply) {
	level := contrived
	if s.genuine(c) {
		level = genuine
	}
	for i, reply := range agreed {
		if c[i].Func >= 0 && s.catalog.Funcs[c[i].Func].Key != "" {
			s.calls[s.catalog.Funcs[c[i].Func].Key]++
		}
		s.reach(slices.Concat(reply.Changed, hello.Changed), level)
	}
}

func (s *session) reach(probes []int, level evidence) {
	for _, probe := range probes {
		s.reached[probe] = max(s.reached[probe], level)
	}
}

// learn tells the generator how the steps of a case ended, and reports whether
// they took a new path, and one that is more than further rounds of a loop.
func (s *session) learn(c harness.Case, old, updated *outcome) (fresh, deeper bool) {
	for i, reply := range old.steps {
		if reply.Status != harness.Void {
			s.generator.Learn(c[i], reply.Status)
		}
		if f := s.catalog.Called(c[i]); f != nil && reply.Status == harness.Panicked {
			s.note(f.Key, "no generated call got through its changed lines without a panic, such as: "+reply.Message, contrived)
		} else if f != nil && strings.HasPrefix(reply.Message, "it ") {
			if s.note(f.Key, reply.Message, contrived); reply.Status == harness.Void {
				s.strike(f, 1)
			}
		}
	}
	for side, o := range []*outcome{old, updated} {
		for _, reply := range o.steps {
			for _, path := range reply.Fresh {
				if !s.paths[side][path] {
					s.paths[side][path], fresh = true, true
					deeper = deeper || path%harness.PathsPerProbe == 0
				}
			}
		}
	}
	return fresh && old.crash == nil && updated.crash == nil, deeper
}
