package measure

import (
	"cmp"
	"context"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

const unitPeak = "peak-memory-B"

// A Process is a whole program, as a [Subject]. One run is one operation, unless
// the process counts its own.
type Process struct {
	Package, Name string
	// Build returns one side's process in a layout. It is called for both sides at once.
	Build func(ctx context.Context, side Side, layout int) (workload.Process, error)

	processes [2]workload.Process
}

// Label implements [Subject].
func (p *Process) Label() (pkg, name string) { return p.Package, p.Name }

// Prepare implements [Subject].
func (p *Process) Prepare(ctx context.Context, layout int) error {
	return bothSides(ctx, func(ctx context.Context, side Side) (err error) {
		p.processes[side], err = p.Build(ctx, side, layout)
		return err
	})
}

// Run implements [Subject].
func (p *Process) Run(ctx context.Context, side Side) (Sample, error) {
	usage, err := p.processes[side].Run(ctx)
	if err != nil {
		return nil, err
	}
	ops := cmp.Or(usage.Ops, 1)
	sample := Sample{
		report.UnitTime: usage.Wall.Seconds() / ops,
		report.UnitCPU:  (usage.User + usage.System).Seconds() / ops,
		"user-sec/op":   usage.User.Seconds() / ops,
		"kernel-sec/op": usage.System.Seconds() / ops,
	}
	for unit, value := range map[string]float64{
		"switches/op":  float64(usage.Switches) / ops,
		unitPeak:       float64(usage.PeakMemory),
		"peak-threads": float64(usage.PeakThreads),
	} {
		if value > 0 {
			sample[unit] = value
		}
	}
	return sample, nil
}
