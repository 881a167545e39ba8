package cause

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

var conversion = &Cause{Name: report.Conversion, Explain: explainConversion, Patterns: []*cost.Pattern{
	{Names: "runtime.slicebytetostring runtime.stringtoslice* runtime.slicerunetostring runtime.intstring",
		Summary: "converting between string and slice copies the text", Advice: "If the copy is only read, and the types are yours to choose, keep the text in one form throughout: packages strings and bytes mirror each other. If it is changed, append the text to a buffer that is reused."},
	{Names: "strings.ToLower strings.ToUpper bytes.ToLower bytes.ToUpper",
		Summary: "%s goes over all of its input, to give it in one case", Advice: "If the same text is changed again, do that once, where it comes in. If it is only compared, use EqualFold, which makes no copy and differs for a few letters outside ASCII."},
	{Names: "bytes.(*Buffer).String",
		Summary: "%s copies the buffer into a new string", Advice: "If the buffer is made for this text alone, use a strings.Builder, whose String makes no copy, or a small array on the stack. If the text is only written out, write the buffer's Bytes."},
	{Names: "encoding/hex.DecodeString encoding/base64.(*Encoding).DecodeString",
		Summary: "%s decodes into a new slice each time", Advice: "If the bytes are dropped after use, decode into an array or a reused buffer, with Decode or AppendDecode. Where they are returned, let the callers that drop them pass that buffer."},
}}

const keepStrings = "If the same few texts come again, keep their strings in a map: m[string(b)] makes no copy."

func explainConversion(l Line) (Explanation, bool) {
	for c, call := range syntax.On[*ast.CallExpr](l.Frame) {
		if !l.mayBe(report.Conversion) || !convertsText(l.Func, call) {
			continue
		}
		e := Explanation{Summary: syntax.Text(call) + " copies its operand each time"}
		outer, _ := c.Parent().Node().(*ast.CallExpr)
		switch {
		case !syntax.IsText(l.TypeOf(call)) && needsSlice(l.Func, c):
			e.Advice = "The slice itself is used. If it does not outlive the call, append the runes to one that is reused. If the same text comes again, keep the outcome."
		case !syntax.IsText(l.TypeOf(call)):
			e.Advice = "If the runes are read in order, range over the string, or decode it with unicode/utf8, rather than make a slice of them."
		case l.IsConstant(call.Args[0]):
			e.Advice = "The text is constant: convert it once, in a package-level variable, if nothing changes the result."
		case outer != nil && source.CalledName(outer) == "Write" && syntax.Is[*types.Slice](l.TypeOf(call)):
			e.Advice = "Use io.WriteString, which needs no copy when the writer has a WriteString method."
		case !syntax.IsText(l.TypeOf(call.Args[0])):
			e.Advice = "If the runes are a part of some string, slice that instead. If they are added one after another, write them to a strings.Builder."
		case outer != nil && l.PackageOf(outer) == "strings" && l.ReceiverOf(outer) == nil && isScalar(l.TypeOf(outer)):
			e.Advice = fmt.Sprintf("Call bytes.%s on %s itself.", source.CalledName(outer), syntax.Text(call.Args[0]))
		case slicesArray(l.Func, call.Args[0]):
			e.Advice = "The bytes are in an array, so only the string is allocated. If the hot callers only copy it on, give them a form that appends to a slice of theirs."
		case syntax.Is[*types.Slice](l.TypeOf(call)) && l.IsStored(c):
			e.Advice = "It is stored. If nothing changes the bytes, store the string instead. Otherwise append the text to an array in the same struct, or to a buffer that is reused."
		case syntax.Is[*types.Slice](l.TypeOf(call)) && outer != nil && l.Info.Types[outer.Fun].IsValue():
			e.Advice = fmt.Sprintf("%s takes bytes. If it has a form for a string, or can be given one, call that. If it never keeps them, append the text to a buffer that is reused.", syntax.Text(outer.Fun))
		case syntax.Is[*types.Basic](l.TypeOf(call)) && l.IsReturned(c):
			e.Advice = "It is the result. If the bytes are allocated for it alone, on the heap, build them in a strings.Builder or in an array on the stack. If the hot callers only copy the string on, give them a form that appends to a slice of theirs. " + keepStrings
		case syntax.Is[*types.Basic](l.TypeOf(call)):
			e.Advice = "If the bytes are cut or copied from a larger text, slice that instead; if it is no string, convert that once. If they are appended to a slice that is on the heap too, use a strings.Builder, with Grow. " + keepStrings
		}
		return e, true
	}
	return Explanation{}, false
}

// convertsText reports whether a call converts a string to a slice, or a slice to a string.
func convertsText(fn *syntax.Func, call *ast.CallExpr) bool {
	if !fn.Info.Types[call.Fun].IsType() {
		return false
	}
	from, to := fn.TypeOf(call.Args[0]), fn.TypeOf(call)
	if syntax.Is[*types.Slice](from) {
		from, to = to, from
	}
	return syntax.Is[*types.Basic](from) && syntax.IsText(from) && syntax.Is[*types.Slice](to)
}

// isScalar reports whether t is a number or a bool. A text that package bytes returned would have to be converted in its turn.
func isScalar(t types.Type) bool { return syntax.Is[*types.Basic](t) && !syntax.IsText(t) }

func slicesArray(fn *syntax.Func, x ast.Expr) bool {
	slice, ok := x.(*ast.SliceExpr)
	return ok && syntax.Is[*types.Array](fn.TypeOf(slice.X))
}

// needsSlice reports whether the result of a conversion at c is changed, stored or passed on.
func needsSlice(fn *syntax.Func, c syntax.Cursor) bool {
	return slices.ContainsFunc(fn.UsesOf(c), func(use syntax.Cursor) bool {
		isItem := use.ParentEdgeKind() == edge.IndexExpr_X && use.Parent().ParentEdgeKind() != edge.AssignStmt_Lhs
		return !isItem && use.ParentEdgeKind() != edge.RangeStmt_X && fn.Builtin(use.Parent().Node(), "len") == nil
	})
}
