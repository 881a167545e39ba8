package cause

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
)

// loopsOf returns the loops that repeat a frame's line, innermost first.
func loopsOf(f syntax.Frame) []syntax.Cursor {
	at, ok := f.Node()
	if !ok {
		return nil
	}
	if syntax.IsLoop(at.Node()) {
		return slices.Insert(loopsRepeating(at), 0, at)
	}
	return loopsRepeating(at)
}

// loopsRepeating leaves out the loops that end when they reach the code at c.
func loopsRepeating(c syntax.Cursor) []syntax.Cursor {
	return slices.DeleteFunc(syntax.LoopsAround(c), func(loop syntax.Cursor) bool { return !syntax.Repeats(loop, c) })
}

func (d *Finder) loopsAt(p part) []syntax.Cursor {
	if frame, ok := d.frameOf(cost.Hop{Line: p.line}); ok {
		return loopsOf(frame)
	}
	return nil
}

// hotLoop returns the innermost loop that has half of a function's own time, or else the heaviest, if that has much. It may be invalid.
func (f *Finding) hotLoop() (hot syntax.Cursor) {
	const half, much = 0.5, 0.3
	var loops []syntax.Cursor
	parts := map[syntax.Cursor]float64{}
	for _, p := range f.parts {
		for _, loop := range f.finder.loopsAt(p) {
			if parts[loop] == 0 {
				loops = append(loops, loop)
			}
			parts[loop] += p.share / f.Share
		}
	}
	for _, loop := range loops {
		narrows := hot.Valid() && hot.Contains(loop) && parts[loop] >= half
		outweighs := parts[loop] >= much && parts[loop] > parts[hot] && parts[hot] < half
		if narrows || outweighs {
			hot = loop
		}
	}
	return hot
}

// describeLoop words the time that a function spends in one of its own loops.
func describeLoop(f *Finding, frame syntax.Frame, loop syntax.Cursor) {
	inLoop := func(p part) bool { return frame.Covers(loop.Node(), f.finder.Locate(p.line).Line) }
	f.Summary += fmt.Sprintf(", %s of it in %s", report.Percent(f.partOf(inLoop)), frame.NameLoop(loop))
	if frame.Line(loop.Node().Pos()) != frame.At {
		f.Related = append(f.locations([]syntax.Note{frame.Notef(loop.Node(), "the loop that repeats it")}), f.Related...)
	}
	at, _ := frame.Node()
	tests, outer, call := characterTests(frame.Func, loop), syntax.LoopsAround(loop), indirectCall(frame)
	first, second := comparedInStep(frame.Func, loop)
	if readsPieces(frame.Func, loop) {
		tests = 0
	}
	switch over := frame.TypeOf(frame.CollectionOf(loop)); {
	case largestSwitch(loop) >= manyCases:
		describeSwitch(f, loop, tests > 0)
	case halves(frame.Func, loop):
		f.Summary += ", which is a binary search"
		f.Advice = "If most keys fall in a small range, as ASCII does among characters, look those up in an array before the search. If a key is often near the last one, try the last place first. If the items are large and many, search a slice of their keys alone, which misses the cache less."
	case first != nil:
		f.Summary += fmt.Sprintf(", which compares %s with %s one item at a time", syntax.Text(first), syntax.Text(second))
		f.Advice = "If long runs are equal, compare a block of 64 items in each turn, for as long as both have that many left: as texts if they are bytes, or else through pointers to arrays, to which slices convert from Go 1.17. Then go item by item through the rest."
	case tests > 2:
		f.Summary += ", which tests one character at a time"
		f.Advice = "Where the tests depend only on the character, put their outcomes in one [256] table, so that a look-up replaces them. If ordinary bytes come in runs, deal with each run in one piece."
	case tests > 0 && onlySearches(frame.Func, loop) && countsDown(loop):
		f.Summary += ", which searches backwards for one character"
	case tests > 0 && onlySearches(frame.Func, loop):
		f.Summary += ", which searches for one character"
		f.Advice = "If the text is long, IndexByte is many times faster than a loop. If an earlier pass read the same text, keep the place from that."
	case tests > 0 && onlyScans(frame.Func, loop):
		f.Summary += ", which only scans for a character"
		f.Advice = "If the runs that it passes over are long, IndexByte finds each character many times faster. For short ones, the loop is as fast."
	case tests > 0:
		f.Summary += ", which takes one character at a time"
		f.Advice = "If few characters matter, skip to the next of them with IndexByte or a tight inner loop, and deal with the run before it in one piece."
	case onlySearches(frame.Func, loop) && isFixedText(frame.Func, frame.CollectionOf(loop)):
		f.Summary += ", which searches a constant set of characters"
		f.Advice = "Mark them in a table once, so that one look-up replaces the loop. A rune must first be tested against the table's length."
	case soughtRune(frame.Func, loop) != nil:
		f.Summary += ", which searches for one character"
		f.Advice = fmt.Sprintf("If the text is long, and %s is not utf8.RuneError, strings.IndexRune finds it many times faster.", syntax.Text(soughtRune(frame.Func, loop)))
	case triesEach(frame.Func, loop, at):
		f.Advice = tryFewer
	case call != nil:
		f.Advice = f.indirectAdvice(frame, call, f.at)
	case onlySearches(frame.Func, loop):
		f.Summary += ", which only searches"
		f.Advice = "If a cheaper test, such as one of the first element, can rule out most places, make it first. If the same items are searched again, index them once."
	case syntax.Is[*ast.RangeStmt](loop.Node()) && syntax.Is[*types.Basic](over) && syntax.IsText(over):
		f.Summary += ", which decodes one character at a time"
		f.Advice = "If the text is mostly ASCII, index its bytes instead, and decode only from one that is utf8.RuneSelf or more."
	case takesBits(frame.Func, loop):
		f.Summary += ", which takes one bit at a time"
		f.Advice = "If each turn does the same to its bit, shift and mask all that fall in one byte or word at once. To find or count the bits that are set, use package math/bits."
	case divisionAt(frame) != nil:
		division := divisionAt(frame)
		f.Advice = fmt.Sprintf("Line %d divides by %s, which is slow when that is not a constant. If it is a power of two, shift or mask. If it mostly has one value, give that a loop of its own, with a constant.", frame.Line(division.Pos()), syntax.Text(division.Y))
	case floatDivisorIn(frame.Func, loop) != nil:
		f.Advice = fmt.Sprintf("It divides by %s, which is slower than to multiply. If the same divisor comes again, keep its reciprocal, and multiply by that; the last bits may differ.", syntax.Text(floatDivisorIn(frame.Func, loop)))
	case floatSumIn(frame.Func, loop) != nil:
		f.Advice = fmt.Sprintf("Each addition to %s waits for the one before. If the last bits may differ, keep four sums, each of every fourth item, and add those at the end.", syntax.Text(floatSumIn(frame.Func, loop)))
	case arraySumIn(frame.Func, loop) != nil:
		f.Advice = fmt.Sprintf("It adds to the items of %s, and the compiler keeps an array in memory. Give each item a variable of its own, which can stay in a register.", syntax.Text(arraySumIn(frame.Func, loop)))
	case len(outer) > 0 && carriesDigits(frame.Func, loop):
		f.Summary += ", which carries from one digit to the next, inside " + frame.NameLoop(outer[0])
		f.Advice = "The turns of the loops multiply. If the words have room, hold more digits in each, and take several of the input's in each pass."
	case len(outer) > 0 && !walksOwnPart(frame.Func, loop, outer[0]):
		f.Summary, f.Advice = f.Summary+", inside "+frame.NameLoop(outer[0]), nestedAdvice(frame, loop)
	case slices.Index(loopsOf(frame), loop) > 0 && !walksOwnPart(frame.Func, loopsOf(frame)[0], loop):
		f.Summary, f.Advice = f.Summary+" and the loops inside it", nestedAdvice(frame, loop)
	case fieldSteppedIn(frame.Func, loop) != nil:
		f.Advice = fmt.Sprintf("%s is stored to memory as it changes. Keep it in a local during the loop, and store it once afterwards.", syntax.Text(fieldSteppedIn(frame.Func, loop)))
	case isShortArray(over), hasFewTurns(frame.Func, loop):
		f.Advice = "It takes at most a few turns, which are known: write them out, so that the indexes are constants."
	}
}

// describeSwitch words a loop around a large switch.
func describeSwitch(f *Finding, loop syntax.Cursor, readsText bool) {
	f.Summary += fmt.Sprintf(", which has a switch of %d cases", largestSwitch(loop))
	switch {
	case mostCasesReturn(loop):
		f.Summary, f.Advice = f.Summary+", of which most return", commonestCaseFirst
	case readsText:
		f.Advice = "If one case, or one sequence of them, is by far the commonest, let it deal with a whole run of input before it goes back to the switch."
	default:
		f.Advice = "If a few cases often follow one another, add one that does the work of them all, and so spare the turns between."
	}
}

func nestedAdvice(frame syntax.Frame, loop syntax.Cursor) string {
	advice := "The turns of the loops multiply. If a cheap test can rule out turns of the outer one, make it first."
	if filters(loop) {
		advice += " If few items pass the tests, and it can be worked out which, visit only those."
	}
	for c, index := range syntax.Within[*ast.IndexExpr](loop) {
		inner := syntax.LoopsAround(c)
		if len(inner) > 0 && stepsEachTurn(frame.Func, inner[0], frame.VarOf(index.Index)) && syntax.Is[*types.Slice](frame.TypeOf(index.X)) {
			return advice + fmt.Sprintf(" If the loop at line %d mostly takes many turns, and can know beforehand how far it may read %s, slice that part and range over it, which needs no bounds checks.", frame.Line(inner[0].Node().Pos()), syntax.Text(index.X))
		}
	}
	return advice
}

const tryFewer = "The loop tries one item after another, until one succeeds. If there are many, rule most out with a cheaper test first or, where order does not matter, try the likeliest first. If there is often only one, use that with no loop."
