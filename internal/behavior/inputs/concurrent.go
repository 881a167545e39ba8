package inputs

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/behavior/harness"
)

// maxPartners bounds the other functions that are called at the same time as a target.
const maxPartners = 6

// A Pair is a case with two calls that may run at the same time: its step First, and its last.
type Pair struct {
	Case  harness.Case
	First int
}

// A ConcurrentTest makes the calls of each pair from two goroutines.
type ConcurrentTest struct {
	Name  string
	Pairs []Pair
}

// Partners returns what may share state with a target: itself, the functions that use
// the same variables and, if its receiver is made to be shared, that type's other methods.
func (c *Catalog) Partners(target *Func) []*Func {
	partners := []*Func{target}
	others := c.companions
	if c.sharesReceiver(target) {
		others = slices.Concat(target.params[0].target().methods, others)
	}
	for _, f := range others {
		if len(partners) <= maxPartners && !slices.Contains(partners, f) && c.pkg.Exported(f.Key) && !f.isVariable() {
			partners = append(partners, f)
		}
	}
	return partners
}

var (
	promisesSafe = regexp.MustCompile(`(?i)safe for (concurrent|use by (multiple|several|many))|(goroutine|thread|concurrency).safe|` +
		`(used|called|shared) (concurrently|(by|from|between|among) (multiple|several|many|any number of) goroutines)`)
	deniesSafe = regexp.MustCompile(`(?i)(not|n't|never) (be )?(\w+.)?(safe|used|called|shared)`)
)

// sharesReceiver reports whether f is a method of a struct that has a lock or an atomic value on either
// side, that serves HTTP, or whose documentation lets it be shared. Any other is free to gain a scratch buffer.
func (c *Catalog) sharesReceiver(f *Func) bool {
	if !f.method || f.params[0].target().named == nil {
		return false
	}
	named := f.params[0].target().named
	old, doc := c.counterpart(named), ""
	if old != nil && namedOf(old) != nil {
		doc = comment(c.pkg.Old, namedOf(old).Obj())
	}
	serves := slices.ContainsFunc(slices.Collect(named.Methods()), func(m *types.Func) bool { return m.Name() == "ServeHTTP" })
	return !deniesSafe.MatchString(doc) && (serves || promisesSafe.MatchString(doc) || c.synchronizes(named, 0) || c.synchronizes(old, 0))
}

// synchronizes reports whether t has a lock or an atomic value, in itself or in its shards.
func (c *Catalog) synchronizes(t types.Type, depth int) bool {
	const deepest = 4
	if t == nil || depth > deepest {
		return false
	}
	if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		return c.synchronizes(container.Elem(), depth+1)
	}
	named := namedOf(t)
	isForeign := named != nil && (named.Obj().Pkg() == nil || named.Obj().Pkg().Path() != c.pkg.New.PkgPath)
	return isSynchronization(t) || !isForeign && slices.ContainsFunc(fieldsOf(t), func(f *types.Var) bool { return c.synchronizes(f.Type(), depth+1) })
}

// Pair returns calls of a target and of one of its partners. They share no memory, but for a receiver.
// If alike, they have equal arguments, since calls with different keys may never touch the same entry.
func (g *Generator) Pair(target, partner *Func, alike bool) Pair {
	b := g.newBuilder(target)
	b.typical, b.room = true, 200
	b.call(target, nil)
	var receiver *harness.Value
	if g.catalog.sharesReceiver(target) && partner.method && partner.params[0].target() == target.params[0].target() && b.steps[len(b.steps)-1].Args[0].Kind != harness.Zero {
		receiver = new(b.lastArgument(0))
		receiver.Shape = partner.params[0].id
	}
	first := b.steps
	b.steps, b.vars = nil, nil
	b.call(partner, receiver)
	if alike {
		copyArguments(b.steps[len(b.steps)-1].Args, first[len(first)-1].Args)
	}
	return Pair{g.tame(slices.Concat(first, b.steps)), len(first) - 1}
}

// copyArguments copies each argument over the next of its type. Those that refer to other values stay as they are.
func copyArguments(to, from []harness.Value) {
	isOwn := func(v harness.Value) bool { return references(harness.Event{Args: []harness.Value{v}}) == nil }
	for _, v := range cloneValues(from) {
		if i := slices.IndexFunc(to, func(other harness.Value) bool { return other.Shape == v.Shape && isOwn(other) }); i >= 0 && isOwn(v) {
			to[i], to = v, to[i+1:]
		}
	}
}

// ConcurrentTestName returns the name of the test that calls two functions at once.
func (c *Catalog) ConcurrentTestName(target, partner *Func) string {
	return c.freeName("TestConcurrent" + testName(target.Key) + "And" + testName(partner.Key))
}

// ConcurrentFile returns a test file for the race detector.
func (c *Catalog) ConcurrentFile(tests []ConcurrentTest) []byte {
	f := c.newFile()
	together := c.freeName("callTogether")
	var body strings.Builder
	for _, test := range tests {
		fmt.Fprintf(&body, "func %s(t *«testing».T) {\n", test.Name)
		for _, pair := range test.Pairs {
			fmt.Fprintf(&body, "%s(func() []func() {\n%s\n})\n", together, f.pair(pair))
		}
		body.WriteString("}\n\n")
	}
	fmt.Fprintf(&body, `// %s starts some calls at once. It does so several times, as one order of theirs can hide a race.
func %[1]s(setUp func() []func()) {
for round := 0; round < 8; round++ {
var done «sync».WaitGroup
start, calls := make(chan struct{}), setUp()
for i := range calls {
done.Add(1)
go func(call func()) {
defer done.Done()
defer func() { _ = recover() }()
<-start
call()
}(calls[(i+round)%%len(calls)])
}
close(start)
done.Wait()
}
}
`, together)
	return f.finish(body.String())
}

// pair writes the body of a function that sets a pair up, and returns its two calls.
func (f *goFile) pair(pair Pair) string {
	p := f.newProgram()
	p.begin(pair.Case)
	var calls []string
	for i, step := range pair.Case {
		if i != pair.First && i != len(pair.Case)-1 {
			p.step(step)
			continue
		}
		fn := f.c.Funcs[step.Func]
		call, name := p.callExpr(fn, p.arguments(step, fn)), p.fresh("call")
		p.emit("%s := func() {", name)
		p.bind(step, call, !fn.isVariable())
		p.emit("}")
		calls = append(calls, name)
	}
	p.emit("return []func(){%s}", strings.Join(calls, ", "))
	return strings.Join(p.lines, "\n")
}
