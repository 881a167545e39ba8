package inputs

import (
	"go/constant"
	"math"
	"slices"

	"github.com/hone/hone/internal/behavior/harness"
)

// A Stream is the work of a benchmark: a set-up, and one pass through the inputs of its loop.
type Stream struct {
	Benchmark string // empty if there is none, and the calls come from tests or were generated
	Function  *Func  // the last of the laps' that the patch changes, or else affects
	Setup     harness.Case
	Laps      []harness.Case
	// Repeats says that the benchmark goes through the same laps again and
	// again, and that none is more common than another as in real traffic.
	Repeats bool

	catalog  *Catalog
	opening  int                // the laps of the first iteration
	folded   harness.Case       // the set-up, once each lap has its own
	subjects map[parameter]bool // what the laps work on, as against options
}

// A parameter is one of a Func's, or a field that is assigned.
type parameter struct {
	fn, slot int
	field    string
}

func parameterOf(step harness.Step, slot int) parameter {
	return parameter{step.Func, slot, step.Field}
}

const (
	maxLaps     = 256
	maxPassSize = 40000
)

// Stream returns the loop of a recorded benchmark, or nil. It may add to the catalog.
func (g *Generator) Stream(benchmark string, recording Recording) *Stream {
	l := newLineage(recording)
	laps := l.longestLoop()
	var objects []harness.Var
	for _, i := range slices.Concat(laps...) {
		objects = append(objects, references(l.Events[i])...)
	}
	if len(laps) == 0 {
		return nil
	}
	setup := g.replay(nil)
	first := laps[0][0]
	setup.events(l, union(l.before(first, objects, math.MaxInt), g.settings(l, first)))
	s := &Stream{Benchmark: benchmark, Setup: setup.steps, catalog: g.catalog}
	var texts []string
	for _, lap := range l.split(laps) {
		r := g.replay(setup)
		if r.events(l, lap); len(r.steps) == 0 {
			continue
		}
		if slices.Contains(laps[0], lap[0]) {
			s.opening++
		}
		steps := s.keepFiles(r.steps)
		s.Laps, texts = append(s.Laps, steps), append(texts, encoded(steps))
	}
	n := period(texts)
	s.Laps, s.Repeats = s.Laps[:n], 2*n <= len(texts) && !isSkewed(texts[:n])
	return s.complete()
}

func union(a, b []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// longestLoop returns the calls of each iteration. The first is left to the set-up, since it may
// bring objects that the others use; and the last runs on into what follows the loop.
func (l *lineage) longestLoop() (longest [][]int) {
	var laps [][]int
	for i, e := range slices.Concat(l.Events, []harness.Event{{Kind: harness.Began}}) {
		switch {
		case e.Kind == harness.Began || e.Kind == harness.Looping:
			if len(laps) > len(longest) {
				longest = laps
			}
			laps = nil
		case e.Kind == harness.Lapping:
			laps = append(laps, nil)
		case len(laps) > 0:
			laps[len(laps)-1] = append(laps[len(laps)-1], i)
		}
	}
	if len(longest) > 1 {
		longest = longest[:len(longest)-1]
	}
	if len(longest) > 2 {
		longest = longest[1:]
	}
	return slices.DeleteFunc(longest, func(lap []int) bool { return len(lap) == 0 })
}

// split makes a lap of each call, unless some depend on others in their iteration.
func (l *lineage) split(laps [][]int) [][]int {
	var calls [][]int
	for _, lap := range laps {
		for _, i := range lap {
			if slices.ContainsFunc(references(l.Events[i]), func(name harness.Var) bool { return l.index[name.Step] >= lap[0] }) {
				return laps
			}
			calls = append(calls, []int{i})
		}
	}
	return calls
}

// settings returns the distinct calls before end that can only have been made for their effect on the package.
func (g *Generator) settings(l *lineage, end int) (indexes []int) {
	seen := map[string]bool{}
	inLoop := true // what comes before the first test is the package's own initialization
	for i, e := range l.Events[:end] {
		inLoop = e.Kind == harness.Looping || inLoop && e.Kind != harness.Began
		if e.Kind != harness.Called || inLoop {
			continue
		}
		f := g.catalog.recorded(l.Keys[e.Site], e)
		if f == nil || f.method || slices.ContainsFunc(f.results, func(s *shape) bool { return !s.isError() }) {
			continue
		}
		if text := encoded(harness.Case{{Func: f.Index, Args: e.Args}}); !seen[text] {
			seen[text], indexes = true, append(indexes, i)
		}
	}
	return indexes
}

// keepFiles moves the files of a lap to the set-up.
func (s *Stream) keepFiles(lap harness.Case) (rest harness.Case) {
	for _, step := range lap {
		if step.Func == harness.Plant {
			s.Setup = append(s.Setup, step)
		} else {
			rest = append(rest, step)
		}
	}
	return rest
}

// period returns the length of the shortest start of a list that the rest only repeats.
func period[T comparable](list []T) int {
	if len(list) == 0 {
		return 0
	}
	// The failure function of Knuth, Morris and Pratt.
	border := make([]int, len(list))
	for i, k := 1, 0; i < len(list); i++ {
		for k > 0 && list[i] != list[k] {
			k = border[k-1]
		}
		if list[i] == list[k] {
			k++
		}
		border[i] = k
	}
	if n := len(list) - border[len(list)-1]; 2*n <= len(list) {
		return n
	}
	return len(list)
}

// isSkewed reports whether a good part of a list repeats what came before.
func isSkewed(list []string) bool {
	distinct := len(slices.Compact(slices.Sorted(slices.Values(list))))
	return 5*distinct < 4*len(list)
}

// Sample returns the stream whose one lap is the last call of a case, or nil if the patch cannot affect that.
func (c *Catalog) Sample(cs harness.Case) *Stream {
	s := &Stream{catalog: c}
	// What serves only once is made anew for each lap.
	first := len(cs) - 1
	for i, step := range slices.Backward(cs[:first]) {
		if f := c.Called(step); f != nil && f.recipe != nil && f.recipe.role != plain {
			first = i
		}
	}
	cs = clone(cs)
	for i := first; i < len(cs)-1; i++ {
		cs[i].Quiet = true
	}
	s.Setup, s.Laps = cs[:first:first], []harness.Case{cs[first:]}
	return s.complete()
}

// Reaches reports whether a call of the laps depends on a function.
func (s *Stream) Reaches(key string) bool { return s.reaches(slices.Concat(s.Laps...), key) }

// Times reports whether one that is timed does.
func (s *Stream) Times(key string) bool {
	return s.reaches(slices.DeleteFunc(slices.Concat(s.Laps...), func(step harness.Step) bool { return step.Quiet }), key)
}

// SetupReaches reports whether a call of the set-up does.
func (s *Stream) SetupReaches(key string) bool {
	return s.reaches(slices.Concat(s.Setup, s.folded), key)
}

// SetupAsLap returns the stream whose one lap is the set-up, as far as its last call of a function that matters, or nil.
func (s *Stream) SetupAsLap(matters func(key string) bool) *Stream {
	setup := slices.Concat(s.Setup, s.folded)
	for i, step := range slices.Backward(setup) {
		if f := s.catalog.Called(step); f != nil && f.Key != "" && !step.Quiet && matters(f.Key) {
			out := &Stream{Benchmark: s.Benchmark, Function: f, catalog: s.catalog}
			out.Laps = []harness.Case{out.keepFiles(clone(setup[:i+1]))}
			out.findSubjects()
			return out
		}
	}
	return nil
}

func (s *Stream) reaches(c harness.Case, key string) bool {
	return slices.ContainsFunc(c, func(step harness.Step) bool {
		f := s.catalog.Called(step)
		return f != nil && f.Key != "" && s.catalog.pkg.Reaches(f.Key, key)
	})
}

// Integers returns the constants in the code that a stream and its set-up depend on.
func (s *Stream) Integers() (integers []int64) {
	seen := map[*Func]bool{}
	for _, step := range slices.Concat(s.Setup, slices.Concat(s.Laps...)) {
		if f := s.catalog.Called(step); f != nil && f.Key != "" && !seen[f] {
			seen[f] = true
			for _, value := range s.catalog.pkg.Literals(f.Key).Code {
				if n, ok := constant.Int64Val(constant.ToInt(value)); ok {
					integers = append(integers, n)
				}
			}
		}
	}
	return integers
}

// complete bounds a stream and finds its subjects. It returns nil if the patch cannot affect it.
func (s *Stream) complete() *Stream {
	total := 0
	for i, lap := range s.Laps {
		if total += size(lap); i == maxLaps || i > 0 && total > maxPassSize {
			s.Laps = s.Laps[:i]
			break
		}
	}
	for _, bears := range []func(string) bool{s.catalog.pkg.Affected, s.catalog.pkg.Changed} {
		for _, step := range slices.Concat(s.Laps...) {
			if f := s.catalog.Called(step); f != nil && !step.Quiet && bears(f.Key) {
				s.Function = f
			}
		}
	}
	if s.Function == nil {
		return nil
	}
	s.findSubjects()
	if len(s.subjects) == 0 && len(s.Laps) == 1 && size(s.Setup) < maxPassSize {
		s.foldSetup()
	}
	return s
}

// foldSetup gives each lap objects of its own, since they are all that it works on.
func (s *Stream) foldSetup() {
	setup := s.Setup
	s.Setup = nil
	own := s.keepFiles(setup)
	// A call like the lap's own only warms the objects up.
	for n := len(own) - 1; n > 0 && own[n].Func == s.Laps[0][len(s.Laps[0])-1].Func && !refersTo(s.Laps[0], own[n].ID); n-- {
		own = own[:n]
	}
	s.folded = slices.Clone(own)
	for i := range own {
		own[i].Quiet = true
	}
	s.Laps = []harness.Case{slices.Concat(own, s.Laps[0])}
	s.findSubjects()
}

func refersTo(c harness.Case, step int) bool {
	for _, v := range values(c) {
		if v.Kind == harness.Ref && v.Var.Step == step {
			return true
		}
	}
	return false
}

// findSubjects takes the arguments that vary from call to call or, if none does, the
// largest. The others may be options, which a patch is right to expect again.
func (s *Stream) findSubjects() {
	first, weights := map[parameter]string{}, map[parameter]int{}
	s.subjects = map[parameter]bool{}
	heaviest := 0
	for _, step := range slices.Concat(s.Laps...) {
		for slot, arg := range step.Args {
			at, weight := parameterOf(step, slot), s.catalog.weight(&arg)
			if weight == 0 {
				continue
			}
			text := encoded(harness.Case{{Args: step.Args[slot : slot+1]}})
			if was, ok := first[at]; !ok {
				first[at], weights[at], heaviest = text, weight, max(heaviest, weight)
			} else if was != text {
				s.subjects[at] = true
			}
		}
	}
	if len(s.subjects) > 0 {
		return
	}
	for at, weight := range weights {
		// A context has in its fields what its router took from the request.
		if 2*weight >= heaviest || at.fn == harness.Assign {
			s.subjects[at] = true
		}
	}
}

// OnList returns one iteration of a stream that repeats and varies only numbers beside a long list, with that list
// as the subject. It returns nil for any other stream. A long text is no such case, since it may be a template.
func (s *Stream) OnList() *Stream {
	const long = 64 // items
	out := *s
	out.Laps, out.subjects = s.Laps[:min(s.opening, len(s.Laps))], map[parameter]bool{}
	for _, step := range slices.Concat(out.Laps...) {
		for slot, arg := range step.Args {
			switch at := parameterOf(step, slot); {
			case s.subjects[at] && arg.Kind != harness.Number:
				return nil
			case !s.subjects[at] && arg.Kind == harness.List && len(arg.Elems) >= long:
				out.subjects[at] = true
			}
		}
	}
	if !s.Repeats || len(out.subjects) == 0 {
		return nil
	}
	return &out
}

// weight counts the characters and numbers of a value that can be varied.
func (c *Catalog) weight(v *harness.Value) int {
	if c.isFree(v) {
		return max(len(v.Text), 1)
	}
	total := 0
	for i := 0; i < len(v.Elems) && v.Kind < harness.Pick; i++ {
		total += c.weight(&v.Elems[i])
	}
	return total
}

// size counts the values of a case. Sixteen bytes of text count as one.
func size(c harness.Case) (n int) {
	for _, v := range values(c) {
		n += 1 + len(v.Text)/16
	}
	return n
}

// Size is about the number of values in the laps.
func (s *Stream) Size() int { return len(s.Laps) + size(slices.Concat(s.Laps...)) }

// Consumes reports whether a lap has a reader, a writer or a channel, which serves only once.
func (s *Stream) Consumes() bool { return s.catalog.consumes(slices.Concat(s.Laps...)) }

// Pauses reports whether a lap has a call that the benchmark does not time.
func (s *Stream) Pauses() bool {
	return slices.ContainsFunc(slices.Concat(s.Laps...), func(step harness.Step) bool { return step.Paused })
}

// Call returns the last call of the first lap, as Go.
func (s *Stream) Call() string {
	return s.catalog.Quote(slices.Concat(s.Setup, s.Laps[0]))
}
