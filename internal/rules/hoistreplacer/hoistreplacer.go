package hoistreplacer

import (
	"go/ast"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the hoist-replacer rule.
var Rule = rule.New("hoist-replacer", report.RepeatedSetup, run)

func run(p *rule.Pass) {
	for at, call := range p.Calls("strings.NewReplacer") {
		if unused := rule.Under(at.UnparenEnclosing(), edge.ExprStmt_X); unused || rule.IsDelayed(at) || p.RunsOnce(at) {
			continue
		}
		e := p.Edit(at)
		v, def := p.Defines(at)
		selectors, _ := p.Receivers(at, v)
		// The tables are built inside the first Replace.
		e.Cost(call)
		for _, sel := range selectors {
			e.Cost(sel.Parent().Node())
		}
		if v != nil && len(selectors) == 0 {
			for _, use := range p.Uses(v) {
				e.Cost(use.Node())
			}
		}
		pkg := e.Import("strings")
		hoisted := e.Hoist(rule.Hoisted{
			Names: rule.Wishes(at, "Replacer", rule.Subject(selectors)),
			Type:  "*" + pkg + ".Replacer",
			Value: pkg + ".NewReplacer(" + pairs(p, e, call) + ")",
		})
		if changed := p.SharedFate(at, v).Changed; changed != "" {
			e.Block("the replacer " + changed)
		}
		e.Rename(v, def, call, hoisted)
		e.Done("build the replacer once")
	}
}

// pairs returns the arguments as they can stand at package level.
func pairs(p *rule.Pass, e *rule.Edit, call *ast.CallExpr) string {
	args := call.Args
	if call.Ellipsis.IsValid() {
		args = spread(p, e, args[0])
	}
	e.BlockIf(len(args)%2 != 0, "an odd number of strings makes NewReplacer panic")
	var sources []string
	movable := !call.Ellipsis.IsValid()
	for _, arg := range args {
		source, _, ok := e.Constant(arg)
		e.BlockIf(!ok, "the strings are not known to be constant")
		sources, movable = append(sources, source), movable && p.Movable(arg)
	}
	if movable { // keep the layout and the comments
		text := e.Text(call)
		return text[len(e.Text(call.Fun))+1 : len(text)-1]
	}
	if len(sources) <= 6 {
		return strings.Join(sources, ", ")
	}
	text := "\n"
	for i := 0; i+1 < len(sources); i += 2 {
		text += sources[i] + ", " + sources[i+1] + ",\n"
	}
	return text
}

// spread returns the elements of a slice literal, given there or through a variable with no other use.
func spread(p *rule.Pass, e *rule.Edit, slice ast.Expr) []ast.Expr {
	if init, stmt := p.SoleUse(p.Var(slice)); init != nil {
		e.Delete(stmt.Node())
		slice = init
	}
	literal, ok := ast.Unparen(slice).(*ast.CompositeLit)
	if !ok {
		e.Block("the strings are not known to be constant")
		return nil
	}
	return literal.Elts
}
