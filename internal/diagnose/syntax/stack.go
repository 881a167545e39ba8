package syntax

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/source"
)

// A Frame is a line of the user's code on a sampled stack.
type Frame struct {
	*Func
	At int // the line
	// Callee is the function that the line called, whoever's it is. It is zero if the line itself was sampled.
	Callee profile.Symbol
}

// A Stack holds the user's frames of a sample, innermost first.
type Stack []Frame

// A Claim explains the cost of a stack's first frame.
type Claim struct {
	// Depth is the index of the frame to edit, and Line the line in it, if that is not the sampled one.
	Depth, Line int
	// Reach is the index of the last frame that the claim depends on.
	Reach int
	// Key is the same for the claims on one function that make one finding.
	Key             string
	Summary, Advice string
	Notes           []Note
}

// A Note is a line that supports a claim.
type Note struct {
	Function string // with its package's path
	Position token.Position
	Text     string
}

// Notef returns a note about a node or an object.
func (fn *Func) Notef(at interface{ Pos() token.Pos }, format string, args ...any) Note {
	return Note{fn.ID().String(), fn.Position(at.Pos()), fmt.Sprintf(format, args...)}
}

// Call returns the call on f's line that reached f.Callee, or nil.
func (f Frame) Call() (Cursor, *ast.CallExpr) {
	var dynamic []Cursor
	for c, call := range On[*ast.CallExpr](f) {
		switch callee := typeutil.Callee(f.Info, call).(type) {
		case *types.Func:
			if callee.Name() == f.Callee.Name && f.Callee.Nested == "" {
				return c, call
			}
		case *types.Var, nil:
			if !f.Info.Types[call.Fun].IsType() {
				dynamic = append(dynamic, c)
			}
		}
	}
	if len(dynamic) == 1 && f.Callee.Name != "" && f.Callee.Package != "runtime" {
		return dynamic[0], dynamic[0].Node().(*ast.CallExpr)
	}
	return Cursor{}, nil
}

// Calls reports whether f called inner's declared function itself, rather than a closure in it or a library that led there.
func (f Frame) Calls(inner Frame) bool {
	return f.Callee.Nested == "" && inner.Decl() != nil && f.Callee.Name == inner.Decl().Name.Name
}

// Node returns the most specific syntax that stands for f: its call, or else the first statement or expression on its line.
func (f Frame) Node() (Cursor, bool) {
	if c, call := f.Call(); call != nil {
		return c, true
	}
	for _, c := range f.On(f.At) {
		switch c.Node().(type) {
		case *ast.FuncDecl, *ast.FuncType, *ast.BlockStmt, *ast.FieldList, *ast.Field, *ast.Ident:
		default:
			return c, true
		}
	}
	return Cursor{}, false
}

// CalledBackFor returns the collection for each of whose items a library calls its last argument, or nil.
func (fn *Func) CalledBackFor(call *ast.CallExpr) ast.Expr {
	pkg, name := fn.PackageOf(call), source.CalledName(call)
	each := IsCollectionPackage(pkg) && strings.HasSuffix(name, "Func") && name != "BinarySearchFunc" || pkg == "sort" && HasAnyPrefix(name, "Slice")
	if !each || len(call.Args) < 2 {
		return nil
	}
	return call.Args[0]
}

// boundReceiver returns the x of the method value x.M that outer hands to a library, if M is inner's function.
func boundReceiver(outer, inner Frame) ast.Expr {
	_, call := outer.Call()
	if call == nil || outer.CalledBackFor(call) == nil {
		return nil
	}
	sel, ok := call.Args[len(call.Args)-1].(*ast.SelectorExpr)
	if !ok || !outer.IsMethod(sel) || source.FuncIDOf(outer.Info.Uses[sel.Sel].(*types.Func)) != inner.ID() {
		return nil
	}
	return sel.X
}

// Outward rewrites a path of frame i in the terms of frame i+1.
func (s Stack) Outward(p Path, i int) Path {
	inner, outer := s[i], s[i+1]
	if !p.Valid() || IsGlobal(p.Root) && len(p.Keys) == 0 {
		return p
	}
	if !outer.Calls(inner) {
		return s.outOfClosure(p, i)
	}
	c, call := outer.Call()
	if call == nil {
		return Path{}
	}
	if at := slices.Index(inner.Parameters(), p.Root); at >= 0 && at < len(outer.Operands(call)) && outer.IsTail(outer.Operands(call)[at], c) {
		return Path{}
	}
	return ToCaller(p, inner.Func, outer.Func, call)
}

// outOfClosure is [Stack.Outward] for an iterator, or for a closure that is called from the function that made it.
func (s Stack) outOfClosure(p Path, i int) Path {
	inner, outer := s[i], s[i+1]
	for c, call := range On[*ast.CallExpr](outer) {
		if Is[*ast.RangeStmt](c.Parent().Node()) && outer.Target(call) == inner.Func {
			return ToCaller(p, inner.Func, outer.Func, call)
		}
	}
	if receiver := boundReceiver(outer, inner); receiver != nil && p.Root.Kind() == types.RecvVar {
		return outer.PathOf(receiver).then(p.Steps, p.Keys...)
	}
	c, ok := inner.Node()
	if !ok || inner.Func != outer.Func || ClosureAround(c) == nil {
		return Path{}
	}
	lit := ClosureAround(c)
	if !Holds(lit, p.Root.Pos()) {
		return p
	}
	at := slices.Index(slices.Collect(inner.TypeOf(lit).(*types.Signature).Params().Variables()), p.Root)
	if _, call := outer.Call(); call != nil && outer.Callee.Nested != "" && 0 <= at && at < len(call.Args) {
		return outer.PathOf(call.Args[at]).then(p.Steps, p.Keys...)
	}
	return Path{}
}

// Actor returns the subject of a sentence about the code at a depth.
func (s Stack) Actor(depth int, at Cursor) string {
	if call, ok := at.Node().(*ast.CallExpr); ok {
		return Text(call.Fun)
	}
	if IsLoop(at.Node()) {
		return "this loop"
	}
	return s[depth].ID().Local()
}
