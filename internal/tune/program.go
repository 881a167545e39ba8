package tune

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

const (
	unitPeak = "peak-memory-B"
	unitWall = "wall-sec/op"
)

// A program is a main package, as a [runner].
type program struct {
	Options
	variant *variant.Variant
	pkg     *gocmd.Package

	mu       sync.Mutex
	binaries map[string]string // by GOEXPERIMENT and layout
}

// process builds the program if need be. The settings reach neither the compiler nor the load.
func (p *program) process(ctx context.Context, s settings, layout int) (workload.Process, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	v, experiment := p.built(s), s["GOEXPERIMENT"]
	flags := workload.LinkerFlags(v, "-randlayout="+strconv.Itoa(layout))
	if p.binaries[experiment+flags] == "" {
		binary, err := workload.BuildProgram(ctx, v, p.pkg, flags)
		if err != nil {
			return workload.Process{}, err
		}
		p.binaries[experiment+flags] = binary
	}
	return workload.Process{
		Name: p.pkg.ImportPath, Argv: append([]string{p.binaries[experiment+flags]}, p.Args...), Dir: v.Dir(),
		Env: p.variant.Env(), Settings: s.environ(), Load: p.Load, Ops: p.Ops, Timeout: p.Timeout,
	}, nil
}

func (p *program) built(s settings) *variant.Variant {
	if experiment := s["GOEXPERIMENT"]; experiment != "" {
		return p.variant.WithEnv("GOEXPERIMENT=" + experiment)
	}
	return p.variant
}

func (p *program) observe(ctx context.Context, onLine func(string)) (workload.Usage, error) {
	p.Progress.Step("building "+p.pkg.ImportPath, 0, 0)
	process, err := p.process(ctx, settings{"GODEBUG": appendOption(p.variant.Getenv("GODEBUG"), "gctrace=1")}, 0)
	if err != nil {
		return workload.Usage{}, err
	}
	p.Progress.Step("watching the collector in one run", 0, 0)
	process.OnLine = onLine
	return process.Run(ctx)
}

func appendOption(list, option string) string { return strings.TrimPrefix(list+","+option, ",") }

func (p *program) subject(old, updated settings) measure.Subject {
	return &measure.Process{
		Package: p.pkg.ImportPath, Name: report.ShellLine(append([]string{"program"}, p.Args...)...),
		Build: func(ctx context.Context, side measure.Side, layout int) (workload.Process, error) {
			// Two sides that run one binary have no luck of layout to average out.
			if old["GOEXPERIMENT"] == updated["GOEXPERIMENT"] {
				layout = 0
			}
			return p.process(ctx, []settings{old, updated}[side], layout)
		},
	}
}

func (p *program) record(ctx context.Context, s settings, cpuOnly bool) (*record.Workload, error) {
	options := record.Options{Selection: workload.Selection{Timeout: p.Timeout}, Args: append([]string{}, p.Args...), Load: p.Load, Settings: s.environ(), CPUOnly: cpuOnly}
	recording, err := record.Take(ctx, p.built(s), []record.Target{{Kind: record.Packages, Name: p.pkg.ImportPath}}, options)
	if err != nil {
		return nil, err
	}
	return recording.Workloads[0], nil
}

func (p *program) share(ctx context.Context) float64 {
	p.Progress.Step("profiling one run", 0, 0)
	w, err := p.record(ctx, settings{}, true)
	if err != nil {
		return 0
	}
	if share, samples := collectorShare(w.Profile(profile.CPU)); samples >= leastSamples {
		return share
	}
	return 0
}

func (p *program) p99(ctx context.Context, s settings) (float64, error) {
	w, err := p.record(ctx, s, false)
	if err != nil || w.Latency == nil {
		return 0, err
	}
	return w.Latency.P99, nil
}

// experiments switches each of these that the toolchain has.
func (p *program) experiments(ctx context.Context) ([]string, error) {
	g, err := p.variant.Go()
	if err != nil {
		return nil, err
	}
	out, err := g.Output(ctx, "list", `-f={{.Dir}}{{"\n"}}{{join context.ToolTags " "}}`, "internal/goexperiment")
	if err != nil {
		return nil, err
	}
	dir, tags, _ := strings.Cut(string(out), "\n")
	var values []string
	for _, name := range []string{"greenteagc", "sizespecializedmalloc"} {
		if _, err := os.Stat(filepath.Join(dir, "exp_"+name+"_on.go")); err != nil {
			continue
		}
		if slices.Contains(strings.Fields(tags), "goexperiment."+name) {
			name = "no" + name
		}
		values = append(values, appendOption(p.variant.Getenv("GOEXPERIMENT"), name))
	}
	return values, nil
}

// byCPU has the prover measure until CPU time is clear. It would else stop
// when the clock is, which under a load of fixed length is at once.
type byCPU struct{ measure.Subject }

func (s byCPU) Run(ctx context.Context, side measure.Side) (measure.Sample, error) {
	sample, err := s.Subject.Run(ctx, side)
	if err == nil {
		sample[unitWall], sample[report.UnitTime] = sample[report.UnitTime], sample[report.UnitCPU]
	}
	return sample, err
}

// byClock undoes [byCPU] in the figures.
func byClock(figures measure.Figures) measure.Figures {
	wall := figures.Unit(unitWall)
	wall.Unit = report.UnitTime
	rest := slices.DeleteFunc(slices.Clone(figures), func(m report.Measurement) bool { return m.Unit == unitWall || m.Unit == report.UnitTime })
	return append(measure.Figures{wall}, rest...)
}
