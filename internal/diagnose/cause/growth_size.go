package cause

import (
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/source"
)

func isBuffer(t types.Type) bool {
	return t != nil && (effects.IsNamed(syntax.Deref(t), "bytes.Buffer") || effects.IsNamed(syntax.Deref(t), "strings.Builder"))
}

// sizeFor returns the length that a variable will reach, as source, or "" if its function does not show that.
func sizeFor(l Line, at syntax.Cursor, target ast.Expr) string {
	v := l.VarOf(target)
	if v == nil {
		return ""
	}
	filling := slices.DeleteFunc(syntax.LoopsAround(at), func(loop syntax.Cursor) bool { return syntax.Holds(loop.Node(), v.Pos()) })
	if len(filling) == 0 {
		return sumOfAppends(l.Func, target)
	}
	items := l.CollectionOf(filling[0])
	if len(filling) > 1 || items == nil {
		return ""
	}
	t := l.TypeOf(items)
	hasLength := !syntax.Is[*types.Signature](t) && !syntax.Is[*types.Pointer](t)
	// Text is about as long as the text that it is made from, but no item's text is one byte, nor is each byte an item.
	if makesText := isBuffer(v.Type()) || syntax.IsText(v.Type()); !hasLength || makesText != syntax.IsText(t) {
		return ""
	}
	return "len(" + syntax.Text(items) + ")"
}

// sumOfAppends adds up what a slice is given, if that is only by appends, none of them in a loop.
func sumOfAppends(fn *syntax.Func, target ast.Expr) string {
	var terms []string
	single, values := 0, fn.ValuesOf(fn.VarOf(target))
	for _, value := range values {
		call := fn.Builtin(value, "append")
		if call == nil && value == emptyValueOf(fn, target) {
			continue
		} else if call == nil {
			return ""
		}
		at, _ := fn.Cursor.FindNode(call)
		switch last := call.Args[len(call.Args)-1]; {
		case len(syntax.LoopsAround(at)) > 0, call.Ellipsis.IsValid() && syntax.Is[*ast.CallExpr](last):
			return ""
		case call.Ellipsis.IsValid():
			terms = append(terms, "len("+syntax.Text(last)+")")
		default:
			single += len(call.Args) - 1
		}
	}
	if single > 0 {
		terms = append(terms, strconv.Itoa(single))
	}
	return strings.Join(terms, "+")
}

// sizingOf returns the call that gives a variable or a field room: a make with a size anywhere in fn's package, or a Grow in fn. It may be nil.
func sizingOf(fn *syntax.Func, target ast.Expr) *ast.CallExpr {
	for _, value := range fn.AssignedTo(target) {
		if call := fn.Builtin(value, "make"); call != nil && len(call.Args) > 1 && !fn.IsZero(call.Args[len(call.Args)-1]) {
			return call
		}
	}
	for _, call := range syntax.Within[*ast.CallExpr](fn.Cursor) {
		if source.CalledName(call) == "Grow" && fn.PathOf(fn.ReceiverOf(call)).Equal(fn.PathOf(target)) {
			return call
		}
	}
	return nil
}

// emptyValueOf returns the syntax that makes a variable or a field with nothing in it, or nil.
func emptyValueOf(fn *syntax.Func, target ast.Expr) ast.Node {
	v := fn.VarOf(target)
	if values := fn.ValuesOf(v); len(values) > 0 && syntax.Is[*ast.ValueSpec](values[0]) && !syntax.Is[*types.Pointer](fn.TypeOf(target)) && !syntax.Is[*types.Map](fn.TypeOf(target)) {
		return values[0]
	}
	if v != nil && v.Kind() == types.ResultVar {
		return fn.Cursor.Node()
	}
	var elsewhere ast.Node
	for _, value := range fn.AssignedTo(target) {
		if address, ok := value.(*ast.UnaryExpr); ok {
			value = address.X
		}
		switch lit, ok := value.(*ast.CompositeLit); {
		case (!ok || len(lit.Elts) > 0) && fn.Builtin(value, "make", "new") == nil:
		case syntax.Holds(fn.Cursor.Node(), value.Pos()):
			return value // which runs more often than a constructor
		case elsewhere == nil:
			elsewhere = value
		}
	}
	return elsewhere
}
