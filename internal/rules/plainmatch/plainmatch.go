package plainmatch

import (
	"fmt"
	"go/ast"
	"go/types"
	"regexp/syntax"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the plain-match rule.
var Rule = rule.New("plain-match", report.Compute, run)

const methodOf = "(*regexp.Regexp)."

func run(p *rule.Pass) {
	var uses []use
	for at, call := range rule.Nodes[*ast.CallExpr](p.Root()) {
		if rule.IsDelayed(at) || p.RunsOnce(at) {
			continue
		}
		s := site{Pass: p, e: p.Edit(at), at: at, call: call}
		if method, ok := strings.CutPrefix(p.Callee(call), methodOf); !ok {
			s.anyOf()
		} else if u, ok := s.use(method); ok {
			uses = append(uses, u)
		}
	}
	// The calls that can share a function are one site.
	for len(uses) > 0 {
		first := uses[0]
		alike := func(u use) bool {
			return u.v == first.v && u.function == first.function && rule.File(u.at) == rule.File(first.at)
		}
		first.rewrite(slices.DeleteFunc(slices.Clone(uses), func(u use) bool { return !alike(u) }))
		uses = slices.DeleteFunc(uses, alike)
	}
}

type site struct {
	*rule.Pass
	e    *rule.Edit
	at   rule.Cursor
	call *ast.CallExpr
}

// A function is the plain code for a method of a compiled expression.
type function struct {
	verb string // the first word of its name
	does string // for its comment, with a verb for the pattern
	code string // from the parameters on
}

// A use is a call of such a method.
type use struct {
	site
	function
	v       *types.Var
	pattern string
}

func (s site) use(method string) (u use, ok bool) {
	u.site = s
	u.v, u.pattern, ok = s.compiled(ast.Unparen(s.call.Fun).(*ast.SelectorExpr).X)
	re, err := syntax.Parse(u.pattern, syntax.Perl)
	if !ok || err != nil {
		return u, false
	}
	switch method {
	case "MatchString":
		u.function, ok = s.match(re)
	case "ReplaceAllString", "ReplaceAllLiteralString":
		u.function, ok = s.replaceAll(re, method == "ReplaceAllLiteralString")
	case "FindAllString", "FindAllStringIndex":
		u.function, ok = s.findAll(re, method == "FindAllStringIndex")
	default:
		return u, false
	}
	return u, ok
}

// rewrite declares the function above u, and makes all the uses call it.
func (u use) rewrite(all []use) {
	// The name has to be free in each of their functions.
	wishes := slices.DeleteFunc([]string{rule.Camel(u.verb, rule.PatternSubject(u.v.Name())), rule.Camel(u.verb, u.v.Name(), "plainly")}, func(name string) bool {
		return effects.Mentions(rule.File(u.at), name)
	})
	if len(wishes) == 0 {
		return
	}
	name := u.e.Global(wishes...)
	comment := "// " + name + " " + fmt.Sprintf(u.does, rule.Quote(u.pattern)) + ".\n"
	if len(u.Uses(u.v)) == len(all) {
		comment += strings.ReplaceAll(u.remove(u.v), "// "+u.v.Name()+" ", "// The pattern ")
	}
	// Other sites wait, so that the last of them can take the variable away.
	for _, other := range u.Uses(u.v) {
		if rule.File(other) == rule.File(u.at) {
			u.e.Claim(other.Node())
		}
	}
	u.e.Declare(comment + "func " + name + u.code)
	for _, each := range all {
		u.e.BlockIf(each.e.Delays(u.v), "variables that wait for "+u.v.Name()+" are not known to keep their order of initialization")
		u.e.Cost(each.call)
		u.e.ReplaceRange(each.call.Pos(), each.call.Lparen, name)
		if args := each.call.Args; len(args) > 1 {
			u.e.ReplaceRange(args[0].End(), args[1].End(), "")
		}
	}
	u.e.Done("match the pattern with plain code")
}

// strings returns the name of that package. The variables of the new function, which have one letter, must not hide it.
func (s site) strings() string {
	name := s.e.Import("strings")
	s.e.BlockIf(len(name) == 1, "package strings is imported as "+name)
	return name
}

// compiled returns the variable and the pattern behind x, which is v, or v() if v compiles it on first use.
func (s site) compiled(x ast.Expr) (v *types.Var, pattern string, ok bool) {
	first, lazy := x.(*ast.CallExpr)
	if lazy {
		x = first.Fun
	}
	v = s.Var(x)
	value := s.e.Unchanging(v)
	if lazy {
		value = s.onceValue(value)
	}
	if s.Callee(value) != "regexp.MustCompile" {
		return nil, "", false
	}
	// A named constant would be left behind, to no effect.
	literal, ok := ast.Unparen(value).(*ast.CallExpr).Args[0].(*ast.BasicLit)
	if !ok {
		return nil, "", false
	}
	pattern, _ = s.ConstString(literal)
	return v, pattern, rule.All(s.Uses(v), func(use rule.Cursor) bool {
		if lazy && rule.Under(use, edge.CallExpr_Fun) {
			use = use.Parent()
		}
		// Whoever else had the pointer might change what it matches, as these methods do.
		method, selected := use.Parent().Node().(*ast.SelectorExpr)
		return selected && !rule.OneOf(method.Sel.Name, "Longest", "UnmarshalText")
	})
}

// onceValue returns x for sync.OnceValue(func() T { return x }), and else nil.
func (s site) onceValue(value ast.Expr) ast.Expr {
	if s.Callee(value) != "sync.OnceValue" {
		return nil
	}
	if fn, ok := ast.Unparen(value).(*ast.CallExpr).Args[0].(*ast.FuncLit); ok && len(fn.Body.List) == 1 {
		if only, ok := fn.Body.List[0].(*ast.ReturnStmt); ok && len(only.Results) == 1 {
			return only.Results[0]
		}
	}
	return nil
}

// remove deletes a package variable that has its line to itself, and returns the comments that it had.
func (s site) remove(v *types.Var) (comments string) {
	def, _ := s.Def(v)
	spec, group := def.Parent().Node().(*ast.ValueSpec), def.Parent().Parent().Node().(*ast.GenDecl)
	if len(spec.Names) > 1 {
		return ""
	}
	e, node, docs := s.e.In(def), ast.Node(spec), []*ast.CommentGroup{spec.Doc, spec.Comment}
	if len(group.Specs) == 1 {
		node, docs = group, append([]*ast.CommentGroup{group.Doc}, docs...)
	}
	e.DeleteWith(node, docs...)
	for _, doc := range docs {
		for line := range strings.Lines(doc.Text()) {
			comments += "// " + line
		}
	}
	return comments
}
