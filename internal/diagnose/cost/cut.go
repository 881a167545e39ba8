package cost

import (
	"slices"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

// The runtime keeps only so many of a stack's innermost frames. Other profiles than
// the CPU's keep 128, of which they then drop the few that are the runtime's own.
const (
	deepestCPU   = 64
	deepestOther = 120
)

// isCut reports whether a sample is so deep that it has lost its outer frames.
func (s *Stacks) isCut(sample int) bool {
	depth := 0
	for _, location := range s.Stack(sample) {
		depth += len(s.Locations[location].Frames)
	}
	return depth >= deepestOther || s.Kind == profile.CPU && depth >= deepestCPU
}

// restoreCutStacks deals with the samples that are so deep in a library that the user's frames were
// lost. They go to the user's line that calls that library, if the workload's profiles show only one.
func (p *Program) restoreCutStacks(w *Workload) {
	var ways map[string][]Frame
	for _, a := range w.attributions {
		var cut, lost, total float64
		column := a.MainColumn()
		for sample, id := range a.chargeOf {
			value := float64(a.Value(sample, column))
			if total += value; a.Charges[id].Line != nil || !a.isCut(sample) {
				continue
			}
			if ways == nil {
				ways = w.waysIntoLibraries()
			}
			cut += value
			if root, _ := a.Root(sample); root != nil && len(ways[root.Package]) > 1 {
				a.roots[sample] = ways[root.Package]
				a.assign(sample, a.ChargeFor(sample, w.IsBenchmark()))
			} else {
				lost += value
			}
		}
		switch {
		case lost > HotShare*total:
			p.Warnf("cut-stacks", "the runtime cut the stacks of %s of the %s profile, deep inside a library, and hone cannot tell which of your lines made those calls: that cost is in no finding. Profile input that is less deeply nested, or one caller at a time",
				report.Percent(lost/total), a.Kind)
		case cut > HotShare*total:
			p.Warnf("cut-stacks", "the runtime cut the stacks of %s of the %s profile, deep inside a library: they are charged to the only line of yours that was seen to call it", report.Percent(cut/total), a.Kind)
		}
	}
}

// waysIntoLibraries returns, for each library, the function that the user's code calls to
// reach it, followed by the outer frames that all such stacks share. There are none if their lines differ.
func (w *Workload) waysIntoLibraries() map[string][]Frame {
	ways, deepest := map[string][]Frame{}, map[string]int{}
	for _, a := range w.attributions {
		for sample := range a.Len() {
			frames := slices.Collect(a.Frames(sample))
			own := slices.IndexFunc(frames, func(f Frame) bool { return f.Line != nil })
			for _, f := range frames[:max(own, 0)] {
				pkg, outer := f.Func.Package, frames[own-1:]
				way, seen := ways[pkg]
				if !seen {
					way = slices.Clone(outer)
				}
				shared := 1
				for shared < min(len(way), len(outer)) && way[shared] == outer[shared] {
					shared++
				}
				if own > deepest[pkg] { // one line can make several calls
					way[0], deepest[pkg] = outer[0], own
				}
				ways[pkg] = way[:shared]
			}
		}
	}
	return ways
}
