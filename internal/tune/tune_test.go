package tune

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

// A simulation is a program that works for a second, and has a collector like the runtime's.
type simulation struct {
	live, garbage float64 // MiB
	// foreign is memory that GOMEMLIMIT does not count, and deaf marks a program that sets its own GOGC.
	foreign float64
	deaf    bool
	procs   int
	// factors multiply the CPU time and the time under a setting, such as "GOMAXPROCS=2".
	factors map[string][2]float64

	sides [2]settings
	noise [2]*rand.Rand
	runs  int
}

const cycleCost = 0.02

func (s *simulation) goal(env settings) float64 {
	gogc, err := strconv.Atoi(env["GOGC"])
	if err != nil || s.deaf {
		return 2 * s.live
	}
	limit, _ := ParseSize(env["GOMEMLIMIT"])
	return min(s.live*(1+float64(gogc)/100), 0.95*float64(limit)/mib)
}

func (s *simulation) costs(env settings) (cpu, wall, peak float64) {
	cpu = 1 + cycleCost*s.garbage/(s.goal(env)-s.live)
	wall = cpu
	for _, setting := range env.environ() {
		if f, ok := s.factors[setting]; ok {
			cpu, wall = cpu*f[0], wall*f[1]
		}
	}
	return cpu, wall, (s.goal(env) + s.foreign + 4) * mib
}

func (s *simulation) observe(_ context.Context, onLine func(string)) (workload.Usage, error) {
	for i := range int(s.garbage / s.live) {
		onLine(fmt.Sprintf("gc %d @0.1s 9%%: 0.1+10+0.1 ms clock, 0+5/10/5+0 ms cpu, %.0f->%.0[2]f->%.0f MB, %.0[2]f MB goal, 0 MB stacks, 0 MB globals, %[4]d P", i, 2*s.live, s.live, s.procs))
	}
	cpu, wall, peak := s.costs(nil)
	return workload.Usage{User: time.Duration(cpu * 1e9), Wall: time.Duration(wall * 1e9), PeakMemory: int64(peak)}, nil
}

func (s *simulation) subject(old, updated settings) measure.Subject {
	s.sides = [2]settings{old, updated}
	return s
}

func (s *simulation) experiments(context.Context) ([]string, error) {
	return []string{"nogreenteagc"}, nil
}

func (s *simulation) share(context.Context) float64 { return 0 }

func (s *simulation) p99(context.Context, settings) (float64, error) { return 0, nil }

func (s *simulation) Label() (string, string)            { return "example.com/p", "program" }
func (s *simulation) Prepare(context.Context, int) error { return nil }

func (s *simulation) Run(_ context.Context, side measure.Side) (measure.Sample, error) {
	if s.runs++; s.noise[side] == nil {
		s.noise[side] = rand.New(rand.NewPCG(uint64(side), 1))
	}
	cpu, wall, peak := s.costs(s.sides[side])
	jitter := math.Exp(0.02 * s.noise[side].NormFloat64())
	return measure.Sample{report.UnitCPU: cpu * jitter, report.UnitTime: wall * jitter, unitPeak: peak}, nil
}

func TestAdvice(t *testing.T) {
	bound := simulation{live: 50, garbage: 5000, procs: 2}
	with := func(edit func(*simulation)) simulation {
		s := bound
		edit(&s)
		return s
	}
	for _, test := range []struct {
		name           string
		program        simulation
		memory, cgroup int64  // MiB
		env, summary   string // the names that are set, and a part of the summary
	}{
		{"bound by the collector", bound, 0, 0, "GOGC GOMEMLIMIT", "they save 3"},
		{"the cgroup has room", bound, 0, 4096, "GOGC GOMEMLIMIT", "they save 6"},
		{"only computes", with(func(s *simulation) { s.garbage = 0 }), 0, 0, "", "too little for a setting to save"},
		{"no room to gain", bound, 125, 0, "", "raise -memory"},
		{"no room at all", bound, 60, 0, "", "leaves the collector no room"},
		{"must shrink", bound, 100, 0, "GOGC GOMEMLIMIT", "fit the program into its memory, for"},
		{"memory outside the heap", with(func(s *simulation) { s.foreign = 60 }), 300, 0, "GOGC GOMEMLIMIT", "they save"},
		{"sets its own", with(func(s *simulation) { s.deaf = true }), 0, 0, "", "saves no CPU time"},
		{"too many processors", with(func(s *simulation) {
			s.procs, s.factors = 16, map[string][2]float64{"GOMAXPROCS=2": {0.8, 1}}
		}), 0, 0, "GOGC GOMAXPROCS GOMEMLIMIT", "they save 5"},
		{"fewer processors are slower", with(func(s *simulation) {
			s.procs, s.factors = 16, map[string][2]float64{"GOMAXPROCS=2": {0.8, 1.2}}
		}), 0, 0, "GOGC GOMEMLIMIT", "they save 3"},
		{"another collector", with(func(s *simulation) {
			s.factors = map[string][2]float64{"GOEXPERIMENT=nogreenteagc": {0.85, 0.85}}
		}), 0, 0, "GOEXPERIMENT GOGC GOMEMLIMIT", "they save"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var got *report.Tuning
			// The number of pairs goes by the clock too, and this one stands still.
			synctest.Test(t, func(t *testing.T) {
				r, err := search(t.Context(), &test.program, Options{Memory: test.memory * mib, Threshold: measure.DefaultThreshold}, test.cgroup*mib)
				if err != nil {
					t.Fatal(err)
				}
				got = r.Tuning
			})
			var names []string
			for _, setting := range settings(got.Env).environ() {
				name, _, _ := strings.Cut(setting, "=")
				names = append(names, name)
			}
			if strings.Join(names, " ") != test.env || !strings.Contains(got.Summary, test.summary) || got.Env == nil {
				t.Errorf("got %v, as %s; want %q, and %q", got.Env, got.Summary, test.env, test.summary)
			}
			if _, _, peak := test.program.costs(got.Env); names != nil && (peak > trialRoom*float64(got.Memory) || got.Growth == "") {
				t.Errorf("the advice peaks at %s of %s, and says of growth %q", size(peak), size(float64(got.Memory)), got.Growth)
			}
			if test.program.garbage == 0 && test.program.runs > 0 {
				t.Errorf("a program with no garbage ran %d times more", test.program.runs)
			}
		})
	}
}

func TestEstimateIsNoAdvice(t *testing.T) {
	got := estimate(100*mib, 0.4, Options{Threshold: measure.DefaultThreshold})
	if len(got.Env) > 0 || got.Estimate["GOGC"] == "" || !strings.Contains(got.Summary, "about 2") {
		t.Errorf("got %+v", got)
	}
}

const realCycle = "gc 7 @0.112s 12%: 0.021+4.1+0.012 ms clock, 0.043+1.5/2.0/0.5+0.025 ms cpu, 36->38->19 MB, 39 MB goal, 1 MB stacks, 0 MB globals, 2 P"

func TestModelReadsTheLog(t *testing.T) {
	m := new(model)
	for _, line := range []string{"listening", "no line end: " + realCycle, realCycle + " (forced)"} {
		m.read(line)
	}
	want := cycle{live: 19.5 * mib, roots: mib, runway: 20 * mib, forced: true}
	if len(m.cycles) != 2 || math.Abs(m.cycles[1].cpu-0.004068) > 1e-9 || m.procs != 2 {
		t.Fatalf("got %+v", m)
	}
	if want.cpu = m.cycles[1].cpu; m.cycles[1] != want {
		t.Errorf("got %+v, want %+v", m.cycles[1], want)
	}
}

func FuzzModel(f *testing.F) {
	f.Add(realCycle)
	f.Fuzz(func(t *testing.T, line string) {
		m := &model{cpu: 1, peak: mib}
		m.read(line)
		if share := m.share(); share < 0 || share > 1 {
			t.Errorf("the collector's share is %v", share)
		}
	})
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"512MiB": 512 * mib, "2GiB": 2 << 30, "1000": 1000, "7B": 7,
		"512M": 0, "1.5GiB": 0, "0": 0, "-1": 0, "": 0, "9999999TiB": 0,
	} {
		if got, err := ParseSize(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("ParseSize(%q) = %d, %v", text, got, err)
		}
	}
}

func TestCgroupLimit(t *testing.T) {
	for name, test := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"no cgroups":          {nil, 0},
		"a parent's limit":    {map[string]string{"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n", "sys/fs/cgroup/a/memory.max": "500\n"}, 500},
		"version 1":           {map[string]string{"proc/self/cgroup": "3:cpu:/\n2:memory:/docker/x\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "700\n"}, 700},
		"version 1, no limit": {map[string]string{"proc/self/cgroup": "2:memory:/\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n"}, 0},
	} {
		root := fstest.MapFS{}
		for path, text := range test.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupLimit(root); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}
