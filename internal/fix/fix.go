// Package fix is the loop: diagnose, take proposals for what is hot, keep what is proved,
// and diagnose again, since one cost often hides the next.
//
// All of it works on variants. The user's files change only in [Patch.Write].
package fix

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hone/hone/internal/diagnose"
	"github.com/hone/hone/internal/propose"
	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// Options say what to optimize, and how much proof it takes.
type Options struct {
	Targets  []record.Target
	Record   record.Options
	Diagnose diagnose.Options
	// Proposers are asked in order: a later one only when those before it have nothing.
	Proposers []propose.Proposer
	// Findings says that a proposer needs them of every diagnosis, and not only the sites of the rules.
	Findings bool
	Checks   prove.Checks
	Allow    report.DoubtCodes // the doubts that do not reject a change
	// Threshold is the least gain that counts, as a fraction.
	Threshold float64
	// Unmeasured lets into the patch the changes that nothing could time.
	Unmeasured bool
	Budget     time.Duration
	// Checkpoint is given the patch each time it grows, so that a crash loses nothing.
	Checkpoint func(Patch) error
	Progress   report.Progress
}

// A Result is what was found, tried and proved.
type Result struct {
	Report *report.Report
	Patch  Patch
	// Before and After are the code without the patch and with it.
	Before, After *variant.Variant
	// Generated holds the benchmarks that hone wrote to measure the patch.
	Generated map[string][]byte
}

const (
	// reserve is the part of the budget, one in so many, that is kept for measuring the whole patch.
	reserve = 6
	// profiling is the part that one profile of packages may take.
	profiling = 3
)

// errOutOfTime ends the search, but is no failure.
var errOutOfTime = errors.New("out of time")

// A prover is a [prove.Prover].
type prover interface {
	Prove(context.Context, prove.Question) (*prove.Answer, error)
	Forget(*variant.Variant)
}

// A search is one run of the loop.
type search struct {
	Options
	prover   prover
	root     string
	deadline time.Time // for finding and proving changes

	sources *sources
	// steps are the sets of changes that were accepted, in order.
	steps []*step
	// whole is the measurement of all the steps against the original.
	whole *prove.Answer

	first  *record.Recording
	report *report.Report
}

// Run optimizes the code in tree. If it fails or is interrupted after the
// first diagnosis, it still returns the changes that were proved by then.
func Run(ctx context.Context, tree *variant.Variant, opts Options) (*Result, error) {
	end := time.Now().Add(opts.Budget)
	opts.Record.Budget = opts.Budget / profiling
	s := &search{
		Options: opts, root: variant.Root(ctx, tree.Dir()), deadline: end.Add(-opts.Budget / reserve),
		sources: newSources(tree),
	}
	diagnosis, err := s.begin(ctx, tree)
	if err != nil {
		return nil, err
	}
	err = s.loop(ctx, diagnosis)
	if errors.Is(err, errOutOfTime) {
		s.warn(report.Warningf("budget", "the budget of %v ran out before the search ended: raise -budget, or narrow the work with -bench", opts.Budget))
		err = nil
	}
	if err == nil {
		err = s.measureWhole(ctx, end)
	}
	return s.result(err)
}

// begin makes the first diagnosis, which is the one that the report shows.
func (s *search) begin(ctx context.Context, tree *variant.Variant) (_ *diagnose.Result, err error) {
	if s.first, err = record.Take(ctx, tree, s.Targets, s.Record); err != nil {
		return nil, err
	}
	diagnosis, err := diagnose.Run(ctx, tree, s.first, s.Diagnose)
	if err != nil {
		return nil, err
	}
	if diagnosis.Unreadable != nil && len(diagnosis.Sites) == 0 {
		return nil, diagnosis.Unreadable
	}
	s.report = diagnosis.Report()
	s.report.Changes = []report.Change{}

	opts := prove.Options{Selection: s.Record.Selection, Threshold: s.Threshold, Allow: s.Allow, Progress: s.Progress}
	if len(s.Targets) == 0 && s.repeatable() {
		opts.Also = []string{"."}
	}
	for _, target := range s.Targets {
		if target.Kind == record.Packages {
			opts.Also = append(opts.Also, target.Name)
		}
	}
	if opts.Program, err = s.program(ctx, tree); err != nil {
		return nil, err
	}
	s.prover = prove.New(opts)
	return diagnosis, nil
}

// program returns the main package that was the workload, if one was.
func (s *search) program(ctx context.Context, tree *variant.Variant) (*prove.Program, error) {
	i := slices.IndexFunc(s.first.Workloads, func(w *record.Workload) bool { return w.Origin == record.FromProgram })
	if i < 0 || !s.repeatable() {
		return nil, nil
	}
	g, err := tree.Go()
	if err != nil {
		return nil, err
	}
	pkgs, err := g.List(ctx, s.first.Workloads[i].Package)
	if err != nil {
		return nil, err
	}
	return &prove.Program{Package: pkgs[0], Args: s.Record.Args, Load: s.Record.Load}, nil
}

// repeatable reports whether hone ran the workload itself, and so can run it on new code.
func (s *search) repeatable() bool {
	given := slices.ContainsFunc(s.Targets, func(t record.Target) bool { return t.Kind != record.Packages })
	return !given && s.Record.Fleet.URL == ""
}

func (s *search) loop(ctx context.Context, diagnosis *diagnose.Result) error {
	state := propose.State{Recording: s.first, Diagnosis: diagnosis, Warn: s.warn}
	for number, profiled := 1, 0; ; number++ {
		offer, err := s.nextOffer(ctx, &state, len(s.steps) > profiled)
		if offer == nil || err != nil {
			return err
		}
		profiled = len(s.steps)
		if err := s.pin(offer); err != nil {
			return err
		}
		r := &round{search: s, number: number, offer: offer, base: s.current()}
		if err := r.run(ctx); err != nil {
			return err
		}
	}
}

// nextOffer brings the state up to date if the code has changed, and asks the proposers.
func (s *search) nextOffer(ctx context.Context, state *propose.State, changed bool) (offer *propose.Offer, err error) {
	ctx, cancel := context.WithDeadlineCause(ctx, s.deadline, errOutOfTime)
	defer cancel()
	state.Code, state.Stale = s.current(), len(s.steps) > 0 && !s.repeatable()
	if changed && !state.Stale {
		state.Diagnosis, err = s.rediagnose(ctx)
	}
	for _, proposer := range s.Proposers {
		if offer == nil && err == nil {
			offer, err = proposer.Propose(ctx, *state)
		}
	}
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return offer, err
}

func (s *search) rediagnose(ctx context.Context) (*diagnose.Result, error) {
	take := s.Record
	take.Like, take.NoTrace = s.first, true
	recording, err := record.Take(ctx, s.current(), s.Targets, take)
	if err != nil {
		return nil, err
	}
	opts := s.Diagnose
	opts.SitesOnly = !s.Findings
	return diagnose.Run(ctx, s.current(), recording, opts)
}

// current returns the code with all the accepted changes.
func (s *search) current() *variant.Variant {
	if len(s.steps) == 0 {
		return s.sources.original
	}
	return s.steps[len(s.steps)-1].after
}

func (s *search) warn(warnings ...report.Warning) {
	for _, w := range warnings {
		if !slices.Contains(s.report.Warnings, w) {
			s.report.Warnings = append(s.report.Warnings, w)
		}
	}
}
