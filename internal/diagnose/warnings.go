package diagnose

import (
	"math"
	"slices"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
)

// checkRecording warns of what limits the diagnosis.
func (d *diagnosis) checkRecording(result *Result) {
	for _, w := range d.Workloads {
		d.checkWaitProfiles(w)
		cpu := w.Of(report.CPU)
		switch {
		case cpu == nil:
		case cpu.Shallow():
			d.Warnf("shallow-profile", "this profile was cut down to pairs of caller and callee, as a default.pgo often is, so it cannot show which of your lines is behind a cost: diagnose the profile that it was made from")
		case cpu.Total.Events < cost.MinSamples && w.IsBenchmark():
			d.Warnf("few-samples", "%s has only %s of CPU time in its loop, so its shares are rough at best: raise -seconds", w.Name, report.Count(int(cpu.Total.Events), "sample"))
		case cpu.Total.Events >= cost.MinSamples && cpu.Total.Events < cost.GoodSamples/4 && !w.IsBenchmark():
			d.Warnf("few-samples", "with %.0f CPU samples, a share can be wrong by %.0f points: record %.0f times as long to get that down to 5",
				cpu.Total.Events, 98/math.Sqrt(cpu.Total.Events), math.Ceil(cost.GoodSamples/cpu.Total.Events))
		}
	}
	switch {
	case len(d.Lines) == 0 && slices.ContainsFunc(d.Breakdowns(), func(b *cost.Breakdown) bool { return b.Weight > 0 && b.Total.Value > 0 }):
		d.Warnf("no-own-code", "no stack has any of your code: if the program is someone else's or a dependency, name its packages after the profile")
	case len(result.Findings) > 0 && !d.Resolver.HasSource():
		d.Warnf("no-source", "the program's source is not here, so causes come from the stacks alone: run hone in its module, or use -C, to see the lines and to look for quadratic and unused work")
	}
}

func (d *diagnosis) checkWaitProfiles(w *cost.Workload) {
	switches := map[profile.Kind]string{profile.Mutex: "runtime.SetMutexProfileFraction(100)", profile.Block: "runtime.SetBlockProfileRate(10_000)"}
	for _, kind := range []profile.Kind{profile.Mutex, profile.Block} {
		p := w.Profile(kind)
		if slices.Contains(w.Off, kind) || p != nil && p.Len() == 0 && w.Origin == record.FromFiles {
			d.Warnf(string(kind)+"-off", "%s profiling seems to be off, so nothing is known about contention from it: call %s in the program", kind, switches[kind])
		}
	}
}
