package rule

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"
)

// Pure reports whether evaluating x changes nothing that other code could see. It may still
// panic or allocate. Calls are followed into the functions of this package.
func (p *Pass) Pure(x ast.Node) bool { return p.pure(x, nil) }

// pure is Pure within the bodies of the functions on the stack.
func (p *Pass) pure(x ast.Node, stack []*types.Func) bool {
	pure := true
	ast.Inspect(x, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false // making a closure does nothing, and calling one is never pure
		case *ast.CallExpr:
			pure = pure && p.pureCall(n, stack)
		case *ast.UnaryExpr:
			pure = pure && n.Op != token.ARROW
		case *ast.AssignStmt:
			pure = pure && !slices.ContainsFunc(n.Lhs, func(x ast.Expr) bool { return !p.private(x, stack) })
		case *ast.IncDecStmt:
			pure = pure && p.private(n.X, stack)
		case *ast.RangeStmt:
			switch p.TypesInfo.TypeOf(n.X).Underlying().(type) {
			case *types.Chan, *types.Signature, *types.Interface:
				pure = false
			}
			pure = pure && n.Tok != token.ASSIGN
		case *ast.GoStmt, *ast.DeferStmt, *ast.SendStmt, *ast.SelectStmt:
			pure = false
		}
		return pure
	})
	return pure
}

// private reports whether x is part of a local variable of a function that is being followed.
func (p *Pass) private(x ast.Expr, stack []*types.Func) bool {
	return IsBlank(x) || len(stack) > 0 && p.localRoot(x) != nil
}

// localRoot returns the local variable that x is, or is a field or array element of.
func (p *Pass) localRoot(x ast.Expr) *types.Var {
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		if v := p.Var(x); v != nil && !v.IsField() && v.Kind() != types.PackageVar {
			return v
		}
	case *ast.SelectorExpr:
		if s := p.TypesInfo.Selections[x]; s != nil && s.Kind() == types.FieldVal && !s.Indirect() {
			return p.localRoot(x.X)
		}
	case *ast.IndexExpr:
		if _, array := p.TypesInfo.TypeOf(x.X).Underlying().(*types.Array); array {
			return p.localRoot(x.X)
		}
	}
	return nil
}

func (p *Pass) pureCall(call *ast.CallExpr, stack []*types.Func) bool {
	if p.TypesInfo.Types[call.Fun].IsType() {
		return true
	}
	if builtin, ok := typeutil.Callee(p.TypesInfo, call).(*types.Builtin); ok {
		return slices.Contains([]string{"len", "cap", "min", "max", "make", "new", "real", "imag", "complex"}, builtin.Name())
	}
	fn := typeutil.StaticCallee(p.TypesInfo, call)
	if fn == nil {
		return false
	}
	if fn.Pkg() != p.Pkg {
		return p.pureLibraryCall(fn, call, stack)
	}
	if known, ok := p.index.pure.Load(fn); ok {
		return known.(bool)
	}
	body := p.Body(fn)
	pure := body != nil && !slices.Contains(stack, fn) && p.pure(body, append(stack, fn))
	p.index.pure.Store(fn, pure)
	return pure
}

// Body returns the body of a function of this package, if it is the same in every build.
func (p *Pass) Body(fn *types.Func) *ast.BlockStmt {
	def, ok := p.Def(fn)
	if !ok || !p.Portable(fn) {
		return nil
	}
	if decl, ok := def.Parent().Node().(*ast.FuncDecl); ok {
		return decl.Body
	}
	return nil
}

func (p *Pass) pureLibraryCall(fn *types.Func, call *ast.CallExpr, stack []*types.Func) bool {
	for _, arg := range call.Args {
		if !plainData(p.TypesInfo.TypeOf(arg)) {
			return false // the callee might call back
		}
	}
	name := fn.Name()
	if strings.HasPrefix(name, "Append") || strings.HasPrefix(name, "Unmarshal") || name == "EncodeRune" || name == "GobDecode" {
		return false
	}
	receiver := fn.Signature().Recv()
	if receiver == nil {
		return slices.Contains(purePackages, fn.Pkg().Path()) || slices.Contains(pureFunctions, fn.FullName())
	}
	switch types.TypeString(receiver.Type(), nil) {
	case "time.Time", "time.Duration", "time.Month", "time.Weekday", "net/netip.Addr", "net.IP":
		return true
	case "*regexp.Regexp":
		return name != "Longest" && !strings.HasPrefix(name, "Expand")
	case "*strings.Builder", "*bytes.Buffer":
		sel, ok := call.Fun.(*ast.SelectorExpr)
		own := ok && len(stack) > 0 && IsNamed(p.TypesInfo.TypeOf(sel.X), "strings.Builder") && p.localRoot(sel.X) != nil
		return own || name == "String" || name == "Len" || name == "Bytes"
	}
	return slices.Contains(pureFunctions, fn.FullName())
}

var (
	purePackages  = []string{"strings", "bytes", "strconv", "unicode", "unicode/utf8", "math", "math/bits", "path", "html"}
	pureFunctions = []string{
		"errors.New", "fmt.Sprint", "fmt.Sprintf", "fmt.Sprintln", "fmt.Errorf", "(*strings.Replacer).Replace",
		"encoding/hex.EncodeToString", "(*encoding/base64.Encoding).EncodeToString", "regexp.MustCompile",
		"regexp.QuoteMeta", "net/url.QueryEscape", "net/url.PathEscape", "path/filepath.Base", "path/filepath.Join",
	}
)

// plainData reports whether values of type t carry no code: no methods and no functions.
func plainData(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return true
	case *types.Slice:
		return plainData(t.Elem())
	case *types.Array:
		return plainData(t.Elem())
	case *types.Named:
		_, basic := t.Underlying().(*types.Basic)
		return basic && t.NumMethods() == 0
	}
	return false
}

// Total reports whether x is pure and cannot panic, so that it may be evaluated more or less
// often than it was. It is also cheap: it calls nothing but len, cap, min and max.
func (p *Pass) Total(x ast.Expr) bool {
	if p.TypesInfo.Types[x].Value != nil {
		return true
	}
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		return true
	case *ast.SelectorExpr:
		s := p.TypesInfo.Selections[x]
		return s == nil || s.Kind() == types.FieldVal && !s.Indirect() && p.Total(x.X)
	case *ast.UnaryExpr:
		return x.Op != token.ARROW && p.Total(x.X)
	case *ast.BinaryExpr:
		_, basic := p.TypesInfo.TypeOf(x.X).Underlying().(*types.Basic)
		_, basicToo := p.TypesInfo.TypeOf(x.Y).Underlying().(*types.Basic)
		checked := x.Op == token.QUO || x.Op == token.REM || x.Op == token.SHL || x.Op == token.SHR
		return basic && basicToo && (!checked || p.TypesInfo.Types[x.Y].Value != nil) && p.Total(x.X) && p.Total(x.Y)
	case *ast.CallExpr:
		_, conversion := p.Conversion(x)
		_, basic := p.TypesInfo.TypeOf(x).Underlying().(*types.Basic)
		harmless := conversion && basic || slices.Contains([]string{"len", "cap", "min", "max"}, p.Callee(x))
		return harmless && !slices.ContainsFunc(x.Args, func(arg ast.Expr) bool { return !p.Total(arg) })
	}
	return false
}

// Stable reports whether no call can change the value of x: it is computed from constants and
// from local variables that only their own function's statements assign.
func (p *Pass) Stable(x ast.Expr) bool {
	if tv := p.TypesInfo.Types[x]; tv.Value != nil || tv.IsType() || tv.IsNil() || tv.IsBuiltin() {
		return true
	}
	unstable := func(x ast.Expr) bool { return x != nil && !p.Stable(x) }
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident, *ast.SelectorExpr:
		v := p.localRoot(x)
		if sel, ok := x.(*ast.SelectorExpr); ok && v != nil {
			return p.Stable(sel.X)
		}
		return v != nil && !p.Shared(v)
	case *ast.IndexExpr:
		_, array := p.TypesInfo.TypeOf(x.X).Underlying().(*types.Array)
		return (array || IsString(p.TypesInfo.TypeOf(x.X).Underlying())) && p.Stable(x.X) && p.Stable(x.Index)
	case *ast.SliceExpr:
		return IsString(p.TypesInfo.TypeOf(x.X).Underlying()) && !slices.ContainsFunc([]ast.Expr{x.X, x.Low, x.High}, unstable)
	case *ast.UnaryExpr:
		return x.Op == token.AND && p.Var(x.X) != nil || x.Op != token.ARROW && p.Stable(x.X)
	case *ast.BinaryExpr:
		return p.Stable(x.X) && p.Stable(x.Y)
	case *ast.CallExpr:
		if _, conversion := p.Conversion(x); !conversion && p.Callee(x) != "len" {
			return false
		}
		_, basic := p.TypesInfo.TypeOf(x.Args[0]).Underlying().(*types.Basic)
		_, slice := p.TypesInfo.TypeOf(x.Args[0]).Underlying().(*types.Slice)
		return (basic || slice && p.Callee(x) == "len") && p.Stable(x.Args[0])
	}
	return false
}

// Shared reports whether the local variable v can change behind its function's back: its address
// is taken, or a closure assigns to it. A closure's view of a variable that its parent assigns
// counts too.
func (p *Pass) Shared(v *types.Var) bool {
	def, known := p.Def(v)
	captured, assigned := false, false
	for _, use := range p.Uses(v) {
		access := p.Access(use)
		outside := known && Function(use) != Function(def)
		if access == Addressed || access == Assigned && (outside || !known) {
			return true
		}
		captured, assigned = captured || outside, assigned || access == Assigned
	}
	return captured && assigned
}

// An Access is what an expression's context does to the variable that it denotes.
type Access int

// The kinds of access. Changing a field or an array element changes the variable; changing an
// element of a slice or map only reads it.
const (
	Read Access = iota
	Assigned
	Addressed // with &, by slicing an array, or by calling a method that has a pointer receiver
)

// Access says what is done to the variable at the cursor.
func (p *Pass) Access(at Cursor) Access {
	at = at.UnparenEnclosing()
	parent := at.Parent()
	t := p.TypesInfo.TypeOf(at.Node().(ast.Expr))
	switch at.ParentEdgeKind() {
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
		return Assigned
	case edge.UnaryExpr_X:
		if parent.Node().(*ast.UnaryExpr).Op == token.AND {
			return Addressed
		}
	case edge.SliceExpr_X:
		if mayBeArray(t) {
			return Addressed
		}
	case edge.IndexExpr_X:
		if mayBeArray(t) {
			return p.Access(parent)
		}
	case edge.SelectorExpr_X:
		s := p.TypesInfo.Selections[parent.Node().(*ast.SelectorExpr)]
		if s == nil || isPointer(t) {
			return Read
		}
		if method, ok := s.Obj().(*types.Func); ok && isPointer(method.Signature().Recv().Type()) {
			return Addressed
		}
		if s.Kind() == types.FieldVal && !s.Indirect() {
			return p.Access(parent)
		}
	}
	return Read
}

func mayBeArray(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Array, *types.Interface: // a type parameter
		return true
	}
	return false
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// Fixed reports whether the local variable v keeps the value that it was declared with.
func (p *Pass) Fixed(v *types.Var) bool {
	return v.Kind() != types.PackageVar && v.Kind() != types.ResultVar && !v.IsField() &&
		!slices.ContainsFunc(p.Uses(v), func(use Cursor) bool { return p.Access(use) != Read })
}
