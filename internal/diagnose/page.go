package diagnose

import (
	"cmp"
	"go/ast"
	"maps"
	"slices"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

const (
	// thinShare is the share below which a branch of a flame is left out.
	thinShare = 0.002
	// maxFlames bounds the size of a page about many benchmarks.
	maxFlames = 40
	// maxListed is the length of a function above which only the lines near its costs are listed.
	maxListed = 80
)

func (d *diagnosis) flames() []report.Flame {
	var flames []report.Flame
	for _, g := range d.gauges() {
		if len(flames) == maxFlames || g.total.value <= 0 || g.isWait() && g.run.isBenchmark() && !g.isTelling() {
			continue
		}
		flames = append(flames, report.Flame{Metric: g.metric, Unit: unitOf(g.metric), Workload: g.run.label(), Root: g.tree(thinShare)})
	}
	return flames
}

// tree returns the call tree, without the branches whose share is below thin.
func (g *gauge) tree(thin float64) *report.FlameNode {
	var paths []flamePath
	root := &report.FlameNode{}
	for sample, id := range g.chargeOf {
		if value := g.value(sample); value > 0 && g.charges[id].standing <= testCode {
			paths = append(paths, flamePath{sample: int32(sample), location: int32(len(g.Stack(sample)))})
			root.Value += value
		}
	}
	g.branch(root, paths, thin*root.Value)
	return root
}

// A flamePath is a sample that is being read from its root towards its leaf.
type flamePath struct{ sample, location, frame int32 }

// next steps to the next frame, and returns its function, or nil at the leaf.
func (g *gauge) next(p *flamePath) *function {
	stack := g.Stack(int(p.sample))
	for p.frame == 0 {
		if p.location == 0 {
			return nil
		}
		p.location--
		p.frame = int32(len(g.frames[stack[p.location]]))
	}
	p.frame--
	return g.frames[stack[p.location]][p.frame].fn
}

// branch grows the tree from the top, so that a thin branch is dropped before any of it is built.
func (g *gauge) branch(node *report.FlameNode, paths []flamePath, least float64) {
	byCallee := map[*function][]flamePath{}
	for _, p := range paths {
		if fn := g.next(&p); fn != nil {
			byCallee[fn] = append(byCallee[fn], p)
		}
	}
	for fn, paths := range byCallee {
		child := &report.FlameNode{Function: fn.name, Own: fn.own && !fn.test}
		for _, p := range paths {
			child.Value += g.value(int(p.sample))
		}
		if delete(byCallee, fn); child.Value >= least {
			node.Children = append(node.Children, child)
			g.branch(child, paths, least)
		}
	}
	slices.SortFunc(node.Children, func(a, b *report.FlameNode) int {
		return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.Function, b.Function))
	})
}

// listings returns the source of the functions of the first groups, each with the costs of the run in which it weighs most.
func (d *diagnosis) listings(groups []*group) []report.Listing {
	var listings []report.Listing
	listed := map[*ast.FuncDecl]bool{}
	for _, g := range groups[:min(len(groups), 2*cmp.Or(d.Top, DefaultTop))] {
		lines := []*line{slices.MaxFunc(g.entries, func(a, b entry) int { return cmp.Compare(a.share(), b.share()) }).charge().line}
		if g.claim != nil {
			lines = slices.Insert(lines, 0, g.claim.at)
		}
		for _, l := range lines {
			pos := d.locate(l)
			if !pos.Usable() {
				continue
			}
			if decl := pos.File.DeclAt(pos.Line); decl != nil && !listed[decl] {
				listed[decl] = true
				listings = append(listings, d.listing(g.best, l.fn.symbol.Package, pos.File, decl))
			}
		}
	}
	return listings
}

func (d *diagnosis) listing(r *run, pkg string, file *source.File, decl *ast.FuncDecl) report.Listing {
	first, last := file.Line(decl.Pos()), file.Line(decl.End())
	offsets := make([][]int, len(d.lines))
	for _, l := range d.lines {
		if d.resolver.Path(l.fn.recorded) != file.Path {
			continue
		}
		if pos := d.locate(l); pos.Usable() && first <= pos.Line && pos.Line <= last {
			offsets[l.id] = []int{pos.Line - first}
		}
	}
	shares := map[int]map[report.Metric]float64{}
	for _, g := range r.gauges {
		if !g.isTelling() {
			continue
		}
		for offset, value := range g.cumulative(last-first+1, func(l *line) []int { return offsets[l.id] }) {
			if value > 0 {
				if shares[first+offset] == nil {
					shares[first+offset] = map[report.Metric]float64{}
				}
				shares[first+offset][g.metric] = g.share(value)
			}
		}
	}
	listing := report.Listing{Function: pkg + "." + source.DeclaredName(decl), File: d.tree.Relative(file.Path), Workload: r.label()}
	for n := first; n <= last; n++ {
		if last-first < maxListed || n == first || isNearCost(shares, n) {
			number := n
			if d.workTree != nil {
				number = d.workTree.follow(file.Path, n).line
			}
			listing.Lines = append(listing.Lines, report.ListedLine{Number: number, Text: file.Text(n), Shares: shares[n]})
		}
	}
	return listing
}

func isNearCost(shares map[int]map[report.Metric]float64, line int) bool {
	const context = 3
	for n := line - context; n <= line+context; n++ {
		for share := range maps.Values(shares[n]) {
			if share >= thinShare {
				return true
			}
		}
	}
	return false
}
