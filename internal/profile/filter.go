package profile

import (
	"iter"
	"slices"
)

// Frames returns a sample's frames, leaf first, those that were inlined among them.
func (p *Profile) Frames(sample int) iter.Seq2[*Function, int] {
	return func(yield func(*Function, int) bool) {
		for _, id := range p.Stack(sample) {
			for _, frame := range p.Locations[id].Frames {
				if !yield(&p.Functions[frame.Function], int(frame.Line)) {
					return
				}
			}
		}
	}
}

// Filter returns the profile with only the samples for which keep is true.
func (p *Profile) Filter(keep func(sample int) bool) *Profile {
	q := *p
	q.samples = p.samples.filter(keep)
	return &q
}

// Without returns the profile less the samples that pass through a function for which drop is true.
func (p *Profile) Without(drop func(Function) bool) *Profile {
	dropped := make([]bool, len(p.Locations))
	for i, location := range p.Locations {
		dropped[i] = slices.ContainsFunc(location.Frames, func(f Frame) bool { return drop(p.Functions[f.Function]) })
	}
	return p.Filter(func(sample int) bool {
		return !slices.ContainsFunc(p.Stack(sample), func(id LocationID) bool { return dropped[id] })
	})
}

// WithPeriod returns a CPU profile in which each sample stands for period nanoseconds.
func (p *Profile) WithPeriod(period int64) *Profile {
	samples, cpu := p.Column(Samples), p.Column(CPUTime)
	if samples < 0 || cpu < 0 {
		return p
	}
	q := p.Filter(func(int) bool { return true })
	q.Period = period
	for i := range q.Len() {
		q.samples.row(i)[cpu] = q.Value(i, samples) * period
	}
	return q
}
