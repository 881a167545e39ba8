package compare

import (
	"cmp"
	"slices"

	"github.com/hone/hone/internal/report"
)

const (
	// thinBranch is the share of both sides together below which a branch is left out.
	thinBranch = 0.002
	// Each side keeps far thinner branches, or one that is only small there would seem to be new or gone.
	thinOnOneSide = thinBranch / 50
	maxFlames     = 40
)

// flame returns one call tree with the values of both sides, in the pair's unit.
func (a *accountPair) flame() report.Flame {
	var roots, functions [2]*report.FlameNode
	for side, account := range a.sides {
		if account.Flame != nil {
			flame := account.Flame(thinOnOneSide, false)
			roots[side], functions[side] = flame.Root, &report.FlameNode{Children: flame.Functions}
		}
	}
	return report.Flame{
		Metric: a.metric(), Unit: a.unit, Workload: a.workload(),
		Root: a.overlay(roots, thinBranch*(a.total(0)+a.total(1))), Functions: a.overlay(functions, 0).Children,
	}
}

// overlay merges the nodes of one call on the two sides, of which one may be nil.
func (a *accountPair) overlay(nodes [2]*report.FlameNode, least float64) *report.FlameNode {
	merged := new(report.FlameNode)
	var values [2]float64
	callees := map[string][2]*report.FlameNode{}
	for side, n := range nodes {
		if n == nil {
			continue
		}
		merged.Function, merged.Own, values[side] = n.Function, merged.Own || n.Own, n.Value*a.scale[side]
		for _, child := range n.Children {
			pair := callees[child.Function]
			pair[side] = child
			callees[child.Function] = pair
		}
	}
	merged.Before, merged.Value = values[0], values[1]
	for _, pair := range callees {
		if child := a.overlay(pair, least); child.Before+child.Value >= least {
			merged.Children = append(merged.Children, child)
		}
	}
	slices.SortFunc(merged.Children, func(x, y *report.FlameNode) int {
		return cmp.Or(cmp.Compare(y.Before+y.Value, x.Before+x.Value), cmp.Compare(x.Function, y.Function))
	})
	return merged
}
