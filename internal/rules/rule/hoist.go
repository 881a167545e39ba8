package rule

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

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
	e.DeclareZero(fmt.Sprintf(`var %[2]s struct {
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
// initialization cannot affect: types, constants and functions.
func (e *Edit) Declare(text string) { e.declareAbove(e.decl.Node(), text) }

// DeclareZero is [Edit.Declare] for a variable without a value. That can be used at any time, but
// the initializers that lead to it still wait for its turn.
func (e *Edit) DeclareZero(text string) {
	e.BlockIf(e.pass.reordersInit(e.at), "the package's variables are not known to keep their order of initialization")
	e.Declare(text)
}

// HoistsInTime reports whether a variable with a value can be initialized before the function may run.
func (e *Edit) HoistsInTime() bool {
	_, safe := e.safePlace()
	return safe
}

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
