// Package rule is the kit that rewrite rules are made of.
//
// A rule walks a typed package and, for each place that it recognizes, makes a [Site]: either
// an edit with the spans whose cost it removes, or the precondition that failed.
//
//	func run(p *rule.Pass) {
//		for at, call := range p.Calls("strings.Title") {
//			e := p.Edit(at)
//			e.BlockIf(!p.Pure(call.Args[0]), "the operand has side effects")
//			e.ReplaceExpr(at, e.Import("strings")+".ToUpper("+e.Text(call.Args[0])+")")
//			e.Done("do something else")
//		}
//	}
//
// The kit checks what is common to all rules. An edit is blocked when it would touch a generated
// file or code marked //hone:ignore, lose a comment, use a shadowed predeclared name or declare
// a variable that a goto might skip. Test files, cgo files and code outside functions have no
// sites. New text need not be formatted, and imports that fall out of use are removed.
package rule

import (
	"fmt"
	"go/ast"
	"go/types"
	"iter"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
)

// A Rule finds one family of rewrites. It knows nothing of profiles.
type Rule struct {
	Name  string
	Cause report.Cause
	// Doc is a one-line title, a blank line, and paragraphs with code indented by a tab.
	Doc string
	run func(*Pass)
}

// New makes a rule that calls run for each package. The catalogue gives it its Doc.
func New(name string, cause report.Cause, run func(*Pass)) *Rule {
	return &Rule{Name: name, Cause: cause, run: run}
}

// Run returns the sites of the rules in one package, which must be free of errors.
func Run(pkg *effects.Package, rules []*Rule) (sites []Site, err error) {
	p := &Pass{Package: pkg}
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("rule %s failed on %s: %v", p.rule.Name, pkg.PkgPath, fault)
		}
	}()
	p.index = newIndex(pkg.Package)
	for _, p.rule = range rules {
		p.rule.run(p)
	}
	return p.sites, nil
}

// Title returns the first line of the rule's documentation.
func (r *Rule) Title() string {
	title, _, _ := strings.Cut(r.Doc, "\n")
	return title
}

// A Cursor is a node of the syntax tree that knows its ancestors and siblings.
type Cursor = inspector.Cursor

// A Pass is one rule's view of one package.
type Pass struct {
	*effects.Package
	rule  *Rule
	index *index
	sites []Site
}

// Root returns the cursor whose children are the package's files.
func (p *Pass) Root() Cursor { return p.index.root }

// Nodes yields every node of type N below at, in source order.
func Nodes[N ast.Node](at Cursor) iter.Seq2[Cursor, N] {
	return func(yield func(Cursor, N) bool) {
		var kind N
		for c := range at.Preorder(kind) {
			if !yield(c, c.Node().(N)) {
				return
			}
		}
	}
}

// Calls yields the package's calls of the named functions, spelled as [Pass.Callee] spells them.
func (p *Pass) Calls(names ...string) iter.Seq2[Cursor, *ast.CallExpr] {
	return func(yield func(Cursor, *ast.CallExpr) bool) {
		for at, call := range Nodes[*ast.CallExpr](p.Root()) {
			if slices.Contains(names, p.Callee(call)) && !yield(at, call) {
				return
			}
		}
	}
}

// Callee names what x calls: "len", "encoding/hex.Encode", "(*bytes.Buffer).Write" or
// "(io.Writer).Write". It returns "" for anything else, and for the forms f(g()) with several
// values and T.Method(x), so the arguments of a named call always match its parameters.
func (p *Pass) Callee(x ast.Expr) string {
	call, ok := ast.Unparen(x).(*ast.CallExpr)
	if !ok || p.spreadsTuple(call) {
		return ""
	}
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		if s := p.TypesInfo.Selections[sel]; s != nil && s.Kind() == types.MethodExpr {
			return ""
		}
	}
	switch callee := typeutil.Callee(p.TypesInfo, call).(type) {
	case *types.Builtin:
		return callee.Name()
	case *types.Func:
		return p.index.fullName(callee)
	}
	return ""
}

func (p *Pass) spreadsTuple(call *ast.CallExpr) bool {
	if len(call.Args) != 1 {
		return false
	}
	_, tuple := p.TypeOf(call.Args[0]).(*types.Tuple)
	return tuple
}
