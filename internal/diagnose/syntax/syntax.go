// Package syntax answers the questions that causes ask of the source behind a hot stack.
//
// The profile says which calls really happen, so no call graph is needed: each question starts
// at a hot line and follows the sampled callers outwards. The answers are good guesses, for
// advice. What a rewrite may rely on comes from package effects.
package syntax

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/effects"
)

// A Cursor is a node, with the way to it.
type Cursor = inspector.Cursor

// Target returns the user's function that a call names, or nil.
func (fn *Func) Target(call *ast.CallExpr) *Func { return fn.Lookup(fn.CalleeOf(call)) }

// TypeOf returns the underlying type of an expression, which may be nil.
func (fn *Func) TypeOf(e ast.Expr) types.Type { return Underlying(fn.Info.TypeOf(e)) }

// Sizeof returns the size of a type, or 0 if that depends on a type parameter.
func (fn *Func) Sizeof(t types.Type) int64 {
	if effects.IsGeneric(t) {
		return 0
	}
	return fn.Pkg.TypesSizes.Sizeof(t)
}

// Within yields the nodes of one type at c and inside it.
func Within[T ast.Node](c Cursor) iter.Seq2[Cursor, T] { return only[T](c.Preorder(*new(T))) }

// Around yields the nodes of one type at c and around it, innermost first.
func Around[T ast.Node](c Cursor) iter.Seq2[Cursor, T] { return only[T](c.Enclosing(*new(T))) }

// On yields the nodes of one type on a frame's line, outermost first.
func On[T ast.Node](f Frame) iter.Seq2[Cursor, T] { return only[T](slices.Values(f.On(f.At))) }

// OnOrBefore is [On], and then the same for the line before: the samples of a slow instruction land on the next.
func OnOrBefore[T ast.Node](f Frame) iter.Seq2[Cursor, T] {
	return only[T](slices.Values(slices.Concat(f.On(f.At), f.On(f.At-1))))
}

func only[T ast.Node](cursors iter.Seq[Cursor]) iter.Seq2[Cursor, T] {
	return func(yield func(Cursor, T) bool) {
		for c := range cursors {
			if n, ok := c.Node().(T); ok && !yield(c, n) {
				return
			}
		}
	}
}

// IsGenerated reports whether fn's file says that a program wrote it.
func (fn *Func) IsGenerated() bool {
	for _, file := range Around[*ast.File](fn.Cursor) {
		return ast.IsGenerated(file)
	}
	return false
}

// ClosureAround returns the innermost function literal around c, or nil.
func ClosureAround(c Cursor) *ast.FuncLit {
	for _, lit := range Around[*ast.FuncLit](c) {
		return lit
	}
	return nil
}

// CalleeOf returns the function that a call names, or nil.
func (fn *Func) CalleeOf(call *ast.CallExpr) *types.Func {
	callee, _ := typeutil.Callee(fn.Info, call).(*types.Func)
	return callee
}

// PackageOf returns the import path of the function that a call names, or "".
func (fn *Func) PackageOf(call *ast.CallExpr) string {
	if callee := fn.CalleeOf(call); callee != nil && callee.Pkg() != nil {
		return callee.Pkg().Path()
	}
	return ""
}

// Builtin returns e if it calls one of the named built-in functions.
func (fn *Func) Builtin(e ast.Node, names ...string) *ast.CallExpr {
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return nil
	}
	if builtin, ok := typeutil.Callee(fn.Info, call).(*types.Builtin); ok && slices.Contains(names, builtin.Name()) {
		return call
	}
	return nil
}

// IsNew reports whether e is &T{…}, or a call of make or new.
func (fn *Func) IsNew(e ast.Expr) bool {
	address, ok := e.(*ast.UnaryExpr)
	return ok && Is[*ast.CompositeLit](address.X) || fn.Builtin(e, "make", "new") != nil
}

// IsMethod reports whether x.M is a method that is bound to x.
func (fn *Func) IsMethod(sel *ast.SelectorExpr) bool {
	selection := fn.Info.Selections[sel]
	return selection != nil && selection.Kind() == types.MethodVal
}

// InitialValue returns what a variable of fn's package is declared with, or nil.
func (fn *Func) InitialValue(v *types.Var) ast.Expr {
	for _, init := range fn.Info.InitOrder {
		if len(init.Lhs) == 1 && init.Lhs[0] == v {
			return init.Rhs
		}
	}
	return nil
}

// ReceiverOf returns the x of a method call x.M(), or nil.
func (fn *Func) ReceiverOf(call *ast.CallExpr) ast.Expr {
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && fn.IsMethod(sel) {
		return sel.X
	}
	return nil
}

// Operands returns a call's receiver, if it has one, and its arguments.
func (fn *Func) Operands(call *ast.CallExpr) []ast.Expr {
	if receiver := fn.ReceiverOf(call); receiver != nil {
		return append([]ast.Expr{receiver}, call.Args...)
	}
	return call.Args
}

// Parameters returns a declaration's receiver and parameters, in the order of [Func.Operands].
func (fn *Func) Parameters() []*types.Var {
	if fn.Decl() == nil {
		return nil
	}
	signature := fn.Info.Defs[fn.Decl().Name].(*types.Func).Signature()
	var params []*types.Var
	if signature.Recv() != nil {
		params = append(params, signature.Recv())
	}
	return slices.AppendSeq(params, signature.Params().Variables())
}

// VarOf returns the variable that e names, or nil.
func (fn *Func) VarOf(e ast.Node) *types.Var {
	id, ok := e.(*ast.Ident)
	if !ok {
		return nil
	}
	if v, ok := fn.Info.ObjectOf(id).(*types.Var); ok && !v.IsField() {
		return v
	}
	return nil
}

// VarsIn returns the variables that a node mentions.
func (fn *Func) VarsIn(n ast.Node) []*types.Var {
	var vars []*types.Var
	for n := range ast.Preorder(n) {
		if v := fn.VarOf(n); v != nil {
			vars = append(vars, v)
		}
	}
	return vars
}

// IsGlobal reports whether v is declared at package level.
func IsGlobal(v *types.Var) bool { return v != nil && v.Kind() == types.PackageVar }

// IsParam reports whether v is a parameter or a receiver.
func IsParam(v *types.Var) bool {
	return v != nil && (v.Kind() == types.ParamVar || v.Kind() == types.RecvVar)
}

// IsConstant reports whether e is a constant or nil.
func (fn *Func) IsConstant(e ast.Expr) bool {
	tv := fn.Info.Types[e]
	return tv.Value != nil || tv.IsNil()
}

// IsError reports whether t is the type error.
func IsError(t types.Type) bool {
	return t != nil && types.Identical(t, types.Universe.Lookup("error").Type())
}

// Underlying is nil-safe, and sees through a type parameter such as S ~[]E.
func Underlying(t types.Type) types.Type {
	if t == nil {
		return nil
	}
	if param, ok := t.(*types.TypeParam); ok {
		if constraint := param.Underlying().(*types.Interface); constraint.NumEmbeddeds() == 1 {
			if union, ok := constraint.EmbeddedType(0).(*types.Union); ok && union.Len() == 1 {
				return union.Term(0).Type().Underlying()
			}
		}
	}
	return t.Underlying()
}

// Is reports whether v is a T.
func Is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

// Holds reports whether pos lies within n.
func Holds(n ast.Node, pos token.Pos) bool { return n.Pos() <= pos && pos < n.End() }

// HasAnyPrefix reports whether s starts with one of the prefixes.
func HasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// Text returns an expression as it is written, cut to fit in a sentence.
func Text(e ast.Expr) string {
	const longest = 60
	s := []rune(types.ExprString(e))
	if len(s) > longest {
		return string(s[:longest]) + "…"
	}
	return string(s)
}

// TypeName spells a type as fn's package would.
func (fn *Func) TypeName(t types.Type) string {
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg == fn.Pkg.Types {
			return ""
		}
		return pkg.Name()
	})
}

// Deref returns what t points to, or else t.
func Deref(t types.Type) types.Type {
	if pointer, ok := Underlying(t).(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// IsCollectionOrHolder reports whether a value of type t can hold many items.
func IsCollectionOrHolder(t types.Type) bool {
	return t != nil && !IsError(t) && (!Is[*types.Basic](Underlying(t)) || IsText(t))
}

// IsCollectionPackage reports whether pkg is slices or maps, or a copy of one.
func IsCollectionPackage(pkg string) bool {
	return pkg == "slices" || pkg == "maps" || strings.HasSuffix(pkg, "/slices") || strings.HasSuffix(pkg, "/maps")
}

// ContainsWord reports whether an expression has a name in it.
func ContainsWord(s, word string) bool {
	return slices.Contains(strings.FieldsFunc(s, func(r rune) bool { return r != '.' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }), word)
}

// IsFlat reports whether the items are not themselves collections, so that two nested walks are not just one over a matrix.
func IsFlat(collection types.Type) bool {
	slice, ok := Underlying(collection).(*types.Slice)
	return !ok || IsText(slice.Elem()) || !Is[*types.Slice](Underlying(slice.Elem())) && !Is[*types.Array](Underlying(slice.Elem()))
}
