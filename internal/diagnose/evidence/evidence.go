// Package evidence reads the source behind a hot stack for the causes that no
// profile shows: quadratic work, work that nobody uses, and a call for each item.
//
// The profile says which calls really happen, so no call graph is needed: each
// check starts at a hot line and follows the sampled callers outwards. The checks
// only advise. They look for the usual shapes, and keep silent when in doubt.
package evidence

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/source"
)

// A Frame is a line of the user's code on a sampled stack.
type Frame struct {
	*source.Func
	At int // the line
	// Callee is the function that the line called, whoever's it is. It is zero if the line itself was sampled.
	Callee profile.Symbol
}

// A Stack holds the user's frames of a sample, innermost first.
type Stack []Frame

// A Claim explains the cost of a stack's first frame.
type Claim struct {
	// Depth is the index of the frame to edit, and Line the line in it.
	Depth, Line int
	// Reach is the index of the last frame that the claim depends on.
	Reach           int
	Summary, Advice string
	Notes           []Note
}

// A Note is a line that supports a claim.
type Note struct {
	Function string // with its package's path
	Position token.Position
	Text     string
}

func notef(fn *source.Func, at ast.Node, format string, args ...any) Note {
	return Note{fn.Pkg.PkgPath + "." + fn.Name(), fn.Position(at.Pos()), fmt.Sprintf(format, args...)}
}

type cursor = inspector.Cursor

// call returns the call on f's line that reached f.Callee.
func (f Frame) call() (cursor, bool) {
	var dynamic []cursor
	for _, c := range f.On(f.At) {
		call, ok := c.Node().(*ast.CallExpr)
		if !ok || f.Info.Types[call.Fun].IsType() {
			continue
		}
		switch callee := typeutil.Callee(f.Info, call).(type) {
		case *types.Func:
			if callee.Name() == f.Callee.Name && f.Callee.Nested == "" {
				return c, true
			}
		case *types.Var, nil:
			dynamic = append(dynamic, c)
		}
	}
	if len(dynamic) == 1 && f.Callee.Name != "" && f.Callee.Package != "runtime" {
		return dynamic[0], true
	}
	return cursor{}, false
}

// calls reports whether f called inner's declared function itself, rather than a closure in it or a library that led there.
func (f Frame) calls(inner Frame) bool {
	return f.Callee.Nested == "" && inner.Decl() != nil && f.Callee.Name == inner.Decl().Name.Name
}

// node returns the most specific syntax that stands for f: its call, or else the first statement or expression on its line.
func (f Frame) node() (cursor, bool) {
	if c, ok := f.call(); ok {
		return c, true
	}
	for _, c := range f.On(f.At) {
		switch c.Node().(type) {
		case *ast.FuncDecl, *ast.FuncType, *ast.BlockStmt, *ast.FieldList, *ast.Field, *ast.Ident:
		default:
			return c, true
		}
	}
	return cursor{}, false
}

// calleeOf returns the function that a call names, or nil.
func calleeOf(fn *source.Func, call *ast.CallExpr) *types.Func {
	callee, _ := typeutil.Callee(fn.Info, call).(*types.Func)
	return callee
}

// packageOf returns the import path of the function that a call names, or "".
func packageOf(fn *source.Func, call *ast.CallExpr) string {
	if callee := calleeOf(fn, call); callee != nil && callee.Pkg() != nil {
		return callee.Pkg().Path()
	}
	return ""
}

// builtinCall returns e if it calls one of the named built-in functions.
func builtinCall(fn *source.Func, e ast.Node, names ...string) *ast.CallExpr {
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return nil
	}
	if builtin, ok := typeutil.Callee(fn.Info, call).(*types.Builtin); ok {
		for _, name := range names {
			if builtin.Name() == name {
				return call
			}
		}
	}
	return nil
}

// receiverOf returns the x of a method call x.M(), or nil.
func receiverOf(fn *source.Func, call *ast.CallExpr) ast.Expr {
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && fn.Info.Selections[sel] != nil && fn.Info.Selections[sel].Kind() == types.MethodVal {
		return sel.X
	}
	return nil
}

// operands returns a call's receiver, if it has one, and its arguments.
func operands(fn *source.Func, call *ast.CallExpr) []ast.Expr {
	if receiver := receiverOf(fn, call); receiver != nil {
		return append([]ast.Expr{receiver}, call.Args...)
	}
	return call.Args
}

// parameters returns a declaration's receiver and parameters, in the order of [operands].
func parameters(fn *source.Func) []*types.Var {
	if fn.Decl() == nil {
		return nil
	}
	signature := fn.Info.Defs[fn.Decl().Name].(*types.Func).Signature()
	var params []*types.Var
	if signature.Recv() != nil {
		params = append(params, signature.Recv())
	}
	for param := range signature.Params().Variables() {
		params = append(params, param)
	}
	return params
}

func varOf(fn *source.Func, e ast.Node) *types.Var {
	id, ok := e.(*ast.Ident)
	if !ok {
		return nil
	}
	if v, ok := fn.Info.ObjectOf(id).(*types.Var); ok && !v.IsField() {
		return v
	}
	return nil
}

// varsIn returns the variables that a node mentions.
func varsIn(fn *source.Func, n ast.Node) []*types.Var {
	var vars []*types.Var
	for n := range ast.Preorder(n) {
		if v := varOf(fn, n); v != nil {
			vars = append(vars, v)
		}
	}
	return vars
}

func isGlobal(v *types.Var) bool { return v.Kind() == types.PackageVar }

func isParam(v *types.Var) bool { return v.Kind() == types.ParamVar || v.Kind() == types.RecvVar }

func isConstant(fn *source.Func, e ast.Expr) bool {
	tv := fn.Info.Types[e]
	return tv.Value != nil || tv.IsNil()
}

func isError(t types.Type) bool {
	return t != nil && types.Identical(t, types.Universe.Lookup("error").Type())
}

// underlying is nil-safe, and sees through a type parameter such as S ~[]E.
func underlying(t types.Type) types.Type {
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

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

func holds(n ast.Node, pos token.Pos) bool { return n.Pos() <= pos && pos < n.End() }

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// text returns an expression as it is written, cut to fit in a sentence.
func text(e ast.Expr) string {
	const longest = 60
	s := []rune(types.ExprString(e))
	if len(s) > longest {
		return string(s[:longest]) + "…"
	}
	return string(s)
}

func typeName(fn *source.Func, t types.Type) string {
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg == fn.Pkg.Types {
			return ""
		}
		return pkg.Name()
	})
}
