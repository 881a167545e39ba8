package cause

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

var contention = &Cause{
	Name: report.Contention,
	Patterns: []*cost.Pattern{
		{Depth: 7, Names: "sync.(*Mutex).* sync.(*RWMutex).* internal/sync.(*Mutex).*", Wait: cost.ForLock, Refine: unlessUncontended,
			Summary: "goroutines wait for a lock", Advice: "Hold the lock for less time, split what it guards into shards, or use an atomic if it guards one word."},
		{Names: "runtime.chansend*", Wait: cost.ForRoom,
			Summary: "senders wait for a channel", Advice: "Send items in batches. If senders wait for room, the receiver is the limit: make it faster, or run several."},
		{Names: "runtime.chanrecv* runtime.selectgo runtime.selectnb*", Wait: cost.ForValue,
			Summary: "goroutines hand values over a channel one at a time", Advice: "Send items in batches, or give the channel a buffer, so that each wake-up carries more work."},
	},
	Explain:  lockAt,
	Describe: describeContention,
}

// unlessUncontended leaves a library's lock, if nobody waits for it, as part of that call's work.
func unlessUncontended(c cost.Charge, kind profile.Kind) *cost.Pattern {
	running := (kind == profile.CPU || kind == profile.Wall) && c.Class != profile.ClassLock && !c.Marks.Has(cost.Parked)
	if running && c.Callee.Pattern != c.Pattern {
		return nil
	}
	return c.Pattern
}

// describeContention words a finding about one lock or channel. A mutex profile
// shows who held it and a block profile who waited. The finding is put where it is held, as that is where the fix is.
func describeContention(f *Finding) {
	w := f.main.Workload
	holders, waiters := f.group.partsIn(w.Of(report.Mutex)), f.group.partsIn(w.Of(report.Block))
	if len(waiters) == 0 {
		waiters = f.group.partsIn(w.Of(report.Wall))
	}
	lead := slices.Concat(holders, waiters, f.parts)[0]
	name := "a lock"
	_, f.Advice = lead.words()
	switch callee := lead.charge().Callee; {
	case lead.Shared != "":
		name = lead.Shared
	case lead.Wait != cost.ForLock:
		name = "a channel"
	case callee != nil && callee.Package != "sync" && !callee.Own:
		name = "a lock inside " + callee.Short()
		f.Advice = "The lock is the library's own. Call it less often, or give each goroutine its own object to call it on."
	}
	f.place(lead.line, lead.Line)
	f.Summary, f.Related = "goroutines wait for "+name, nil
	f.Callers = f.finder.Callers(f.group.In(lead.in).CallersOf(f.at.Func))
	if !f.main.IsWait() && lead.Wait != cost.ForLock {
		f.Summary = "the CPU time goes into passing values over " + name
	} else if !f.main.IsWait() {
		f.Summary = "the CPU time goes into taking and releasing " + name
	} else if rate, ok := f.main.Rate(f.main.Amount().Value); ok {
		f.Summary += fmt.Sprintf(": %s of them at any moment, on average", report.Digits(rate))
	}
	adviseByWorkUnderLock(f, slices.Concat(holders, waiters, f.parts), name)
	if f.Metric == report.CPU && len(holders)+len(waiters) == 0 && !f.main.ShowsContention() {
		describeUncontended(f, lead)
	}
	if lead.Wait != cost.ForLock {
		holders = nil // nobody holds a channel
	}
	for i, parts := range [][]part{holders, waiters} {
		for _, p := range parts[:min(len(parts), maxRelated/2)] {
			if p.share >= MinShare {
				f.relate(p, []string{"holds it", "waits for it"}[i])
			}
		}
	}
}

// describeUncontended rewords a finding about a lock or channel for which nobody waits.
func describeUncontended(f *Finding, lead part) {
	const fewer = "If callers have several items at a time, take it once for them all. If only one goroutine has the data, use a form with no lock."
	state, advice := "is uncontended: the profiles show next to no waiting for it", fewer
	if callee := lead.charge().Callee; lead.Wait != cost.ForLock {
		advice = "A channel takes a lock for each value. If one goroutine both sends and receives, keep the values in a slice. Otherwise send batches."
	} else if callee != nil && callee.IsReadLocker() {
		state = "next to nobody waits for"
		advice = "Readers count themselves in one word. If several cores read at once, they fight over that, which no profile of waits shows. Then if they read different parts, split the data into shards with a lock each; if writes are rare, publish an unchanging copy through an atomic.Pointer. " + fewer
	}
	if f.Cause, f.Summary = report.Compute, f.Summary+", which "+state; f.Rule == "" {
		f.Advice = advice
	}
}

// lockAt names the lock or channel that a line uses.
func lockAt(l Line) (Explanation, bool) {
	if l.Pattern.Cause != report.Contention {
		return Explanation{}, false
	}
	if channel := channelAt(l.Frame); channel != nil && l.Pattern.Wait != cost.ForLock {
		name := nameOf(l.Func, channel)
		e := Explanation{
			Shared: "channel " + name, Subject: l.Pkg.PkgPath + " channel " + name,
			Advice: fmt.Sprintf("Each value on %s takes the channel's lock and may wake a goroutine: send items in batches. If senders wait for room, the receiver is the limit: make it faster, or run several.", name),
		}
		if isUnbuffered(l.Func, channel) {
			e.Advice = fmt.Sprintf("%s has no buffer, so each value makes one side wait for the other. Give it a buffer or send batches; if they only take turns, let the receiver call the sender's code, with no channel.", name)
		}
		return e, true
	}
	if l.Pattern.Wait != cost.ForLock {
		return Explanation{}, true
	}
	direct := slices.Contains([]string{"", "runtime", "sync"}, l.Callee.Package) || strings.HasSuffix(strings.ToLower(l.Callee.Name), "lock")
	if !direct {
		return Explanation{}, true // the lock is a library's own
	}
	return lockAbove(l.Frame) // a deferred unlock is sampled where the function returns
}

// isUnbuffered reports whether a channel is only ever made with no capacity.
func isUnbuffered(fn *syntax.Func, channel ast.Expr) bool {
	values := fn.AssignedTo(channel)
	return len(values) > 0 && !slices.ContainsFunc(values, func(value ast.Expr) bool {
		made := fn.Builtin(value, "make")
		return made == nil || len(made.Args) > 1
	})
}

func channelAt(f syntax.Frame) ast.Expr {
	for _, c := range f.On(f.At) {
		switch n := c.Node().(type) {
		case *ast.SendStmt:
			return n.Chan
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return n.X
			}
		case *ast.RangeStmt:
			if syntax.Is[*types.Chan](f.TypeOf(n.X)) {
				return n.X
			}
		}
	}
	return nil
}

// lockAbove names the last lock that a frame's function takes on its line or before.
func lockAbove(f syntax.Frame) (e Explanation, ok bool) {
	for c, call := range syntax.Within[*ast.CallExpr](f.Cursor) {
		if line := f.Line(call.Pos()); isLocking(call, "lock", "rlock") && f.ReceiverOf(call) != nil && line <= f.At {
			lock := nameOf(f.Func, f.ReceiverOf(call))
			if method := f.Info.Selections[ast.Unparen(call.Fun).(*ast.SelectorExpr)]; len(method.Index()) > 1 { // of an embedded field
				lock += "." + source.FuncIDOf(method.Obj().(*types.Func)).Receiver
			}
			e, ok = Explanation{Shared: lock, Subject: f.Pkg.PkgPath + " " + lock, Line: line, Advice: sectionAfter(f.Func, c).advice(lock, isChosen(f.Func, f.ReceiverOf(call)))}, true
		}
	}
	return e, ok
}

// isChosen reports whether a lock belongs to something that its function has looked up, as a shard is.
func isChosen(fn *syntax.Func, lock ast.Expr) bool {
	for n := range ast.Preorder(lock) {
		if syntax.Is[*ast.IndexExpr](n) || syntax.Is[*ast.Ident](n) && syntax.IsLocal(syntax.Path{Root: fn.VarOf(n)}) && isLookUp(fn.OnlyValue(fn.VarOf(n))) {
			return true
		}
	}
	return false
}

func isLookUp(value ast.Node) bool {
	if address, ok := value.(*ast.UnaryExpr); ok {
		value = address.X
	}
	call, isCall := value.(*ast.CallExpr)
	return syntax.Is[*ast.IndexExpr](value) || isCall && len(call.Args) > 0
}

// nameOf names a field or a receiver by its type, and anything else as it is written.
func nameOf(fn *syntax.Func, e ast.Expr) string {
	owner, field := e, ""
	if sel, ok := e.(*ast.SelectorExpr); ok {
		owner, field = sel.X, "."+sel.Sel.Name
	}
	t, isNamed := types.Unalias(syntax.Deref(fn.Info.TypeOf(owner))).(*types.Named)
	if !isNamed || field == "" && !syntax.Is[*types.Struct](t.Underlying()) || t.Obj().Pkg().Path() == "sync" && field == "" {
		return syntax.Text(e)
	}
	return t.Obj().Name() + field
}
