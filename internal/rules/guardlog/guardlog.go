package guardlog

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the guard-log rule.
var Rule = rule.New("guard-log", report.Allocation, run)

func run(p *rule.Pass) {
	for at, stmt := range rule.Nodes[*ast.ExprStmt](p.Root()) {
		call, ok := stmt.X.(*ast.CallExpr)
		if !ok || !rule.InList(at) || p.Callee(call) == "" || !buildsArguments(p, call) {
			continue
		}
		g := guard{Pass: p, at: at}
		condition, ok := g.of(call, nil, maxWrappers)
		if !ok || isGuarded(at, condition) || !g.compiles(condition) {
			continue
		}
		e := p.Edit(at)
		harmless := func(x ast.Expr) bool { return p.Harmless(x, at) }
		e.BlockIf(!rule.All(call.Args, harmless), "an argument is not known to be free of panics and effects, which would be lost")
		e.Claim(stmt)
		e.InsertBefore(stmt, "if "+condition+" {")
		e.CloseBlock(stmt)
		e.Done("build the arguments of %s only if it will use them", rule.NameOf(call.Fun))
	}
}

// buildsArguments reports whether an argument is computed, or put in an interface.
func buildsArguments(p *rule.Pass, call *ast.CallExpr) bool {
	sig, ok := p.TypeOf(call.Fun).(*types.Signature)
	if !ok || call.Ellipsis.IsValid() {
		return false
	}
	for i, arg := range call.Args {
		param := sig.Params().At(min(i, sig.Params().Len()-1)).Type()
		listed := sig.Variadic() && i >= sig.Params().Len()-1
		boxed := types.IsInterface(param) && !types.IsInterface(p.TypeOf(arg))
		joined := rule.Has[*ast.BinaryExpr](arg) && rule.IsString(p.TypeOf(arg))
		costs := boxed || joined || rule.Has[*ast.CallExpr](arg)
		if listed || costs && !p.IsConst(arg) {
			return true
		}
	}
	return false
}

// isGuarded reports whether the statement is in the body of an if that tests the condition already.
func isGuarded(stmt rule.Cursor, condition string) bool {
	parsed, err := parser.ParseExpr(condition)
	if err != nil {
		return true
	}
	for at := range stmt.Enclosing((*ast.BlockStmt)(nil)) {
		if !rule.Under(at, edge.IfStmt_Body) {
			continue
		}
		test := at.Parent().Node().(*ast.IfStmt)
		// Another rule may have rewritten a call in the guard, which would then be added again and again.
		alone := len(test.Body.List) == 1 && test.Body.List[0] == stmt.Node()
		if alone && rule.Has[*ast.CallExpr](parsed) || requires(test.Cond, types.ExprString(parsed)) {
			return true
		}
	}
	return false
}

// requires reports whether x is the condition, alone or joined to others by &&.
func requires(x ast.Expr, condition string) bool {
	both := rule.Binary(x, token.LAND)
	return types.ExprString(x) == condition || both != nil && (requires(both.X, condition) || requires(both.Y, condition))
}

// maxWrappers is how many functions may only pass the call on, as Debugf does to logf.
const maxWrappers = 2

// A guard spells a callee's condition for the statement that calls it.
type guard struct {
	*rule.Pass
	at rule.Cursor
}

// compiles reports whether the condition is valid at the statement. With a constant for a parameter, it may overflow.
func (g guard) compiles(condition string) bool {
	_, err := types.Eval(token.NewFileSet(), g.Types, g.at.Node().Pos(), condition)
	return err == nil
}

// bindings are the parameters of a function that can be spelled at the statement.
type bindings map[*types.Var]string

// of returns the condition without which the call does nothing. The call is the statement's own if outer is nil.
func (g guard) of(call *ast.CallExpr, outer bindings, wrappers int) (string, bool) {
	fn := typeutil.StaticCallee(g.TypesInfo, call)
	at := g.DeclOf(fn)
	if !at.Valid() || g.Callee(call) == "" {
		return "", false
	}
	sig, body := fn.Signature(), at.Node().(*ast.FuncDecl).Body.List
	generic := fn.Origin() != fn || sig.TypeParams().Len()+sig.RecvTypeParams().Len() > 0
	if generic || sig.Results().Len() > 0 || len(body) == 0 {
		return "", false
	}
	params, ok := g.bind(call, sig, outer)
	if !ok {
		return "", false
	}
	if passed, ok := body[0].(*ast.ExprStmt); ok && len(body) == 1 && wrappers > 0 {
		next, ok := passed.X.(*ast.CallExpr)
		if !ok || !rule.All(next.Args, g.Total) {
			return "", false
		}
		return g.of(next, params, wrappers-1)
	}
	test, ok := body[0].(*ast.IfStmt)
	// The condition will be evaluated twice, and before the arguments.
	if !ok || test.Init != nil || test.Else != nil || !g.Pure(test.Cond) || g.IsConst(test.Cond) {
		return "", false
	}
	condition, ok := g.spell(test.Cond, params)
	if len(test.Body.List) == 1 {
		if _, leaves := test.Body.List[0].(*ast.ReturnStmt); leaves {
			return g.negate(test.Cond, params), ok
		}
	}
	return condition, ok && len(body) == 1
}

// bind gives the parameters of a call their arguments, where those mean the same in their place.
func (g guard) bind(call *ast.CallExpr, sig *types.Signature, outer bindings) (bindings, bool) {
	params := bindings{}
	add := func(param *types.Var, arg ast.Expr) bool {
		// In an interface, a nil pointer is not nil. An untyped constant would take the type of its new place.
		name, _ := arg.(*ast.Ident)
		constant, named := g.TypesInfo.Uses[name].(*types.Const)
		typed := !g.IsConst(arg) || named && !effects.HasInfo(constant.Type(), types.IsUntyped)
		text, ok := g.spell(arg, outer)
		if ok = ok && typed && isPath(arg) && types.Identical(g.TypeOf(arg), param.Type()); ok {
			params[param] = text
		}
		return ok
	}
	for i := range sig.Params().Len() {
		if !sig.Variadic() || i < sig.Params().Len()-1 {
			add(sig.Params().At(i), call.Args[i])
		}
	}
	if sig.Recv() == nil {
		return params, true
	}
	// The receiver has to be a plain one, since evaluating any other may panic.
	sel, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || len(g.TypesInfo.Selections[sel].Index()) > 1 || !add(sig.Recv(), sel.X) {
		return nil, false
	}
	return params, outer == nil && g.Harmless(sel.X, g.at) || g.Total(sel.X)
}

// isPath reports whether x is a name, or a chain of fields.
func isPath(x ast.Expr) bool {
	if sel, ok := x.(*ast.SelectorExpr); ok {
		return isPath(sel.X)
	}
	_, ok := x.(*ast.Ident)
	return ok
}

// spell returns a callee's expression with its parameters replaced, if it then means the same at the statement.
func (g guard) spell(x ast.Expr, params bindings) (text string, ok bool) {
	ok = true
	inner := func(x ast.Expr) string {
		text, spelled := g.spell(x, params)
		ok = ok && spelled
		return text
	}
	switch x := x.(type) {
	case *ast.BasicLit:
		text = x.Value
	case *ast.Ident:
		if text = params[g.Var(x)]; text == "" {
			text, ok = x.Name, g.Visible(g.TypesInfo.Uses[x], g.at.Node().Pos())
			// A recursive call sees parameters of the same names, but with other values.
			ok = ok && (params == nil || g.Var(x) == nil || g.Var(x).Kind() == types.PackageVar)
		}
	case *ast.ParenExpr:
		text = "(" + inner(x.X) + ")"
	case *ast.SelectorExpr:
		text = inner(x.X) + "." + x.Sel.Name
	case *ast.StarExpr:
		text = "*" + inner(x.X)
	case *ast.UnaryExpr:
		text, ok = x.Op.String()+inner(x.X), ok && x.Op == token.NOT
	case *ast.BinaryExpr:
		text = inner(x.X) + " " + x.Op.String() + " " + inner(x.Y)
	case *ast.CallExpr:
		args := make([]string, len(x.Args))
		for i, arg := range x.Args {
			args[i] = inner(arg)
		}
		text = inner(x.Fun) + "(" + strings.Join(args, ", ") + ")"
		ok = ok && !x.Ellipsis.IsValid()
	default:
		ok = false
	}
	return text, ok
}

// negate spells the opposite of a condition that can be spelled.
func (g guard) negate(x ast.Expr, params bindings) string {
	opposite := ast.Expr(&ast.UnaryExpr{Op: token.NOT, X: x})
	switch x := x.(type) {
	case *ast.UnaryExpr:
		opposite = ast.Unparen(x.X)
	case *ast.BinaryExpr:
		opposite = &ast.UnaryExpr{Op: token.NOT, X: &ast.ParenExpr{X: x}}
		ordered := effects.HasInfo(g.TypeOf(x.X), types.IsInteger) // unlike NaN
		if op := rule.Negated(x.Op); op != 0 && (ordered || slices.Contains([]token.Token{token.EQL, token.NEQ}, op)) {
			opposite = &ast.BinaryExpr{X: x.X, Op: op, Y: x.Y}
		}
	}
	text, _ := g.spell(opposite, params)
	return text
}
