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
	"github.com/hone/hone/internal/effects"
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
	switch callee := lead.charge().Callee; {
	case lead.Shared != "":
		name = lead.Shared
	case lead.Wait != cost.ForLock:
		name = "a channel"
	case callee != nil && callee.Package != "sync":
		name = "a lock inside " + callee.Short()
	}
	f.place(lead.line, lead.Line)
	_, f.Advice = lead.words()
	f.Summary, f.Related = "goroutines wait for "+name, nil
	f.Callers = f.finder.Callers(f.group.In(lead.in).CallersOf(f.at.Func))
	if !f.main.IsWait() {
		f.Summary = "the CPU time goes into taking and releasing " + name
	} else if rate, ok := f.main.Rate(f.main.Amount().Value); ok {
		f.Summary += fmt.Sprintf(": %.2g of them at any moment, on average", rate)
	}
	if f.Metric == report.CPU && len(holders)+len(waiters) == 0 && !f.main.ShowsContention() {
		f.Cause, f.Summary = report.Compute, f.Summary+", which is uncontended: the profiles show next to no waiting for it"
		if f.Rule == "" {
			f.Advice = "More locks or shards will not help. Use it once for a batch of items, or leave it out where only one goroutine has the data."
		}
	}
	for i, parts := range [][]part{holders, waiters} {
		for _, p := range parts[:min(len(parts), maxRelated/2)] {
			if p.share >= MinShare {
				f.relate(p, []string{"holds it", "waits for it"}[i])
			}
		}
	}
}

// lockAt names the lock or channel that a line uses.
func lockAt(l Line) (Explanation, bool) {
	if l.Pattern.Cause != report.Contention {
		return Explanation{}, false
	}
	if channel := channelAt(l.Frame); channel != nil {
		name := nameOf(l.Func, channel)
		return Explanation{
			Shared: "channel " + name, Subject: l.Pkg.PkgPath + " channel " + name,
			Advice: fmt.Sprintf("Each value on %s takes the channel's lock and may wake a goroutine: send items in batches. If senders wait for room, the receiver is the limit: make it faster, or run several.", name),
		}, true
	}
	if l.Callee.Package != "sync" {
		return Explanation{}, true
	}
	return lockAbove(l.Frame) // a deferred unlock is sampled where the function returns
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
		name, line := source.CalledName(call), f.Line(call.Pos())
		if (name == "Lock" || name == "RLock") && f.ReceiverOf(call) != nil && line <= f.At {
			lock := nameOf(f.Func, f.ReceiverOf(call))
			e, ok = Explanation{Shared: lock, Subject: f.Pkg.PkgPath + " " + lock, Line: line, Advice: lockAdvice(f.Func, c, lock)}, true
		}
	}
	return e, ok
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

// lockAdvice reads the statements between a Lock and its Unlock.
func lockAdvice(fn *syntax.Func, taken syntax.Cursor, name string) string {
	var held []ast.Node
	var counters []string
	for stmt, ok := taken.Parent().NextSibling(); ok && !isUnlock(stmt.Node()); stmt, ok = stmt.NextSibling() {
		for _, call := range syntax.Within[*ast.CallExpr](stmt) {
			if fn.CalleeOf(call) != nil && fn.PackageOf(call) != "sync" {
				return fmt.Sprintf("%s runs while %s is held. Do that work outside the lock: copy what it needs, unlock, and lock again only to store the result.", syntax.Text(call.Fun), name)
			}
		}
		if counter := counterIn(stmt.Node()); counter != nil && !syntax.Is[*ast.IndexExpr](counter) {
			counters = append(counters, syntax.Text(counter))
		} else if !syntax.Is[*ast.DeferStmt](stmt.Node()) {
			held = append(held, stmt.Node())
		}
	}
	rest := fn.Effects.Of(held...)
	switch {
	case rest.Unknown != "" || slices.ContainsFunc(rest.Writes, func(w effects.Write) bool { return !w.Private }):
		return fmt.Sprintf("Split what %s guards into shards with a lock each, or let each goroutine gather its updates and merge them under the lock now and then.", name)
	case len(counters) == 1:
		return fmt.Sprintf("The lock guards only the counter %s here: make that an atomic.Int64, if nothing must change together with it.", counters[0])
	case len(counters) > 1:
		return fmt.Sprintf("The lock guards only the counters %s here. Atomics will do if readers need not see them change together; if they must, keep a set for each shard and add them up on reading.", strings.Join(counters, " and "))
	}
	return fmt.Sprintf("This code only reads under %s: publish an unchanging copy through an atomic.Pointer, or use a sync.RWMutex if the reads are long.", name)
}

// counterIn returns the x of a statement such as x++ or x += n, or nil.
func counterIn(stmt ast.Node) ast.Expr {
	if step, ok := stmt.(*ast.IncDecStmt); ok {
		return step.X
	}
	if assign, ok := stmt.(*ast.AssignStmt); ok && (assign.Tok == token.ADD_ASSIGN || assign.Tok == token.SUB_ASSIGN) {
		return assign.Lhs[0]
	}
	return nil
}

func isUnlock(n ast.Node) bool {
	stmt, ok := n.(*ast.ExprStmt)
	if !ok {
		return false
	}
	call, ok := stmt.X.(*ast.CallExpr)
	return ok && strings.HasSuffix(source.CalledName(call), "Unlock")
}
