package rule

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/source"
)

// A Hoisted is a value to be computed once for the package.
type Hoisted struct {
	Names []string // wishes, as for [Edit.Global]
	Type  string   // needed only when the value has to be computed on first use
	Value string   // an expression that is [Pass.Movable], or comes from [Edit.Constant]
	// Costly defers the work to first use in a library, so that importers do not pay at start-up.
	Costly bool
}

// Hoist declares a package-level value and returns the expression that yields it.
//
// The function may run while the package is still being initialized, even through an interface,
// which the compiler's ordering does not see. So the variable goes above the function only if no
// earlier initializer could notice; else above the first that could; else it is set on first use.
func (e *Edit) Hoist(h Hoisted) string {
	name := e.Global(h.Names...)
	above, safe := e.safePlace()
	lazy := h.Costly && e.pass.Types.Name() != "main"
	switch {
	case safe && !lazy:
		e.declareAbove(above, fmt.Sprintf("var %s = %s", name, h.Value))
		return name
	case safe && e.pass.GoAtLeast(e.at, "go1.21"):
		e.declareAbove(above, fmt.Sprintf("var %s = %s.OnceValue(func() %s {\nreturn %s\n})", name, e.Import("sync"), h.Type, h.Value))
		return name + "()"
	}
	cache := e.Global(h.Names[0] + "Cache")
	e.Declare(fmt.Sprintf(`var %[2]s struct {
once %[3]s.Once
value %[4]s
}

// %[1]s builds its result on first use, which may come during initialization.
func %[1]s() %[4]s {
%[2]s.once.Do(func() {
%[2]s.value = %[5]s
})
return %[2]s.value
}`, name, cache, e.Import("sync"), h.Type, h.Value))
	return name + "()"
}

// Declare adds a declaration above the enclosing function. It is for those that the order of
// initialization cannot affect: types, constants, functions and variables without a value.
func (e *Edit) Declare(text string) { e.declareAbove(e.decl.Node(), text) }

func (e *Edit) declareAbove(decl ast.Node, text string) {
	pos := source.Start(decl)
	e.splice(pos, pos, text+"\n\n", declaration)
}

// Movable reports whether x means the same at package level and depends on nothing that must be
// initialized: it names only what it declares itself, types and constants from outside the
// function, and functions of other packages.
func (p *Pass) Movable(x ast.Expr) bool {
	for n := range ast.Preorder(x) {
		id, _ := n.(*ast.Ident)
		obj := p.TypesInfo.Uses[id]
		if obj != nil && obj.Pkg() == p.Types && Holds(x, obj.Pos()) {
			continue
		}
		switch obj := obj.(type) {
		case *types.Var:
			if !obj.IsField() {
				return false
			}
		case *types.Func:
			if obj.Pkg() == p.Types {
				return false
			}
		case *types.Const, *types.TypeName:
			if obj.Pkg() == p.Types && obj.Parent() != p.Types.Scope() {
				return false
			}
		}
	}
	return true
}

// safePlace returns the declaration above which a new variable is initialized before anything
// can use it, and without delaying any initializer that has effects. Variables that depend on no
// other are initialized in the order of their files' names, and then from the top.
func (e *Edit) safePlace() (ast.Node, bool) {
	p, own := e.pass, filepath.Base(e.tokens.Name())
	for name, file := range p.OtherFiles() {
		// Tests are compiled after the package's other files.
		if name < own && !strings.HasSuffix(name, "_test.go") && initializerCalls(file, untypedCallMayReenter) {
			return nil, false
		}
	}
	if !p.reachableDuringInit(e.decl, map[Cursor]bool{}) {
		return e.decl.Node(), true
	}
	for _, file := range p.Syntax {
		if filepath.Base(p.Fset.Position(file.Package).Filename) < own && file != e.file && initializerCalls(file, p.mayReenter) {
			return nil, false
		}
	}
	for _, decl := range e.file.Decls {
		if decl == e.decl.Node() || initializerCalls(decl, p.mayReenter) {
			// The variables that the value needs must not hold it back.
			return decl, !slices.ContainsFunc(e.needs, func(v *types.Var) bool { return v.Pos() < e.file.Pos() || v.Pos() > decl.Pos() })
		}
	}
	return nil, false
}

// Delays reports whether a call among the package's initializers may come later than it is written because
// it waits for the package variable v. Taking a use of v away would then change their order.
func (e *Edit) Delays(v *types.Var) bool {
	p := e.pass
	own, _ := p.Def(v)
	order := p.TypesInfo.InitOrder
	turn := slices.IndexFunc(order, func(init *types.Initializer) bool { return slices.Contains(init.Lhs, v) })
	return slices.ContainsFunc(order[turn+1:], func(later *types.Initializer) bool {
		def, _ := p.Def(later.Lhs[0])
		return def.Index() < own.Index() && Has[*ast.CallExpr](later.Rhs)
	}) && p.reachableDuringInit(e.decl, map[Cursor]bool{})
}

// reachableDuringInit reports whether a variable's initializer or a method refers to decl,
// directly or not. Any method may be called through an interface.
func (p *Pass) reachableDuringInit(decl Cursor, seen map[Cursor]bool) bool {
	fn, ok := decl.Node().(*ast.FuncDecl)
	if !ok || fn.Recv != nil {
		return true
	}
	seen[decl] = true
	for name, file := range p.OtherFiles() {
		if !strings.HasSuffix(name, "_test.go") && effects.Mentions(file, fn.Name.Name) {
			return true
		}
	}
	return slices.ContainsFunc(p.Uses(p.TypesInfo.Defs[fn.Name]), func(use Cursor) bool {
		user := Declaration(use)
		return !seen[user] && p.reachableDuringInit(user, seen)
	})
}

// initializerCalls reports whether a package-level initializer under root makes a matching call.
func initializerCalls(root ast.Node, match func(*ast.CallExpr) bool) bool {
	found := false
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			return false
		case *ast.GenDecl:
			return n.Tok == token.VAR
		case *ast.CallExpr:
			found = found || match(n)
		}
		return !found
	})
	return found
}

// mayReenter reports whether a call might run code of this package.
func (p *Pass) mayReenter(call *ast.CallExpr) bool {
	if tv := p.TypesInfo.Types[call.Fun]; tv.IsType() || tv.IsBuiltin() {
		return false
	}
	fn := typeutil.StaticCallee(p.TypesInfo, call)
	if fn == nil || fn.Pkg() == p.Types {
		return true
	}
	if slices.Contains([]string{"sync.OnceValue", "sync.OnceValues", "sync.OnceFunc", "reflect.TypeOf", "reflect.TypeFor"}, fn.FullName()) {
		return false
	}
	return fn.Signature().Recv() != nil || fn.Signature().TypeParams().Len() > 0 ||
		slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return !effects.IsPlain(p.TypeOf(arg)) })
}

// untypedCallMayReenter is mayReenter for a file that has no type information.
func untypedCallMayReenter(call *ast.CallExpr) bool {
	switch types.ExprString(call.Fun) {
	case "errors.New", "regexp.MustCompile", "make", "new", "len", "[]byte":
		return false
	}
	return true
}

// Rename replaces the local variable v, which def declares and nothing assigns, by the hoisted
// value. A value that is computed on first use keeps its variable. There need not be one.
func (e *Edit) Rename(v *types.Var, def Cursor, value ast.Expr, hoisted string) {
	if v == nil || !InList(def) || strings.HasSuffix(hoisted, "()") {
		e.Replace(value, hoisted)
		return
	}
	e.Delete(def.Node())
	e.ReplaceUses(v, hoisted)
}

// Receivers returns the selectors x.Method in which the value at the cursor is used, there or
// through v, the variable that it initializes, if any. It fails if there is any other use.
func (p *Pass) Receivers(at Cursor, v *types.Var) (selectors []Cursor, ok bool) {
	uses := []Cursor{at}
	if v != nil {
		uses = p.Uses(v)
	}
	for _, use := range uses {
		if use = use.UnparenEnclosing(); use.ParentEdgeKind() != edge.SelectorExpr_X {
			return nil, false
		}
		selectors = append(selectors, use.Parent())
	}
	return selectors, true
}

// Subject returns a word for what the first of the method calls works on, or "".
func Subject(selectors []Cursor) string {
	for _, sel := range selectors {
		if call, ok := sel.Parent().Node().(*ast.CallExpr); ok && len(call.Args) > 0 {
			return NameOf(call.Args[0])
		}
	}
	return ""
}

// Wishes returns names for a hoisted value of the given kind, such as "skuPattern": after the
// given words if they are telling, and then after the function at the cursor.
func Wishes(at Cursor, kind string, words ...string) []string {
	vague := []string{"str", "text", "input", "value", "val", "data", "buf", "src", "reg", "rgx", "regex", "regexp", "pattern", "replacer", "rep", "repl"}
	var wishes []string
	for _, word := range words {
		word = strings.TrimSuffix(word, kind)
		if len(word) > 2 && !slices.Contains(vague, strings.ToLower(word)) {
			wishes = append(wishes, Camel(word, kind))
		}
	}
	return append(wishes, Camel(FunctionName(at), kind))
}
