package diagnose

import (
	"math"
	"slices"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

// checkRecording warns of what limits the diagnosis.
func (d *diagnosis) checkRecording(result *Result) {
	for _, r := range d.runs {
		d.checkWaitProfiles(r)
		cpu := r.gauge(report.CPU)
		switch {
		case cpu == nil:
		case cpu.Shallow():
			d.warnf("shallow-profile", "this profile was cut down to pairs of caller and callee, as a default.pgo often is, so it cannot show which of your lines is behind a cost: diagnose the profile that it was made from")
		case cpu.total.events < minSamples && r.isBenchmark():
			d.warnf("few-samples", "%s has only %s of CPU time in its loop, so its shares are rough at best: raise -seconds", r.Name, plural(int(cpu.total.events), "sample"))
		case cpu.total.events >= minSamples && cpu.total.events < goodSamples/4 && !r.isBenchmark():
			d.warnf("few-samples", "with %.0f CPU samples, a share can be wrong by %.0f points: record %.0f times as long to get that down to 5",
				cpu.total.events, 98/math.Sqrt(cpu.total.events), math.Ceil(goodSamples/cpu.total.events))
		}
	}
	switch {
	case len(d.lines) == 0 && slices.ContainsFunc(d.gauges(), func(g *gauge) bool { return g.weight > 0 && g.total.value > 0 }):
		d.warnf("no-own-code", "no stack has any of your code: if the program is someone else's or a dependency, name its packages after the profile")
	case len(result.Findings) > 0 && !d.resolver.HasSource():
		d.warnf("no-source", "the program's source is not here, so causes come from the stacks alone: run hone in its module, or use -C, to see the lines and to look for quadratic and unused work")
	}
}

func (d *diagnosis) checkWaitProfiles(r *run) {
	switches := map[profile.Kind]string{profile.Mutex: "runtime.SetMutexProfileFraction(100)", profile.Block: "runtime.SetBlockProfileRate(10_000)"}
	for _, kind := range []profile.Kind{profile.Mutex, profile.Block} {
		p := r.Profile(kind)
		if slices.Contains(r.Off, kind) || p != nil && p.Len() == 0 && r.Origin == record.FromFiles {
			d.warnf(string(kind)+"-off", "%s profiling seems to be off, so nothing is known about contention from it: call %s in the program", kind, switches[kind])
		}
	}
}

func (d *diagnosis) warnMismatch(pos source.Position) {
	if d.justBuilt {
		return // now and then the compiler gives a function the line of one that it inlined
	}
	how := "lines were followed to where they are now"
	if pos.Fit == source.Stale {
		how = "some lines could not be found again, and are given as they were recorded"
		d.warnings = slices.DeleteFunc(d.warnings, func(w report.Warning) bool { return w.Code == "source-mismatch" })
	}
	d.warnf("source-mismatch", "the source no longer matches the profile, as in %s: %s. Name the commit that was profiled with -rev", shortName(pos.Function), how)
}
