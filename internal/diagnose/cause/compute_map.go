package cause

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/diagnose/syntax"
)

// explainMapUse names the map that a line uses, and suits the advice to its keys.
func explainMapUse(l Line) (Explanation, bool) {
	for c, m := range syntax.On[ast.Expr](l.Frame) {
		t, isMap := l.TypeOf(m).(*types.Map)
		kind, name := c.ParentEdgeKind(), syntax.Text(m)
		call, _ := c.Parent().Node().(*ast.CallExpr)
		deletes := call != nil && l.Builtin(call, "delete") != nil
		if !isMap || kind != edge.IndexExpr_X && kind != edge.RangeStmt_X && !deletes {
			continue
		}
		e := Explanation{Summary: "the time is in map operations, as on " + name}
		entry, _ := c.Parent().Node().(*ast.IndexExpr)
		switch {
		case kind == edge.RangeStmt_X:
			e.Advice = fmt.Sprintf("Ranging over a map is several times slower than over a slice. Keep what is in %s in a slice too, or look up only the keys that are needed.", name)
		case entry != nil && readsAgain(l.Func, entry):
			e.Advice = fmt.Sprintf("%s is looked up more than once in this function: keep the result in a variable, or store a pointer and change what it points to.", syntax.Text(entry))
		case entry != nil && l.IsConstant(entry.Index) && isForeign(l.Func, l.Info.TypeOf(m)):
			e.Advice = fmt.Sprintf("It has to be a map, as %s is not your type. Leave out the entries that are not needed, and read each of the others only once.", l.TypeName(l.Info.TypeOf(m)))
		case entry != nil && l.IsConstant(entry.Index):
			e.Advice = "The key is constant, yet it is looked for each time. Keep that entry in a field of its own."
		default:
			e.Advice = keyAdvice(name, t.Key())
		}
		return e, true
	}
	return Explanation{}, false
}

// keyAdvice says what is cheaper than a map with keys of some type.
func keyAdvice(name string, key types.Type) string {
	basic, _ := key.Underlying().(*types.Basic)
	switch {
	case syntax.Is[*types.TypeParam](key):
		return fmt.Sprintf("Hashing each key is the price of a generic map. Make %s with its final size, and let a caller that uses a key again keep the entry instead.", name)
	case basic == nil && !syntax.Is[*types.Pointer](key.Underlying()):
		return fmt.Sprintf("The runtime has fast paths only for keys that are one word or a string. Pack the keys of %s into an integer, or number them once and use the numbers.", name)
	case basic != nil && basic.Kind() == types.Uint64:
		return fmt.Sprintf("If the keys of %s are hashes already, a table that is indexed by their low bits spares hashing them again. If they are small numbers, index a slice.", name)
	case basic != nil && basic.Info()&types.IsInteger != 0:
		return fmt.Sprintf("The keys of %s are integers. If most are small, index an array by those, and keep the map for the rest.", name)
	}
	return fmt.Sprintf("Look a key up in %s once, where it first appears, and carry the entry along. For a few fixed keys a switch is faster.", name)
}

// isForeign reports whether t is a named type of another package than fn's, and of no module.
func isForeign(fn *syntax.Func, t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Pkg() != fn.Pkg.Types && fn.Effects.IsStandard(named.Obj().Pkg())
}

// readsAgain reports whether a function reads one entry m[k] in several places.
func readsAgain(fn *syntax.Func, entry *ast.IndexExpr) bool {
	reads := 0
	for c, other := range syntax.Within[*ast.IndexExpr](fn.Cursor) {
		same := syntax.Text(other) == syntax.Text(entry) && slices.Equal(fn.VarsIn(other), fn.VarsIn(entry))
		if same && c.ParentEdgeKind() != edge.AssignStmt_Lhs {
			reads++
		}
	}
	return reads > 1
}
