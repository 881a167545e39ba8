package pgo

import (
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/profile"
)

// renames maps functions that the source has lost to those that took their place.
type renames map[profile.Symbol]profile.Symbol

// of returns a function's name today. A closure follows the function that holds it.
func (r renames) of(s profile.Symbol) profile.Symbol {
	if to, ok := r[s]; ok {
		return to
	}
	if to, ok := r[declaration(s)]; ok {
		to.Nested = s.Nested
		return to
	}
	return s
}

// apply renames a linker name, and keeps its type arguments.
func (r renames) apply(name string) string {
	from := parse(name)
	to := r.of(from)
	if to == from {
		return name
	}
	if first, last := strings.Index(name, "["), strings.LastIndex(name, "]"); first >= 0 && last > first {
		if to.Receiver != "" {
			to.Receiver += name[first : last+1]
		} else {
			to.Name += name[first : last+1]
		}
	}
	return profile.SymbolPrefix(to.Package) + "." + to.Declared() + to.Nested
}

// A site is an edge between symbols, whatever their type arguments.
type site struct {
	caller, callee profile.Symbol
	offset         int
}

// A renamer looks for the functions that lost ones have become. It follows only what is plain: the one function,
// new to the profile, that stands where the old one stood and does what it did.
type renamer struct {
	*program
	history   *history
	found     renames
	taken     map[profile.Symbol]bool // named by the profile, or already given out
	out, in   map[profile.Symbol][]site
	functions []*function
}

func findRenames(p *program, g *Graph, h *history) renames {
	r := renamer{
		program: p, history: h, found: renames{}, taken: map[profile.Symbol]bool{},
		out: map[profile.Symbol][]site{}, in: map[profile.Symbol][]site{}, functions: p.sortedFunctions(),
	}
	var lost []profile.Symbol
	for _, e := range g.byWeight() {
		s := site{parse(e.Caller), parse(e.Callee), e.Offset}
		for _, symbol := range []profile.Symbol{declaration(s.caller), declaration(s.callee)} {
			if !r.taken[symbol] && p.missing(symbol) {
				lost = append(lost, symbol)
			}
			r.taken[symbol] = true
		}
		if !implicit(s.callee) && !slices.Contains(r.out[s.caller], s) {
			r.out[s.caller], r.in[s.callee] = append(r.out[s.caller], s), append(r.in[s.callee], s)
		}
	}
	// One rename is evidence for the next, as when a caller and its callee both have new names.
	for before := -1; before < len(r.found); {
		before = len(r.found)
		for _, symbol := range lost {
			if _, done := r.found[symbol]; !done {
				r.follow(symbol)
			}
		}
	}
	for _, caller := range slices.SortedFunc(maps.Keys(r.out), func(a, b profile.Symbol) int { return strings.Compare(a.String(), b.String()) }) {
		r.renumber(caller)
	}
	return r.found
}

func (r *renamer) follow(lost profile.Symbol) {
	// convincing is one call in its old place, or two that have moved.
	const convincing = 2
	best := r.best(convincing, func(f *function) int {
		moved := r.gone[lost.Package] && f.symbol.Declared() == lost.Declared()
		inMain := f.symbol.Package == "main" && lost.Package == r.main.ImportPath && f.symbol.Declared() == lost.Declared()
		switch {
		case f.symbol.Nested != "":
			return 0
		case inMain:
			return 1 << 20
		case r.taken[f.symbol] || f.symbol.Package != lost.Package && !moved || r.history.declares(f.symbol) && r.history.declares(lost):
			return 0
		}
		score := r.callsLike(f, lost) + r.calledLike(f, lost)
		if moved || r.history.sameBody(lost, f) {
			score += convincing
		}
		if f.symbol.Name == lost.Name && lost.Receiver != "" && !r.declaresType(lost) {
			score += convincing
		}
		return score
	})
	if best != nil {
		r.found[lost], r.taken[best.symbol] = best.symbol, true
	}
}

// renumber follows a closure whose number changed when another was added or removed above it.
func (r *renamer) renumber(closure profile.Symbol) {
	now := r.found.of(closure)
	if f := r.program.functions[now]; closure.Nested == "" || r.untraceable(now) || f != nil && r.callsLike(f, closure) > 0 {
		return
	}
	best := r.best(1, func(f *function) int {
		if f.symbol.Nested == "" || declaration(f.symbol) != declaration(now) {
			return 0
		}
		return r.callsLike(f, closure)
	})
	if best != nil {
		r.found[closure] = best.symbol
	}
}

// best returns the function with the highest score, if that is high enough and no other shares it.
func (r *renamer) best(least int, score func(*function) int) *function {
	var best *function
	highest := least - 1
	for _, f := range r.functions {
		if s := score(f); s > highest {
			best, highest = f, s
		} else if s == highest {
			best = nil
		}
	}
	return best
}

// callsLike scores how far f makes the calls that old made. Fewer than half of them is no likeness.
func (r *renamer) callsLike(f *function, old profile.Symbol) int {
	score, made, known := 0, 0, 0
	for _, s := range r.out[old] {
		callee := r.found.of(s.callee)
		if s.callee == old {
			callee = f.symbol
		} else if r.missing(callee) {
			continue
		}
		known++
		if points := evidence(f, s.offset, callee); points > 0 {
			score, made = score+points, made+1
		}
	}
	if 2*made < known {
		return 0
	}
	return score
}

// calledLike scores how far those who called old now call f.
func (r *renamer) calledLike(f *function, old profile.Symbol) int {
	score := 0
	for _, s := range r.in[old] {
		if caller := r.program.functions[r.found.of(s.caller)]; caller != nil {
			score += max(evidence(caller, s.offset, f.symbol), evidence(caller, s.offset+r.shiftNear(caller, s), f.symbol))
		}
	}
	return score
}

// shiftNear returns how far the nearest other call of a function has moved, if that is beyond doubt.
func (r *renamer) shiftNear(caller *function, s site) (shift int) {
	nearest := -1
	for _, other := range r.out[s.caller] {
		offsets := caller.sitesOf(r.found.of(other.callee))
		if distance := abs(other.offset - s.offset); len(offsets) == 1 && (nearest < 0 || distance < nearest) {
			nearest, shift = distance, offsets[0]-other.offset
		}
	}
	return shift
}

// evidence is 2 if f calls callee by name at that offset, and 1 if it does so elsewhere.
func evidence(f *function, offset int, callee profile.Symbol) int {
	switch offsets := f.sitesOf(callee); {
	case offsets == nil:
		return 0
	case slices.Contains(offsets, offset):
		return 2
	}
	return 1
}

func (r *renamer) declaresType(method profile.Symbol) bool {
	pkg := r.loaded[method.Package]
	return pkg != nil && pkg.Scope().Lookup(method.Receiver) != nil
}

func abs(n int) int { return max(n, -n) }
