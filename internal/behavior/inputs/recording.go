package inputs

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/hone/hone/internal/behavior/harness"
)

// A Recording is what one process of the user's did with the old side of a package.
type Recording struct {
	Keys   []string // of the functions, by site
	Events []harness.Event
}

// A Seed is a case that a real run made.
type Seed struct {
	Target *Func
	Case   harness.Case
}

const (
	maxSeedsPerFunc = 400
	maxHistory      = 12 // of the calls that an object has had, for a seed
)

// A lineage knows which calls made each object of a recording, and which were given it.
type lineage struct {
	Recording
	index map[int]int           // of events, by ID
	users map[harness.Var][]int // the indexes of the calls from outside
}

func newLineage(r Recording) *lineage {
	l := &lineage{r, map[int]int{}, map[harness.Var][]int{}}
	for i, e := range r.Events {
		if e.Kind != harness.Called && e.Kind != harness.Assigned {
			continue
		}
		l.index[e.ID] = i
		for _, name := range references(e) {
			l.users[name] = append(l.users[name], i)
		}
	}
	return l
}

func references(e harness.Event) (names []harness.Var) {
	for _, v := range values(harness.Case{{Args: e.Args}}) {
		if v.Kind == harness.Ref {
			names = append(names, v.Var)
		}
	}
	return names
}

// before returns the events before end that some objects depend on, in order: those
// that made them, and up to history of those that they were given to.
func (l *lineage) before(end int, objects []harness.Var, history int) []int {
	needed, seen := map[int]bool{}, map[harness.Var]bool{}
	for ; len(objects) > 0; objects = objects[1:] {
		name := objects[0]
		maker, ok := l.index[name.Step]
		if seen[name] || !ok || maker >= end {
			continue
		}
		seen[name] = true
		earlier, _ := slices.BinarySearch(l.users[name], end)
		for _, i := range append([]int{maker}, l.users[name][:min(earlier, history)]...) {
			if !needed[i] {
				needed[i], objects = true, append(objects, references(l.Events[i])...)
			}
		}
	}
	return slices.Sorted(maps.Keys(needed))
}

// replay returns a builder whose generated parts are the same each time.
func (g *Generator) replay(outer *replay) *replay {
	r := &replay{builder: g.newBuilder(g.catalog.Targets[0]), ids: map[int]int{}}
	r.Rand, r.typical, r.theme = rand.New(rand.NewPCG(1, 1)), true, 0
	if outer != nil {
		r.outer, r.lastID = outer.ids, outer.lastID
	}
	return r
}

func (r *replay) events(l *lineage, indexes []int) (complete bool) {
	complete = true
	for _, i := range indexes {
		complete = r.event(l.Keys[l.Events[i].Site], l.Events[i]) && complete
	}
	return complete
}

func encoded(c harness.Case) string {
	return string(harness.Encode(&harness.Request{Cases: []harness.Case{c}}))
}

// Seeds returns the distinct recorded calls that the patch can affect. It may add to the catalog.
func (g *Generator) Seeds(recordings []Recording) (seeds []Seed) {
	seen, counts := map[string]bool{}, map[string]int{}
	for _, recording := range recordings {
		l := newLineage(recording)
		for i, e := range l.Events {
			key := l.Keys[e.Site]
			if e.Kind > harness.Nested || !g.catalog.pkg.Affected(key) || counts[key] == maxSeedsPerFunc {
				continue
			}
			earlier := l.before(i, references(e), maxHistory)
			if len(earlier) > maxSteps {
				earlier = l.before(i, references(e), 0)
			}
			r := g.replay(nil)
			if len(earlier) > maxSteps || !r.events(l, append(earlier, i)) {
				continue
			}
			if text := encoded(r.steps); !seen[text] {
				seen[text] = true
				counts[key]++
				seeds = append(seeds, Seed{g.catalog.targetFor(key), r.steps})
			}
		}
	}
	return seeds
}

// targetFor returns the target that a function is, or else the first that it reaches.
func (c *Catalog) targetFor(key string) *Func {
	i := slices.IndexFunc(c.Targets, func(f *Func) bool { return f.Key == key })
	if i < 0 {
		i = slices.IndexFunc(c.Targets, func(f *Func) bool { return c.pkg.Reaches(key, f.Key) })
	}
	return c.Targets[max(i, 0)]
}
