package tune

import (
	"fmt"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
)

const (
	// leastSamples is the fewest CPU samples from which the collector's share is worth knowing.
	leastSamples = 50
	// A profile does not tell resident memory. A process is taken to need this much, and a tenth, beside its heap.
	fixedOverhead = 16 * mib
)

// Estimate gives the model's advice for a service that cannot be restarted, from its CPU and heap profiles.
func Estimate(recording *record.Recording, options Options) (*report.Report, error) {
	for _, w := range recording.Workloads {
		if cpu, heap := w.Profile(profile.CPU), w.Profile(profile.Heap); cpu != nil && heap != nil {
			live := float64(heap.Total(heap.Column(profile.InuseSpace))) / float64(max(w.Instances, 1))
			share, samples := collectorShare(cpu)
			if samples < leastSamples {
				return nil, report.Errorf("few-samples", "the service was nearly idle, with %s of CPU time: put it under load, or raise -seconds", report.Count(samples, "sample"))
			}
			return &report.Report{Tuning: estimate(live, share, options), Warnings: recording.Warnings}, nil
		}
	}
	return nil, report.Errorf("no-profile", "an estimate needs a CPU profile and a heap profile of the service, and one is missing")
}

func collectorShare(p *profile.Profile) (share float64, samples int) {
	column := p.MainColumn()
	total := p.Total(column)
	collecting := total - p.Without(func(f profile.Function) bool { return profile.ClassOf(f.Name) == profile.ClassGC }).Total(column)
	return float64(collecting) / float64(max(total, 1)), int(total / max(p.Period, 1))
}

func estimate(live, share float64, options Options) *report.Tuning {
	heap := max(2*live, leastGoal)
	m := &model{cpu: 1, peak: 1.1*heap + fixedOverhead, maxHeap: heap, maxLive: live}
	// A service collects without end, where a program's heap is bounded by all that it allocates.
	const cycles = 100
	for range cycles {
		m.cycles = append(m.cycles, cycle{live: live, runway: heap - live, cpu: share / cycles})
	}
	// The cgroup that hone is in says nothing of the service's.
	t := describe(m, options.Memory, 0)
	limit := limitShare * float64(t.Memory)
	if !m.allows(limit) {
		t.Summary = noRoom(m, t)
		return t
	}
	gogc := m.knee(limit)
	cpu, peak := m.predict(gogc, limit)
	if cpu > 1-options.Threshold {
		t.Summary = littleToGain(m, t, options.Threshold)
		return t
	}
	t.Estimate, t.Growth = collectorSettings(gogc, limit), growth(m, limit)
	t.Summary = fmt.Sprintf("if the service runs with the defaults today, they would save about %.0f%% of the CPU time, and peak memory would go from about %s to %s",
		100*(1-cpu), size(m.peak), size(peak))
	return t
}
