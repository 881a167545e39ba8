package cost

import (
	"cmp"
	"slices"

	"github.com/hone/hone/internal/report"
)

// leastListed is the share below which a function has no total in a flame.
const leastListed = 0.0002

// Flame returns the call tree, without the branches whose share is below thin. With byLine, the
// calls that a function of the user's makes from different lines are different branches.
func (b *Breakdown) Flame(thin float64, byLine bool) report.Flame {
	var paths []treePath
	root := &report.FlameNode{}
	for sample, amount := range b.Samples() {
		if b.ChargeOf(sample).Standing <= TestCode {
			paths = append(paths, treePath{sample: int32(sample), location: int32(len(b.Stack(sample))), frame: int32(len(b.roots[sample]))})
			root.Value += amount.Value
		}
	}
	flame := report.Flame{Metric: b.Metric, Unit: UnitOf(b.Metric), Workload: b.Workload.Label(), Root: root}
	flame.Functions = b.functionTotals(paths, leastListed*root.Value)
	b.branch(root, paths, thin*root.Value, byLine)
	return flame
}

// functionTotals counts each sample once for each function on its stack.
func (b *Breakdown) functionTotals(paths []treePath, least float64) []*report.FlameNode {
	type total struct {
		node *report.FlameNode
		last int // the path that it last counted, from 1
	}
	totals := map[*Func]*total{}
	var nodes []*report.FlameNode
	for i, p := range paths {
		for f := b.next(&p); f.Func != nil; f = b.next(&p) {
			t := totals[f.Func]
			if t == nil {
				t = &total{node: nodeOf(f.Func)}
				totals[f.Func], nodes = t, append(nodes, t.node)
			}
			if t.last != i+1 {
				t.node.Value, t.last = t.node.Value+b.value(int(p.sample)), i+1
			}
		}
	}
	return slices.DeleteFunc(nodes, func(n *report.FlameNode) bool { return n.Value < least })
}

func nodeOf(fn *Func) *report.FlameNode {
	return &report.FlameNode{Function: fn.FullName, Own: fn.Own && !fn.Test}
}

// A treePath is a sample that is being read from its root towards its leaf.
type treePath struct {
	sample, location, frame int32
	line                    *Line // of the frame last read, if that is the user's
}

// next steps to the next frame, and returns it. Past the leaf it has no function.
func (b *Breakdown) next(p *treePath) Frame {
	stack := b.Stack(int(p.sample))
	for p.frame == 0 {
		if p.location == 0 {
			return Frame{}
		}
		p.location--
		p.frame = int32(len(b.frames[stack[p.location]]))
	}
	if p.frame--; int(p.location) == len(stack) {
		return b.roots[int(p.sample)][p.frame]
	}
	return b.frames[stack[p.location]][p.frame]
}

// branch grows the tree from the top, so that a thin branch is dropped before any of it is built.
func (b *Breakdown) branch(node *report.FlameNode, paths []treePath, least float64, byLine bool) {
	type call struct {
		callee *Func
		from   *Line
	}
	byCall := map[call][]treePath{}
	for _, p := range paths {
		if f := b.next(&p); f.Func != nil {
			c := call{f.Func, p.line}
			if byLine {
				p.line = f.Line
			}
			byCall[c] = append(byCall[c], p)
		}
	}
	for c, paths := range byCall {
		child := nodeOf(c.callee)
		for _, p := range paths {
			child.Value += b.value(int(p.sample))
		}
		if delete(byCall, c); child.Value < least {
			continue
		}
		if c.from != nil {
			child.From = b.program.lineNumber(c.from)
		}
		node.Children = append(node.Children, child)
		b.branch(child, paths, least, byLine)
	}
	slices.SortFunc(node.Children, func(a, b *report.FlameNode) int {
		return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.Function, b.Function), a.From-b.From)
	})
}

// lineNumber returns the number by which findings know a line.
func (p *Program) lineNumber(l *Line) int {
	pos := p.Locate(l)
	if !pos.Usable() {
		return l.Number
	}
	number, _ := p.Revision.Follow(pos.File.Path, pos.Line)
	return number
}
