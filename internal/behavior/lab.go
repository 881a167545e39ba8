package behavior

import (
	"cmp"
	"context"
	"fmt"
	"go/constant"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"time"

	"golang.org/x/tools/go/packages"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// A Workload is a benchmark that reaches the change.
type Workload struct {
	Package, Name string
	Seconds       float64 // that an iteration takes before the patch, if that is known
	// Added is set if the patch adds the benchmark: it is the old code under the new test files.
	Added *variant.Variant
}

// A Lab measures calls of one changed package, on both sides and under the guard.
type Lab struct {
	Package *change.Package
	// Streams are the loops of the workloads, and then a call of some exported functions that those leave out.
	Streams []*inputs.Stream
	// Setups has, for a workload's loop, its set-up as a stream, if that runs changed code which no loop does.
	Setups map[*inputs.Stream]*inputs.Stream
	// Samples are many single calls of the changed functions.
	Samples []*inputs.Stream

	session *session
	code    *effects.Package   // the new side
	extras  map[build]*program // programs that few trials need, built on first use
}

type build struct {
	side    int
	purpose inputs.Purpose
}

const (
	maxStandInStreams = 4
	maxSamples        = 600
	samplesPerTarget  = 100
)

// Labs calls use with a lab for each changed package. It returns why it could not, for those that have none.
func Labs(ctx context.Context, set *change.Set, options Options, workloads []Workload, use func(*Lab) error) (skipped []report.Unchecked, err error) {
	p, err := readPatch(ctx, set)
	if err != nil {
		return nil, err
	}
	p.packages = append(p.packages, p.starting...)
	err = p.each(ctx, options, "doubts", func(s *session) error {
		lab, err := s.newLab(ctx, workloads)
		if err != nil {
			return err
		}
		return use(lab)
	}, func(s *session, reason obstacle) {
		if reason != "" {
			skipped = append(skipped, report.Unchecked{Function: s.pkg.New.PkgPath, Reason: string(reason)})
		}
	})
	return skipped, err
}

func (s *session) newLab(ctx context.Context, workloads []Workload) (*Lab, error) {
	code := s.pkg.New.Package
	lab := &Lab{Package: s.pkg, session: s, extras: map[build]*program{}, code: effects.New(ctx, s.patch.New, []*packages.Package{code}).Package(code)}
	err := s.newCatalog()
	if err == nil && len(s.catalog.Targets) > 0 {
		err = lab.findStreams(ctx, workloads)
	}
	if err == nil {
		err = s.build(ctx, inputs.ForTrials)
	}
	return lab, err
}

func (l *Lab) findStreams(ctx context.Context, workloads []Workload) error {
	s := l.session
	r := s.newRecorder()
	defer r.close()
	for _, w := range workloads {
		stream, err := r.stream(ctx, w)
		if err != nil {
			return err
		}
		if stream == nil {
			continue
		}
		l.Streams = append(l.Streams, stream)
		if onList := stream.OnList(); onList != nil {
			l.Streams = append(l.Streams, onList)
		}
	}
	l.Setups = map[*inputs.Stream]*inputs.Stream{}
	for _, loop := range l.Streams {
		l.Setups[loop] = loop.SetupAsLap(func(key string) bool { return !l.covers(key) })
	}
	recorded := len(l.Streams)
	// How much was recorded depends on the machine's speed, and must not decide the samples.
	generator := inputs.NewGenerator(s.catalog, s.options.Seed)
	for _, target := range s.catalog.Targets {
		// An unexported function may never be given what a large input would.
		if !s.pkg.Exported(target.Key) && s.pkg.Public(target.Key) {
			continue
		}
		for i := range min(maxSamples/len(s.catalog.Targets)+1, samplesPerTarget) {
			c := generator.Call(target, i%2 == 0)
			sample := s.catalog.Sample(c)
			if sample == nil || inputs.TrustOf(c) == inputs.Invented {
				continue
			}
			l.Samples = append(l.Samples, sample)
			// A program's own functions get only the input that it gives them.
			standsIn := i == 0 && (s.pkg.New.Name != "main" || len(workloads) == 0)
			if standsIn && len(l.Streams) < recorded+maxStandInStreams && !l.covers(target.Key) {
				sample.Repeats = len(workloads) == 0 // a generated benchmark does
				l.Streams = append(l.Streams, sample)
			}
		}
	}
	return nil
}

// covers reports whether the streams time each changed function that one does.
func (l *Lab) covers(key string) bool {
	return !slices.ContainsFunc(l.Package.Funcs, func(f *change.Func) bool {
		return l.Package.Reaches(key, f.Key) && !slices.ContainsFunc(l.Streams, func(s *inputs.Stream) bool { return s.Times(f.Key) })
	})
}

// IsPure reports whether the changed functions that a stream reaches are sure to leave nothing
// behind them: no memory of a call, no goroutine and no setting. That spares the trials for those.
func (l *Lab) IsPure(s *inputs.Stream) bool {
	return !slices.ContainsFunc(l.Package.Funcs, func(f *change.Func) bool {
		fn, ok := l.Package.New.Object(f.Key).(*types.Func)
		return ok && s.Reaches(f.Key) && !l.code.OfFunc(fn).Pure()
	})
}

// NewIntegers returns the integer constants that the patch adds: to the code that a stream depends on, or to another package.
func (l *Lab) NewIntegers(ctx context.Context, s *inputs.Stream) ([]int64, error) {
	near := s.Integers()
	pkgs, err := l.session.patch.Packages(ctx)
	counts := map[int64]int{}
	for _, pkg := range pkgs {
		for side, sign := range map[*change.Side]int{pkg.Old: -1, pkg.New: 1} {
			for _, typed := range side.TypesInfo.Types {
				if typed.Value == nil {
					continue
				}
				if n, ok := constant.Int64Val(constant.ToInt(typed.Value)); ok && (pkg != l.Package || slices.Contains(near, n)) {
					counts[n] += sign
				}
			}
		}
	}
	maps.DeleteFunc(counts, func(_ int64, count int) bool { return count <= 0 })
	return slices.Sorted(maps.Keys(counts)), err
}

// Imports reports whether the new side of any changed package imports one of the paths.
func (l *Lab) Imports(paths ...string) bool {
	set := l.session.patch
	return slices.ContainsFunc(set.Rebuilt, func(rebuilt string) bool {
		pkg := set.After[rebuilt]
		return pkg != nil && slices.ContainsFunc(paths, func(path string) bool { return slices.Contains(pkg.Imports, path) })
	})
}

// Calls reports whether the package's new side refers to a function, given by its full name.
func (l *Lab) Calls(name string) bool {
	for _, object := range l.Package.New.TypesInfo.Uses {
		if fn, ok := object.(*types.Func); ok && fn.FullName() == name {
			return true
		}
	}
	return false
}

// HasFiles reports whether calls have files to work on, and the old code can reach them.
func (l *Lab) HasFiles() bool { return l.session.hasFiles() }

// Logs reports whether the old code can write to standard error.
func (l *Lab) Logs() bool { return l.session.mayUse("os", "log", "log/slog") }

// A Setting says which program a [Runner] is, and how it runs.
type Setting struct {
	New          bool
	UnderTest    bool // it is a test binary, running a benchmark
	Probed       bool // as a trial needs that watches paths
	Threads      int  // one by default
	FollowsSyncs bool // as a trial needs that watches durability
}

// A Runner is a process that takes trials.
type Runner struct{ process *process }

// Start starts a process, which the caller must close.
func (l *Lab) Start(ctx context.Context, setting Setting) (*Runner, error) {
	program, err := l.program(ctx, setting)
	if err != nil {
		return nil, err
	}
	env := []string{harness.PatientVariable + "=1", fmt.Sprint("GOMAXPROCS=", cmp.Or(setting.Threads, 1))}
	if setting.FollowsSyncs {
		env = append(env, harness.SyncsVariable+"=1")
	}
	p, err := program.start(ctx, env...)
	return &Runner{p}, err
}

func (l *Lab) program(ctx context.Context, setting Setting) (_ *program, err error) {
	side, purpose := oldSide, inputs.AsTest
	if setting.New {
		side = newSide
	}
	switch {
	case setting.Probed:
		purpose = inputs.ForPaths
	case !setting.UnderTest:
		return l.session.programs[side], nil
	}
	key := build{side, purpose}
	if l.extras[key] == nil {
		l.extras[key], err = l.session.buildSide(ctx, side, purpose)
	}
	return l.extras[key], err
}

// Close ends the process.
func (r *Runner) Close() {
	if r != nil {
		r.process.stop()
	}
}

// A Halt is the end of a process during a trial.
type Halt struct {
	Message string // completes "it..."
	// Through names the call that the guard stopped, and where the user's code makes it.
	Through string
	// Synced says that this was a sync to disk, and Busy that a trial used up its time on the processor instead.
	Synced, Busy bool
}

// TrialLimit is the time on the processor that the calls of one trial may take.
const TrialLimit = time.Second

// Try runs a trial. After a Halt, the runner is of no more use.
func (r *Runner) Try(trial harness.Trial) (cost harness.Cost, halt *Halt) {
	p := r.process
	if p.crash == nil {
		p.send(&harness.Request{Trials: []harness.Trial{trial}})
		p.receive(&cost)
	}
	if c := p.crash; c != nil {
		halt = &Halt{Message: c.message, Through: c.through, Busy: c.busy}
		halt.Synced = c.kind == trapped && syncFrame.MatchString(c.stack)
	}
	return cost, halt
}

var syncFrame = regexp.MustCompile(`(?m)^(syscall\.(Fsync|Fdatasync|Open)|golang.org/x/sys/unix\.(Fsync|Fdatasync))\(`)
