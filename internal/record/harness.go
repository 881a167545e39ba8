package record

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/workload"
)

// fastProfiler raises the rate of CPU sampling from 100 Hz, so that a short run has enough samples. A rate that
// is already set survives pprof.StartCPUProfile, at the price of rateComplaint on standard error.
const fastProfiler = `

import (
	honeos "os"
	honeruntime "runtime"
)

func init() {
	if honeos.Getenv("HONE_FAST_PROFILER") != "" {
		honeos.Unsetenv("HONE_FAST_PROFILER")
		honeruntime.SetCPUProfileRate(1000)
	}
}
`

const rateComplaint = "runtime: cannot set cpu profile rate until previous profile has finished.\n"

var fastProfilerEnv = []string{"HONE_FAST_PROFILER=1"}

func (s *session) buildTests(ctx context.Context, pkg *gocmd.Package) (*workload.TestBinary, error) {
	s.Progress.Step("building "+pkg.ImportPath, 0, 0)
	v := s.variant
	// Elsewhere a higher rate skews the samples, and the module cache takes no overlay.
	if runtime.GOOS == "linux" && pkg.Module != nil && pkg.Module.Main {
		v = v.With(map[string][]byte{filepath.Join(pkg.Dir, "hone_profiler_test.go"): []byte("package " + pkg.Name + "_test" + fastProfiler)})
	}
	return workload.BuildTests(ctx, v, pkg)
}

// A folder holds the profiles of one process, each named for its kind.
type folder string

func (s *session) newFolder() (folder, error) {
	dir, err := s.variant.TempDir("profiles")
	return folder(dir), err
}

func (f folder) file(name string) string { return filepath.Join(string(f), name) }

func (f folder) path(kind profile.Kind) string { return f.file(string(kind)) }

// testFlags make a test binary write its profiles to f. Waits are sampled, or recording them would fill the CPU profile.
func (f folder) testFlags(cpuOnly bool) []string {
	flags := []string{"-test.cpuprofile=" + f.path(profile.CPU)}
	if cpuOnly {
		return flags
	}
	return append(flags, "-test.memprofile="+f.path(profile.Heap),
		"-test.mutexprofile="+f.path(profile.Mutex), "-test.mutexprofilefraction=4",
		"-test.blockprofile="+f.path(profile.Block), "-test.blockprofilerate=100000")
}

// exactHeapFlags make a test binary record every allocation, which slows it tenfold.
func (f folder) exactHeapFlags() []string {
	return []string{"-test.memprofile=" + f.path(profile.Heap), "-test.memprofilerate=1"}
}

// read returns one profile, without the work of the profiler and of the testing package.
func (f folder) read(kind profile.Kind, origin Origin) (*profile.Profile, error) {
	p, err := ReadFile("", f.path(kind), nil, profile.Decode)
	if err != nil {
		return nil, err
	}
	p.Kind = kind
	return withoutHarness(p, origin), nil
}

// collect gives w the profiles in f. Only the CPU profile has to be there.
func (f folder) collect(w *Workload) error {
	cpu, err := f.read(profile.CPU, w.Origin)
	if err != nil {
		return err
	}
	w.Profiles = []*profile.Profile{cpu}
	if heap, err := f.read(profile.Heap, w.Origin); err == nil {
		w.Profiles = append(w.Profiles, heap)
	}
	for _, kind := range []profile.Kind{profile.Mutex, profile.Block} {
		if p, err := f.read(kind, w.Origin); err == nil {
			w.addWaits(w.Wall, p)
		}
	}
	return nil
}

// addWaits adds those profiles whose delay is worth a thought in a run of that length.
func (w *Workload) addWaits(wall time.Duration, profiles ...*profile.Profile) {
	for _, p := range profiles {
		if p.Total(p.Column(profile.Delay)) > int64(wall/100) {
			w.Profiles = append(w.Profiles, p)
		}
	}
}

// correctPeriod mends the times of a profile taken at a raised rate: the kernel delivers at most one sample for
// each tick of its own clock, while the runtime assumes the rate that it asked for.
func (f folder) correctPeriod(w *Workload) {
	const slowestTick = int64(10 * time.Millisecond)
	whole, err := ReadFile("", f.path(profile.CPU), nil, profile.Decode)
	if err != nil || whole.Period >= slowestTick || whole.Len() == 0 {
		return
	}
	observed := int64(w.CPU) / max(1, whole.Total(whole.Column(profile.Samples)))
	w.Profiles[0] = w.Profiles[0].WithPeriod(min(max(observed, whole.Period), slowestTick))
}

// waitingPackages are those through which the testing package does its own waiting.
var waitingPackages = []string{"runtime", "sync", "syscall", "os", "fmt"}

func withoutHarness(p *profile.Profile, origin Origin) *profile.Profile {
	p = p.Without(func(f profile.Function) bool {
		// Under benchmarks the main goroutine runs only init functions, TestMain and the harness.
		return profile.IsProfiler(f) || origin == FromBenchmark && f.Name == "runtime.main"
	})
	if (origin == FromBenchmark || origin == FromTests) && p.Column(profile.Delay) >= 0 {
		p = withoutTestingWaits(p)
	}
	// Functions from files that hone added must go too, or the source would seem not to match.
	return p.Compact()
}

func withoutTestingWaits(p *profile.Profile) *profile.Profile {
	return p.Filter(func(sample int) bool {
		for f := range p.Frames(sample) {
			if pkg := profile.PackageOf(f.Name); !slices.Contains(waitingPackages, pkg) && !strings.HasPrefix(pkg, "internal/") {
				return pkg != "testing"
			}
		}
		return p.Kind == profile.Mutex
	})
}

// waits reports whether an execution trace would say more of w than its other profiles do.
func (w *Workload) waits() bool {
	cpu := w.Profile(profile.CPU)
	outside := cpu.Without(func(f profile.Function) bool { return profile.ClassOf(f.Name) == profile.ClassSyscall })
	return w.CPU < w.Wall/2 || outside.Total(cpu.MainColumn()) < cpu.Total(cpu.MainColumn())*9/10
}
