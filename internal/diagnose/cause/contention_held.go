package cause

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

// A section is the code that runs between a Lock and its Unlock.
type section struct {
	*syntax.Func
	statements []syntax.Cursor
	shared     bool // the lock is taken for reading
	closed     bool // it is released in the same block, or by a defer
}

func isLocking(call *ast.CallExpr, names ...string) bool {
	return slices.Contains(names, strings.ToLower(source.CalledName(call)))
}

// sectionAfter returns the section that a call of Lock opens.
func sectionAfter(fn *syntax.Func, taken syntax.Cursor) section {
	s := section{Func: fn, shared: isLocking(taken.Node().(*ast.CallExpr), "rlock")}
	for stmt, ok := taken.Parent().NextSibling(); ok; stmt, ok = stmt.NextSibling() {
		if !unlocks(stmt.Node()) {
			s.statements = append(s.statements, stmt)
		} else if s.closed = true; !syntax.Is[*ast.DeferStmt](stmt.Node()) {
			break
		}
	}
	return s
}

// unlocks reports whether a statement calls Unlock, or defers it.
func unlocks(stmt ast.Node) bool {
	var call *ast.CallExpr
	switch stmt := stmt.(type) {
	case *ast.ExprStmt:
		call, _ = stmt.X.(*ast.CallExpr)
	case *ast.DeferStmt:
		call = stmt.Call
	}
	return call != nil && isLocking(call, "unlock", "runlock")
}

func (s section) covers(line int) bool {
	return slices.ContainsFunc(s.statements, func(stmt syntax.Cursor) bool { return s.Covers(stmt.Node(), line) })
}

// advice says what the source alone shows. Which call is slow only a profile can say.
func (s section) advice(lock string, isChosen bool) string {
	var others []ast.Node
	var counters, calls []string
	for _, stmt := range s.statements {
		if counter := counterIn(stmt.Node()); counter != nil && !syntax.Is[*ast.IndexExpr](counter) {
			counters = append(counters, syntax.Text(counter))
		} else {
			others = append(others, stmt.Node())
		}
		for c, call := range syntax.Within[*ast.CallExpr](stmt) {
			usual := s.Info.Types[call.Fun].IsValue() && !isLocking(call, "unlock", "runlock") && !s.OnErrorPath(c)
			if usual && !slices.Contains(calls, syntax.Text(call.Fun)) {
				calls = append(calls, syntax.Text(call.Fun))
			}
		}
	}
	writes := s.MayWrite(others...)
	shard := fmt.Sprintf("If the data falls into independent parts, split what %s guards into shards with a lock each.", lock)
	if isChosen {
		shard = "The lock is looked up here. If it is a shard's, use more shards, and see that the keys spread evenly."
	}
	switch {
	case !s.closed:
		return fmt.Sprintf("%s is still held after this block. If it can be, release it sooner. %s", lock, shard)
	case s.shared && !writes:
		return fmt.Sprintf("Readers too write to %s, to count themselves. %s If writes are rare, publish an unchanging copy through an atomic.Pointer.", lock, shard)
	case len(calls) > 0 && (writes || len(counters) > 0 || s.Effects.Of(others...).Outside != ""):
		return fmt.Sprintf("It is held here across %s. If some of that needs no lock, move it out. %s", report.Some(calls), shard)
	case writes:
		return shard + " If updates may show late, let each goroutine gather its own, and merge them under the lock now and then."
	case len(counters) == 1:
		return fmt.Sprintf("Only the counter %s changes under the lock here: make that an atomic.Int64, if nothing must change together with it.", counters[0])
	case len(counters) > 1:
		return fmt.Sprintf("Only the counters %s change under the lock here. Atomics will do if readers need not see them change together; if they must, keep a set for each shard and add them up on reading.", strings.Join(counters, " and "))
	}
	return fmt.Sprintf("Here the code only reads under %s. If every write goes through your own methods, publish an unchanging copy through an atomic.Pointer. If the lock is taken again soon after, read everything under one Lock; if the reads are long, use a sync.RWMutex.", lock)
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

// adviseByWorkUnderLock names the work that has most of the time for which a lock is held, if the profiles show any.
func adviseByWorkUnderLock(f *Finding, users []part, lock string) {
	const much, least = 0.3, 0.02 // of the time under the lock; and of one core, or of all the time where that is not known
	sections := f.finder.sectionsAt(users)
	var best work
	for _, metric := range []report.Metric{report.CPU, report.Wall} {
		if b := f.main.Workload.Of(metric); b != nil {
			if w := f.finder.workUnder(sections, b); w.rate > max(best.rate, least) && w.part >= much {
				best = w
			}
		}
	}
	if best.Line == nil {
		return
	}
	name, whose := best.Line.Func.Short(), "its own lines have"
	if best.Callee != nil && !best.Callee.InRuntime() {
		name, whose = best.Callee.Short(), "has"
	}
	f.Advice = fmt.Sprintf("%s runs while %s is held, and %s %s of the time that was sampled under it. Make that cheaper or, if it changes nothing that the lock guards, do it outside, on a copy of what it needs.", name, lock, whose, report.Percent(best.part))
	at := f.finder.Location(best.Line, 0)
	at.Note = "runs while it is held"
	f.Related = append(f.Related, at)
}

// sectionsAt returns the sections that some lines open or close, by function.
func (d *Finder) sectionsAt(parts []part) map[*syntax.Func][]section {
	sections := map[*syntax.Func][]section{}
	for _, p := range parts {
		if frame, ok := d.frameOf(p.charge().Hop); ok && p.Line != 0 {
			frame.At = p.Line
			for c, call := range syntax.On[*ast.CallExpr](frame) {
				if isLocking(call, "lock", "rlock") {
					sections[frame.Func] = append(sections[frame.Func], sectionAfter(frame.Func, c))
				}
			}
		}
	}
	return sections
}

// A work is the line that spends most under a lock.
type work struct {
	cost.Hop
	part float64 // of all that is spent under the lock
	rate float64 // in seconds for each second
}

// workUnder finds the innermost call of a library, or function of the user's, with most of the time under some sections. Their own statements do not count.
func (d *Finder) workUnder(sections map[*syntax.Func][]section, b *cost.Breakdown) (best work) {
	holding := map[*cost.Line]bool{}
	holds := func(h cost.Hop) bool {
		if _, known := holding[h.Line]; !known {
			frame, _ := d.frameOf(h)
			holding[h.Line] = slices.ContainsFunc(sections[frame.Func], func(s section) bool { return s.covers(frame.At) })
		}
		return holding[h.Line]
	}
	spent, heaviest, total := map[*cost.Func]cost.Amount{}, map[*cost.Func]cost.Hop{}, 0.0
	var hops []cost.Hop
	for sample, amount := range b.Samples() {
		c := b.ChargeOf(sample)
		hops = b.Hops(sample, hops[:0])
		held := slices.IndexFunc(hops, holds)
		if held < 0 || c.Wait == cost.ForLock || c.Standing > cost.TestCode {
			continue
		}
		total += amount.Value
		// A library's callback, such as a sort's comparison, is part of that call.
		inner := hops[0]
		for _, h := range hops[:held+1] {
			if h.Callee != nil && !h.Callee.Own && !h.Callee.InRuntime() {
				inner = h
			}
		}
		fn := inner.Line.Func
		if inner.Callee != nil && !inner.Callee.InRuntime() {
			fn = inner.Callee
		} else if held == 0 {
			continue
		}
		sum := spent[fn]
		sum.Add(amount)
		spent[fn], heaviest[fn] = sum, cmp.Or(heaviest[fn], inner)
	}
	shares := cost.Shares{}
	for fn, amount := range spent {
		if !amount.IsChance() {
			shares[fn] = amount.Value
		}
	}
	if len(shares) == 0 {
		return best
	}
	fn := shares.Heaviest()[0]
	rate, known := b.Rate(shares[fn])
	if !known {
		rate = b.Share(shares[fn])
	}
	return work{heaviest[fn], shares[fn] / total, rate}
}
