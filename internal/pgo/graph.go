// Package pgo builds, checks, rebases and measures the default.pgo of a program.
//
// It sees a profile as the compiler does: as weighted call edges, each named by its caller, its callee, and the
// distance of the call from the caller's first line. Nothing else in a profile has any effect on a build.
package pgo

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/profile"
)

// An Edge is a call, as the compiler identifies it.
type Edge struct {
	Caller, Callee string // linker names
	Offset         int    // the line of the call, less the caller's first
}

func compareEdges(a, b Edge) int {
	return cmp.Or(cmp.Compare(a.Caller, b.Caller), cmp.Compare(a.Callee, b.Callee), cmp.Compare(a.Offset, b.Offset))
}

type weight struct{ samples, nanoseconds int64 }

// A Graph is the sum of some CPU profiles. Its size depends on the program, not on their number.
type Graph struct {
	edges map[Edge]*weight
	// Names are numbered, so that adding a sample hashes no string.
	numbers  map[string]int32
	names    []string
	numbered map[numberedEdge]*weight

	samples int64
	period  int64
	// byTime says that some profile had no count of samples, so that the compiler must go by nanoseconds.
	byTime bool
}

// NewGraph returns an empty graph.
func NewGraph() *Graph {
	return &Graph{edges: map[Edge]*weight{}, numbers: map[string]int32{}, numbered: map[numberedEdge]*weight{}}
}

type numberedEdge struct{ caller, callee, offset int32 }

// A node is a frame as the compiler's reader tells frames apart.
type node struct {
	address           uint64
	name, line, start int32
}

// Add adds a CPU profile's edges, times factor. Only the two leaf-most locations of a sample count, each with
// the frames inlined into it.
func (g *Graph) Add(p *profile.Profile, factor int64) {
	weigh := g.scaleOf(p)
	names := make([]int32, len(p.Functions))
	for i, f := range p.Functions {
		names[i] = g.number(f.Name)
	}
	var path []node
	for i := range p.Len() {
		w := weigh(i)
		if w == (weight{}) {
			continue
		}
		g.samples += w.samples
		path = g.appendPath(path[:0], p, names, p.Stack(i))
		for j := 1; j < len(path); j++ {
			if caller, callee := path[j-1], path[j]; caller != callee && !hasCall(path[:j], caller, callee) {
				g.add(numberedEdge{caller.name, callee.name, caller.line - caller.start}, weight{factor * w.samples, factor * w.nanoseconds})
			}
		}
	}
}

// scaleOf returns how to weigh p's samples. It estimates a column that p lacks from the other.
func (g *Graph) scaleOf(p *profile.Profile) func(sample int) weight {
	usual := profile.NewHeader(profile.CPU).Period
	counts, times := slices.Index(p.Types, sampleCount), slices.Index(p.Types, cpuTime)
	period := p.Period
	if period <= 0 || counts < 0 {
		period = usual
	}
	g.period = max(g.period, period)
	g.byTime = g.byTime || counts < 0 || times >= 0 && times < counts
	return func(i int) weight {
		switch {
		case counts < 0:
			return weight{(p.Value(i, times) + period - 1) / period, p.Value(i, times)}
		case times < 0:
			return weight{p.Value(i, counts), p.Value(i, counts) * period}
		}
		return weight{p.Value(i, counts), p.Value(i, times)}
	}
}

// appendPath appends the frames that count, outermost first.
func (g *Graph) appendPath(path []node, p *profile.Profile, names []int32, stack []profile.LocationID) []node {
	for _, id := range slices.Backward(stack[:min(2, len(stack))]) {
		location := &p.Locations[id]
		if len(location.Frames) == 0 {
			path = append(path, node{address: location.Address, name: g.number("")})
		}
		for _, frame := range slices.Backward(location.Frames) {
			path = append(path, node{location.Address, names[frame.Function], frame.Line, int32(p.Functions[frame.Function].StartLine)})
		}
	}
	return path
}

// hasCall finds a call that recursion has already put in the path, and that counts only once.
func hasCall(path []node, caller, callee node) bool {
	for j := 1; j < len(path); j++ {
		if path[j-1] == caller && path[j] == callee {
			return true
		}
	}
	return false
}

func (g *Graph) add(e numberedEdge, w weight) {
	sum := g.numbered[e]
	if sum == nil {
		sum = new(weight)
		g.numbered[e], g.edges[Edge{g.names[e.caller], g.names[e.callee], int(e.offset)}] = sum, sum
	}
	sum.samples += w.samples
	sum.nanoseconds += w.nanoseconds
}

func (g *Graph) number(name string) int32 {
	n, ok := g.numbers[name]
	if !ok {
		name = strings.Clone(name) // or it would keep all the strings of its profile alive
		n, g.names = int32(len(g.names)), append(g.names, name)
		g.numbers[name] = n
	}
	return n
}

// weight returns the weight that the compiler will give an edge.
func (g *Graph) weight(e Edge) int64 {
	if g.byTime {
		return g.edges[e].nanoseconds
	}
	return g.edges[e].samples
}

// share returns the part of the weight of edges that belongs to those for which in is true.
func (g *Graph) share(edges []Edge, in func(Edge) bool) float64 {
	var part, total int64
	for _, e := range edges {
		if total += g.weight(e); in(e) {
			part += g.weight(e)
		}
	}
	return float64(part) / float64(max(total, 1))
}

// byWeight returns the edges in the compiler's order, heaviest first.
func (g *Graph) byWeight() []Edge {
	return slices.SortedFunc(maps.Keys(g.edges), func(a, b Edge) int {
		return cmp.Or(cmp.Compare(g.weight(b), g.weight(a)), compareEdges(a, b))
	})
}

// hot returns the edges that the compiler treats as hot: the heaviest, up to the one that crosses 99% of the weight.
func (g *Graph) hot() []Edge {
	edges := g.byWeight()
	var total, sum int64
	for _, e := range edges {
		total += g.weight(e)
	}
	for i, e := range edges {
		if sum += g.weight(e); 100*float64(sum)/float64(total) > 99 {
			return edges[:i+1]
		}
	}
	return edges
}

// moved returns the graph with each edge replaced by move's result.
func (g *Graph) moved(move func(Edge) Edge) *Graph {
	next := NewGraph()
	next.samples, next.period, next.byTime = g.samples, g.period, g.byTime
	for e, w := range g.edges {
		e = move(e)
		next.add(numberedEdge{next.number(e.Caller), next.number(e.Callee), int32(e.Offset)}, *w)
	}
	return next
}

// withPackageRenamed respells a package's symbols, in type arguments too. A main package is "main" under
// go build and goes by its import path under go test, and the compiler matches only one of the two.
func (g *Graph) withPackageRenamed(from, to string) *Graph {
	from, to = profile.SymbolPrefix(from)+".", profile.SymbolPrefix(to)+"."
	rename := func(name string) string {
		var b strings.Builder
		for {
			before, after, found := strings.Cut(name, from)
			if b.WriteString(before); !found {
				return b.String()
			}
			if whole := b.String(); whole == "" || strings.HasSuffix(whole, "go.shape.") || strings.ContainsAny(whole[len(whole)-1:], "[]*(, ") {
				b.WriteString(to)
			} else {
				b.WriteString(from)
			}
			name = after
		}
	}
	return g.moved(func(e Edge) Edge { return Edge{rename(e.Caller), rename(e.Callee), e.Offset} })
}

// Encode writes a profile with one sample for each edge, and no paths, labels or times. The same edges give the
// same bytes. Cold edges stay: without them the cut at 99% would move, and devirtualization reads them too.
func (g *Graph) Encode(w io.Writer) error {
	h := profile.NewHeader(profile.CPU)
	h.Period, h.Comments = g.period, []string{profile.EdgesOnly}
	if g.byTime {
		h.Types = h.Types[1:]
	}
	b := profile.NewBuilder(h)
	at := func(address uint64, name string, offset int) profile.LocationID {
		return b.Location(address, profile.Frame{Function: b.Function(profile.Function{Name: name, StartLine: 1}), Line: int32(1 + offset)})
	}
	for _, e := range slices.SortedFunc(maps.Keys(g.edges), compareEdges) {
		values := []int64{g.edges[e].samples, g.edges[e].nanoseconds}
		// The two addresses differ, or a function's call of itself would vanish.
		b.Add([]profile.LocationID{at(1, e.Callee, 0), at(0, e.Caller, e.Offset)}, values[2-len(h.Types):]...)
	}
	return b.Profile().Encode(w)
}
