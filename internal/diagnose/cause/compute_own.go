package cause

import (
	"cmp"
	"fmt"
	"go/ast"
	"strings"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

const (
	// largeValue is the size from which a value leaves next to none of the registers in which a call passes its arguments.
	largeValue = 64
	manyCases  = 8

	commonestCaseFirst = "If one case is by far the commonest, test for it before the switch, or in the caller, which then need not make the call."
)

// isInBody reports whether a line is known to have a statement of its own, which a function's first and last have not.
func (d *Finder) isInBody(p part) bool {
	frame, ok := d.frameOf(cost.Hop{Line: p.line})
	if ok {
		_, ok = frame.Node()
	}
	return ok && (frame.Decl() == nil || frame.Line(frame.Decl().Pos()) != frame.At || frame.Line(frame.Decl().End()) == frame.At)
}

// describeOwnCode says where in a function its own time goes, and what repeats that.
func describeOwnCode(f *Finding) {
	const much = 0.2
	known := f.main.Innermost(func(fn *cost.Func) bool { return adviceForStandard(fn.FullName) != "" })
	advice, parts := "", map[string]float64{}
	for _, fn := range known.Heaviest() {
		own := adviceForStandard(fn.FullName)
		if parts[own] += known.Of(fn); parts[own] >= much && parts[own] > parts[advice] {
			advice = own
		}
	}
	if advice == slowDefer && f.placeAtDefer() {
		f.Summary += fmt.Sprintf(", %s of it in looking for what is deferred here, and running it", report.Percent(parts[advice]))
		f.Advice = advice
		return
	}
	if advice == "" && 1-f.main.Innermost(isWriteBarrier).Of(nil) >= much {
		advice = "Much of it is write barriers, which each store of a pointer takes while the collector runs. Allocate less, so that it runs less; if a pointer is often stored unchanged, skip the store."
	}
	describeFunction(f)
	if leaves := f.main.Innermost(func(*cost.Func) bool { return true }); leaves.Of(nil) < 0.6 && largestOf(leaves) != "" {
		f.Summary += "; that includes the runtime's work for it (of that, " + largestOf(leaves) + ")"
		f.Advice = cmp.Or(advice, f.Advice)
	}
}

func isWriteBarrier(fn *cost.Func) bool {
	return syntax.HasAnyPrefix(fn.FullName, "runtime.wbBuf", "runtime.gcWriteBarrier", "gcWriteBarrier", "runtime.bulkBarrier")
}

// placeAtDefer moves a finding to its function's first defer, whose cost is sampled where the function returns. It reports whether there is one.
func (f *Finding) placeAtDefer() bool {
	if frame, ok := f.finder.frameOf(cost.Hop{Line: f.at}); ok {
		for _, stmt := range syntax.Within[*ast.DeferStmt](frame.Cursor) {
			f.place(f.at, frame.Line(stmt.Pos()))
			return true
		}
	}
	return false
}

// describeFunction suits the words to the shape of a function's code.
func describeFunction(f *Finding) {
	stack := f.stack()
	if len(stack) == 0 {
		return
	}
	frame := stack[0]
	atEdges := f.partOf(func(p part) bool { return !f.finder.isInBody(p) })
	if copied, size := largestByValue(frame.Func); size >= largeValue && !f.main.IsInlined() && (atEdges >= 0.15 || callsItself(frame.Func)) {
		f.place(f.at, frame.Line(copied.Pos()))
		f.Summary += fmt.Sprintf(", which is given a copy of a whole %s, %d bytes, on every call", frame.TypeName(copied.Type()), size)
		f.Advice = "If the function does not change that copy, and its signature is yours to change, pass a pointer."
		return
	}
	if atomic := atomicAt(frame); atomic != nil && f.partOn(f.at) >= 0.5 {
		f.place(f.at, frame.Line(atomic.Pos()))
		f.Summary, f.Advice = "the time is in the atomic operation "+syntax.Text(atomic), atomicAdvice(source.CalledName(atomic))
		return
	}
	if copied := largeAssigned(frame); copied != nil && f.partOn(f.at) >= 0.3 {
		t := frame.Info.TypeOf(copied)
		f.Summary += fmt.Sprintf(", where this line copies a whole %s, %d bytes", frame.TypeName(t), frame.Sizeof(t))
		f.Advice = fmt.Sprintf("If %s is put together just before, here or by a caller, fill in the fields of its destination instead. If the copy is only read, take a pointer.", syntax.Text(copied))
		return
	}
	if loop := f.hotLoop(); loop.Valid() {
		describeLoop(f, frame, loop)
		return
	}
	if loops := loopsOf(frame); len(loops) > 0 {
		describeLoop(f, frame, loops[0])
		return
	}
	loop, depth := f.addLoop(stack)
	switch call, character := indirectCall(frame), characterParam(frame.Func); {
	case call != nil:
		f.Advice = f.indirectAdvice(frame, call, f.at)
	case len(stack) > 1 && stack[1].Callee.Package == "sort" && stack[1].Callee.Name != "Search" && frame.ID().Name == "Less":
		f.Summary += fmt.Sprintf(", which %s calls for each comparison, in %s", stack[1].Callee, stack[1].ID().Local())
		f.Advice = "If parts of what is sorted are in order already, sort only the rest, and merge. A sort that is written for this type can compare with no call."
	case callsItself(frame.Func):
		f.Summary += ", which calls itself"
		f.Advice = "Each call has a fixed cost. If many only reach a leaf, or a branch that cannot matter, settle those in the caller. If the same structure is walked again, flatten it once into a list of steps."
	case frame.Decl() != nil && largestSwitch(frame.Cursor) >= manyCases:
		f.Summary += fmt.Sprintf(", which chooses among %d cases", largestSwitch(frame.Cursor))
		f.Advice = commonestCaseFirst
	case character != nil && characterTests(frame.Func, frame.Cursor) > 2:
		f.Summary += ", which tests a character against several others"
		f.Advice = fmt.Sprintf("If its answer depends only on %s, put that for the first 256 characters in a [256] table, and look those up in the loop that reads the text.", character.Name())
	case clearedOn(frame) >= largeValue:
		f.Advice = fmt.Sprintf("This line clears %d bytes each time. If some paths do not use them, declare them only on those that do.", clearedOn(frame))
	case byteStores(frame.Func) >= manyCases:
		f.Summary += fmt.Sprintf(", which stores %d bytes one at a time", byteStores(frame.Func))
		f.Advice = "A store of a byte can make the compiler read its operands again. If the same ones are read for several, read each once, into a local. If the bytes are next to each other, gather eight in a uint64, and store that with encoding/binary."
	case len(stack) > 1 && isCalledIndirectly(stack[1]) && !hasBranch(frame.Func):
		f.Advice = fmt.Sprintf("It has no branch, so much of its cost is the call, in %s. %s", stack[1].ID().Local(), f.indirectAdvice(stack[1], indirectCall(stack[1]), f.main.HeaviestChain(f.at).Hops[1].Line))
	case depth > 0:
		f.Summary += fmt.Sprintf(", which is reached from %s in %s", stack[depth].NameLoop(loop), stack[depth].ID().Local())
		if hasBranch(frame.Func) && !f.main.IsInlined() {
			f.Advice = "If one case is by far the commonest, settle it in that loop, without the call."
		} else if f.main.IsInlined() && returnsSuccess(frame.Func) {
			f.Advice = "It is inlined already, so the call costs nothing. If that loop tests each result for failure, and may go on after one, combine those and test once, after it."
		}
	case assertsType(frame):
		f.Advice = "This line tests the dynamic type of a value. If the same value is tested again, here or further on, hand the concrete one on instead. If one type is by far the commonest, test for it first."
	case atEdges >= 0.2 && !f.main.IsInlined():
		f.Summary += fmt.Sprintf(", %s of it in entering and leaving it", report.Percent(atEdges))
		f.Advice = "If callers have many items at a time, let one call deal with them all. If the commonest case is simple, let the hot callers settle that without the call."
	}
}

func atomicAdvice(operation string) string {
	const shared = "It costs far more than a plain write, and more still if several cores share the word. "
	if strings.HasPrefix(operation, "Add") {
		return shared + "If it counts, or hands out numbers, let each goroutine add for many items at once, or give each a counter of its own."
	}
	return shared + "If the value is often unchanged, Load it first, and skip the write. If only the last of many writes matters, make only that one."
}

// partOf returns the part of a finding's cost that is on the matching lines.
func (f *Finding) partOf(match func(part) bool) (sum float64) {
	for _, p := range f.parts {
		if match(p) {
			sum += p.share
		}
	}
	return min(sum/f.Share, 1)
}

// partOn is [Finding.partOf] for one line.
func (f *Finding) partOn(l *cost.Line) float64 {
	return f.partOf(func(p part) bool { return p.line == l })
}
