package rule

import (
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/effects"
)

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

// reordersInit reports whether it may show if the code at the cursor comes to use a new variable just
// above its declaration. An earlier initializer that leads there would wait, and others would overtake it:
//
//	var first = register(clean("a")) // comes second once clean uses a variable further down
//	var second = register("b")
func (p *Pass) reordersInit(at Cursor) bool {
	waiting := map[types.Object]bool{}
	p.addUsers(at, waiting)
	own := filepath.Base(p.Fset.File(at.Node().Pos()).Name())
	for name, file := range p.OtherFiles() {
		if name >= own || strings.HasSuffix(name, "_test.go") || !initializerCalls(file, untypedCallMayReenter) {
			continue
		}
		for obj := range waiting {
			if _, isVar := obj.(*types.Var); isVar || effects.Mentions(file, obj.Name()) {
				return true
			}
		}
	}
	place := func(init *types.Initializer) int32 { def, _ := p.Def(init.Lhs[0]); return def.Index() }
	earlier := slices.DeleteFunc(slices.Clone(p.TypesInfo.InitOrder), func(init *types.Initializer) bool {
		return place(init) > Declaration(at).Index()
	})
	for i, first := range earlier {
		for _, next := range earlier[i+1:] {
			staysBehind := waiting[next.Lhs[0]] && place(first) < place(next)
			if waiting[first.Lhs[0]] && !staysBehind && p.mayInterfere(first.Rhs, next.Rhs) {
				return true
			}
		}
	}
	return false
}

// addUsers adds the function or the variables whose declaration holds the cursor, and all that refer to them, directly or not.
func (p *Pass) addUsers(at Cursor, users map[types.Object]bool) {
	var names []*ast.Ident
	for c := range at.Enclosing((*ast.FuncDecl)(nil), (*ast.ValueSpec)(nil)) {
		if fn, ok := c.Node().(*ast.FuncDecl); ok {
			names = []*ast.Ident{fn.Name}
		} else {
			names = c.Node().(*ast.ValueSpec).Names
		}
	}
	for _, name := range names {
		if obj := p.TypesInfo.Defs[name]; !users[obj] {
			users[obj] = true
			for _, use := range p.Uses(obj) {
				p.addUsers(use, users)
			}
		}
	}
}

// mayInterfere reports whether it may matter that the initializer first runs before next, which does not refer to it.
func (p *Pass) mayInterfere(first, next ast.Expr) bool {
	if after := p.Of(next); after.Pure() {
		return len(after.Reads) > 0 && !p.Pure(first)
	}
	return !p.Pure(first) || initializerCalls(next, p.mayReenter)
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
