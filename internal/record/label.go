package record

import (
	"maps"
	"slices"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

// Labeled reports whether the runtime gives a kind of profile the program's labels.
func Labeled(kind profile.Kind) bool {
	return slices.Contains([]profile.Kind{profile.CPU, profile.Wall, profile.Goroutine, profile.Leaked}, kind)
}

// keepLabeled drops the samples that lack the wanted labels, and all that cannot be told apart by label.
func (s *session) keepLabeled() error {
	if s.Labels == nil {
		return nil
	}
	found, dropped := 0, false
	matches := map[profile.Labels]bool{}
	filter := func(profiles []*profile.Profile) (kept []*profile.Profile) {
		for _, p := range profiles {
			if !Labeled(p.Kind) {
				dropped = true
				continue
			}
			kept = append(kept, p.Filter(func(sample int) bool {
				labels := p.Labels(sample)
				if _, known := matches[labels]; !known {
					matches[labels] = s.wants(labels)
				}
				return matches[labels]
			}))
			found += kept[len(kept)-1].Len()
		}
		return kept
	}
	for _, w := range s.Recording.Workloads {
		w.Profiles, w.Snapshots = filter(w.Profiles), filter(w.Snapshots)
		w.Latency, w.Memory, w.Allocated, w.Off, w.PerOp = nil, nil, nil, nil, nil
	}
	if found == 0 {
		return noSuchLabel(slices.Collect(maps.Keys(matches)))
	}
	if dropped {
		s.warnf("unlabeled", "the runtime labels only CPU and goroutine profiles, so -label leaves out memory, waits and latency")
	}
	return nil
}

func (s *session) wants(labels profile.Labels) bool {
	for key, values := range s.Labels {
		if !slices.Contains(values, labels.Get(key)) {
			return false
		}
	}
	return true
}

func noSuchLabel(present []profile.Labels) error {
	var names []string
	for _, labels := range present {
		for key, value := range labels.All() {
			names = append(names, key+"="+value)
		}
	}
	if names == nil {
		return report.Errorf("no-samples", "no sample has a label: the program sets them with pprof.Do, and only CPU and goroutine profiles keep them")
	}
	slices.Sort(names)
	return report.Errorf("no-samples", "no sample matches -label: the labels are %s", report.Some(slices.Compact(names)))
}
