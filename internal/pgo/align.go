package pgo

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hone/hone/internal/profile"
)

// A plan says what each edge of a profile has become in today's source. It omits those that are unchanged.
type plan map[Edge]Edge

func (p plan) of(e Edge) Edge { return cmp.Or(p[e], e) }

func makePlan(p *program, g *Graph, h *history) plan {
	names := findRenames(p, g, h)
	byCaller := map[profile.Symbol][]Edge{}
	for _, e := range slices.SortedFunc(maps.Keys(g.edges), compareEdges) {
		byCaller[parse(e.Caller)] = append(byCaller[parse(e.Caller)], e)
	}
	result := plan{}
	for caller, edges := range byCaller {
		slices.SortStableFunc(edges, func(a, b Edge) int { return a.Offset - b.Offset })
		moved := make([]Edge, len(edges))
		for i, e := range edges {
			moved[i] = Edge{names.apply(e.Caller), names.apply(e.Callee), e.Offset}
		}
		if f := p.functions[names.of(caller)]; f != nil {
			intact := !slices.ContainsFunc(moved, func(e Edge) bool { return p.checkable(e) && !p.matches(e) })
			if hint := h.offsets(caller, f); !intact || hint != nil && h.exact {
				align(p, f, moved, hint)
			}
		}
		for i, e := range edges {
			if moved[i] != e {
				result[e] = moved[i]
			}
		}
	}
	return result
}

// A placement is one choice of line for a call, and the cheapest choices for the calls above it.
type placement struct {
	edge     int // an index into the function's edges
	from, to int
	callee   profile.Symbol
	cost     float64
	previous *placement
}

// align moves a function's edges, which are sorted by offset, to the lines that have their calls today. An edit
// moves a run of lines together, so of all the ways to place the calls it takes the one whose shift changes least
// often. The hint, if there is one, is where a diff says that each line went.
func align(p *program, f *function, edges []Edge, hint func(int) int) {
	ways := []*placement{{edge: -1}}
	for i, e := range edges {
		callee := parse(e.Callee)
		if !p.checkable(e) || p.missing(callee) {
			continue
		}
		offsets := p.sitesOf(f, callee)
		if hint != nil && p.callsAt(f, hint(e.Offset), callee) {
			offsets = []int{hint(e.Offset)}
		}
		var next []*placement
		for _, to := range offsets {
			next = append(next, cheapest(ways, placement{edge: i, from: e.Offset, to: to, callee: callee}))
		}
		if next != nil {
			ways = next
		}
	}
	placed := map[int]int{}
	for way := slices.MinFunc(ways, byCost); way.edge >= 0; way = way.previous {
		placed[way.edge] = way.to
	}
	// The other edges have no call to go by. They keep their place among those that do.
	shift := 0
	for i, e := range edges {
		to, ok := placed[i]
		switch {
		case ok:
			edges[i].Offset, shift = to, to-e.Offset
		case hint != nil:
			edges[i].Offset = hint(e.Offset)
		case p.matches(e): // through a function value, of which nothing more is known
		case e.Offset > 0:
			edges[i].Offset += shift
		}
	}
}

func byCost(a, b *placement) int { return cmp.Compare(a.cost, b.cost) }

// cheapest returns next, following whichever of the ways suits it best.
func cheapest(ways []*placement, next placement) *placement {
	const perEdit, perLine, forDisorder = 1, 0.01, 2
	var options []*placement
	for _, way := range ways {
		option := next
		option.previous, option.cost = way, way.cost
		if change := abs(next.to - next.from - (way.to - way.from)); change != 0 {
			option.cost += perEdit + perLine*float64(change)
		}
		if next.from > way.from && (next.to < way.to || next.to == way.to && next.callee == way.callee) {
			option.cost += forDisorder
		}
		options = append(options, &option)
	}
	return slices.MinFunc(options, byCost)
}
