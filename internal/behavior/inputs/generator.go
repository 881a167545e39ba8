package inputs

import (
	"hash/maphash"
	"iter"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"

	"github.com/hone/hone/internal/behavior/harness"
)

// Trust says how sure it is that a program could come by a value.
type Trust uint8

// The levels of trust, from most to least.
const (
	Genuine      Trust = iota
	Disconnected       // its I/O is left nil, so a nil dereference proves nothing
	Assumed            // it was built behind its package's back, so a panic proves nothing
	Invented           // it may break an invariant, so it proves nothing
)

// TrustOf returns the trust of a case's least trusted value.
func TrustOf(c harness.Case) Trust {
	var trust Trust
	for _, v := range values(c) {
		trust = max(trust, Trust(v.Trust))
	}
	return trust
}

// A site is a parameter or a field.
type site string

// values yields every value in a case, each before its parts.
func values(c harness.Case) iter.Seq2[site, *harness.Value] {
	return func(yield func(site, *harness.Value) bool) {
		var walk func(at site, v *harness.Value) bool
		walk = func(at site, v *harness.Value) bool {
			if v.Field != "" {
				at = site(v.Field)
			}
			if !yield(at, v) {
				return false
			}
			for i := range v.Elems {
				if !walk(at, &v.Elems[i]) {
					return false
				}
			}
			return true
		}
		for _, step := range c {
			for i := range step.Args {
				if !walk(site(strconv.Itoa(step.Func<<8+i)), &step.Args[i]) {
					return
				}
			}
		}
	}
}

func cloneValues(list []harness.Value) []harness.Value {
	list = slices.Clone(list)
	for i := range list {
		list[i].Elems = cloneValues(list[i].Elems)
	}
	return list
}

func clone(c harness.Case) harness.Case {
	c = slices.Clone(c)
	for i := range c {
		c[i].Args = cloneValues(c[i].Args)
	}
	return c
}

// Equal reports whether two cases are the same.
func Equal(a, b harness.Case) bool { return reflect.DeepEqual(a, b) }

// Digest returns a number that tells a case from others.
func Digest(c harness.Case) uint64 { return maphash.String(digestSeed, encoded(c)) }

var digestSeed = maphash.MakeSeed()

// A Generator makes cases, and learns from what becomes of them.
type Generator struct {
	catalog  *Catalog
	rand     *rand.Rand
	history  map[*Func]*history
	ceilings map[site]int64 // for integers that turned out to be sizes
}

// A history is what has been learned of one Func.
type history struct {
	dictionary         *dictionary
	corpus             []harness.Case    // cases for it as a target that found new paths
	accepted           [][]harness.Value // arguments with which it succeeded
	successes, defeats int
	banned             bool
}

const (
	maxAccepted = 64
	maxKeptSize = 12 << 10
	patience    = 60 // failures before a constructor that never worked is given up
)

// NewGenerator returns a generator whose cases depend on the seed, and on what it is told.
func NewGenerator(c *Catalog, seed uint64) *Generator {
	return &Generator{catalog: c, rand: rand.New(rand.NewPCG(seed, 1)), history: map[*Func]*history{}, ceilings: map[site]int64{}}
}

func (g *Generator) of(f *Func) *history {
	if g.history[f] == nil {
		g.history[f] = new(history)
	}
	return g.history[f]
}

func (g *Generator) dictionary(f *Func) *dictionary {
	h := g.of(f)
	if h.dictionary == nil {
		h.dictionary = newDictionary(g.catalog.pkg.Literals(f.Key))
	}
	return h.dictionary
}

// Case returns a case that calls target.
func (g *Generator) Case(target *Func) harness.Case {
	b := g.newBuilder(target)
	if corpus := g.of(target).corpus; len(corpus) > 0 && b.chance(50) {
		// Later finds lie deeper.
		b.mutate(clone(corpus[max(b.IntN(len(corpus)), b.IntN(len(corpus)))]))
	} else if target.isContainer() && b.chance(8) {
		b.workOut()
	} else {
		if b.chance(10) {
			b.setVariable()
		}
		b.call(target, nil)
		for more := b.chance(55); more && len(b.steps) < maxSteps; more = b.chance(70) {
			b.extend()
		}
	}
	return g.tame(b.steps)
}

// Call returns a case that ends with a call of target: if typical, on the kind of input that a working program has.
func (g *Generator) Call(target *Func, typical bool) harness.Case {
	b := g.newBuilder(target)
	b.typical, b.room = typical, 200
	b.call(target, nil)
	return g.tame(b.steps)
}

// Keep makes a case the starting point of others for the same target.
func (g *Generator) Keep(target *Func, c harness.Case) {
	size := 0
	for _, v := range values(c) {
		size += 16 + len(v.Text)
	}
	// Large cases are slow, so they are kept to a small part of the corpus.
	if len(c) <= maxSteps && size <= maxKeptSize && (size <= maxKeptSize/8 || len(g.of(target).corpus)%4 == 3) {
		g.of(target).corpus = append(g.of(target).corpus, c)
	}
}

// Learn notes how a step ended.
func (g *Generator) Learn(step harness.Step, status harness.Status) {
	if step.Func < 0 {
		return
	}
	f := g.catalog.Funcs[step.Func]
	h := g.of(f)
	// An error is all that some functions have to give.
	if status != harness.Returned && (status != harness.Failed || len(f.results) > 1) {
		h.defeats++
		return
	}
	h.successes++
	for _, v := range values(harness.Case{step}) {
		if v.Kind == harness.Ref {
			return
		}
	}
	if len(h.accepted) < maxAccepted {
		h.accepted = append(h.accepted, step.Args)
	} else {
		h.accepted[g.rand.IntN(maxAccepted)] = step.Args
	}
}

// Ban keeps a Func out of the cases to come.
func (g *Generator) Ban(f *Func) {
	g.of(f).banned = true
	for _, h := range g.history {
		h.corpus = slices.DeleteFunc(h.corpus, func(c harness.Case) bool {
			return slices.ContainsFunc(c, func(s harness.Step) bool { return s.Func == f.Index })
		})
	}
}

// BanFiles keeps open files out of the cases to come.
func (g *Generator) BanFiles() {
	if f := g.catalog.byName[file.expr]; f != nil {
		g.Ban(f)
	}
	g.catalog.usesFiles = false
}

// Banned reports whether f was banned.
func (g *Generator) Banned(f *Func) bool { return g.of(f).banned }

func (g *Generator) usable(funcs []*Func) []*Func {
	return slices.DeleteFunc(slices.Clone(funcs), func(f *Func) bool {
		h := g.of(f)
		return h.banned || h.successes == 0 && h.defeats > patience*(1+4*min(len(g.dictionary(f).tests), 1))
	})
}

// The ceilings to which integers are lowered, one after the other.
var ceilings = []int64{5000, 24}

// Restrain takes the large integers of a case that ran out of time or memory
// for sizes, and keeps them small from now on. It reports whether there were any.
func (g *Generator) Restrain(c harness.Case) bool {
	for _, ceiling := range ceilings {
		found := false
		for at, v := range values(c) {
			if g.catalog.exceeds(v, ceiling) {
				g.ceilings[at], found = ceiling, true
			}
		}
		if found {
			return true
		}
	}
	return false
}

func (c *Catalog) exceeds(v *harness.Value, ceiling int64) bool {
	switch n := int64(v.Bits); c.shapes[v.Shape].kind {
	case kindInt:
		return n > ceiling || n < -ceiling
	case kindUint:
		return v.Bits > uint64(ceiling)
	}
	return false
}

// HasHugeNumber reports whether a case holds an integer that would be costly as a size or a count.
func (c *Catalog) HasHugeNumber(cs harness.Case) bool {
	for _, v := range values(cs) {
		if c.exceeds(v, ceilings[0]) {
			return true
		}
	}
	return false
}

// Utmost returns a case whose huge 64-bit integers are as large as can be.
func (c *Catalog) Utmost(cs harness.Case) harness.Case {
	cs = clone(cs)
	for _, v := range values(cs) {
		if s := c.shapes[v.Shape]; c.exceeds(v, ceilings[0]) && s.truncate(math.MaxInt64) == math.MaxInt64 {
			v.Bits = math.MaxInt64
		}
	}
	return cs
}

func (g *Generator) tame(c harness.Case) harness.Case {
	if len(g.ceilings) == 0 {
		return c
	}
	for at, v := range values(c) {
		if ceiling := g.ceilings[at]; ceiling > 0 && g.catalog.exceeds(v, ceiling) {
			v.Bits %= uint64(min(ceiling, 300))
		}
	}
	return c
}

// Fragile reports whether a step makes a writer that fails. What happens after
// that, but for the error, depends on how the writes are buffered.
func (c *Catalog) Fragile(step harness.Step) bool { return c.hasRole(harness.Case{step}, failingSink) }

// Cancellation returns the Func with which a case makes a canceled context, or nil.
func (c *Catalog) Cancellation(cs harness.Case) *Func {
	if f := c.byName[canceled.expr]; f != nil && slices.ContainsFunc(cs, func(s harness.Step) bool { return s.Func == f.Index }) {
		return f
	}
	return nil
}

func (c *Catalog) hasRole(cs harness.Case, roles ...role) bool {
	return slices.ContainsFunc(cs, func(s harness.Step) bool {
		return s.Func >= 0 && c.Funcs[s.Func].recipe != nil && slices.Contains(roles, c.Funcs[s.Func].recipe.role)
	})
}

// consumes reports whether a case has a reader, a writer or a channel, which serves only once.
func (c *Catalog) consumes(cs harness.Case) bool {
	for _, v := range values(cs) {
		if c.shapes[v.Shape].kind == kindChan {
			return true
		}
	}
	return c.hasRole(cs, source, sink, failingSink)
}

// WithoutSpareCapacity returns a case whose slices are all full, and whether that changed it.
func WithoutSpareCapacity(c harness.Case) (harness.Case, bool) {
	c = clone(c)
	changed := false
	for _, v := range values(c) {
		if (v.Kind == harness.List || v.Kind == harness.Text) && v.Bits > 0 {
			v.Bits, changed = 0, true
		}
	}
	return c, changed
}

// Lenders returns the functions whose slices or maps a later step of a case is given.
func (c *Catalog) Lenders(steps harness.Case) []*Func {
	var lenders []*Func
	for _, v := range values(steps) {
		if v.Kind != harness.Ref || !c.shapes[v.Shape].clearable() {
			continue
		}
		if i := slices.IndexFunc(steps, func(s harness.Step) bool { return s.ID == v.Var.Step }); i >= 0 && steps[i].Func >= 0 && v.Var.Slot >= len(steps[i].Args) {
			lenders = append(lenders, c.Funcs[steps[i].Func])
		}
	}
	return lenders
}
