package cost

import (
	"cmp"
	"slices"

	"github.com/hone/hone/internal/report"
)

// Tree returns the call tree, without the branches whose share is below thin.
func (b *Breakdown) Tree(thin float64) *report.FlameNode {
	var paths []treePath
	root := &report.FlameNode{}
	for sample, amount := range b.Samples() {
		if b.ChargeOf(sample).Standing <= TestCode {
			paths = append(paths, treePath{int32(sample), int32(len(b.Stack(sample))), int32(len(b.roots[sample]))})
			root.Value += amount.Value
		}
	}
	b.branch(root, paths, thin*root.Value)
	return root
}

// A treePath is a sample that is being read from its root towards its leaf.
type treePath struct{ sample, location, frame int32 }

// next steps to the next frame, and returns its function, or nil at the leaf.
func (b *Breakdown) next(p *treePath) *Func {
	stack := b.Stack(int(p.sample))
	for p.frame == 0 {
		if p.location == 0 {
			return nil
		}
		p.location--
		p.frame = int32(len(b.frames[stack[p.location]]))
	}
	if p.frame--; int(p.location) == len(stack) {
		return b.roots[int(p.sample)][p.frame].Func
	}
	return b.frames[stack[p.location]][p.frame].Func
}

// branch grows the tree from the top, so that a thin branch is dropped before any of it is built.
func (b *Breakdown) branch(node *report.FlameNode, paths []treePath, least float64) {
	byCallee := map[*Func][]treePath{}
	for _, p := range paths {
		if fn := b.next(&p); fn != nil {
			byCallee[fn] = append(byCallee[fn], p)
		}
	}
	for fn, paths := range byCallee {
		child := &report.FlameNode{Function: fn.FullName, Own: fn.Own && !fn.Test}
		for _, p := range paths {
			child.Value += b.value(int(p.sample))
		}
		if delete(byCallee, fn); child.Value >= least {
			node.Children = append(node.Children, child)
			b.branch(child, paths, least)
		}
	}
	slices.SortFunc(node.Children, func(a, b *report.FlameNode) int {
		return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.Function, b.Function))
	})
}
