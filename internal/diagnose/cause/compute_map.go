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
		reads, writes := usesOfEntry(l.Func, entry)
		switch {
		case kind == edge.RangeStmt_X && ownEntry(l.Func, c.Parent()) != nil:
			e.Advice = fmt.Sprintf("The loop looks up %s, which the range could give it as its second variable. If nothing changes that entry first, take it from there.", syntax.Text(ownEntry(l.Func, c.Parent())))
		case kind == edge.RangeStmt_X:
			e.Advice = fmt.Sprintf("Ranging over a map is several times slower than over a slice. If %s is ranged over more often than it changes, keep its entries in a slice too. If only some are needed, keep those apart, or in order.", name)
		case reads > 1 && writes == 0:
			e.Advice = fmt.Sprintf("This function looks %s up in more than one place. If one call reaches several of them, keep the result in a variable.", syntax.Text(entry))
		case reads > 0 && writes > 0 && syntax.Is[*types.Struct](t.Elem().Underlying()) && interfaceField(t.Key()) == nil:
			e.Advice = fmt.Sprintf("This function reads %s and stores it, which hashes the key twice. If the entry is mostly there already, and the map can hold pointers, change it in place.", syntax.Text(entry))
		case entry != nil && l.IsConstant(entry.Index) && isForeign(l.Func, l.Info.TypeOf(m)):
			e.Advice = fmt.Sprintf("It has to be a map, as %s is not your type. If an entry is read more than once, here or in the functions around this one, read it once and pass it on. If one that is set is optional, leave it out.", l.TypeName(l.Info.TypeOf(m)))
		case entry != nil && l.IsConstant(entry.Index):
			e.Advice = "The key is constant, yet it is looked for each time. If the map is your own, keep that entry in a field instead."
		case entry != nil && syntax.IsText(t.Key()) && syntax.IsParam(l.VarOf(entry.Index)) && !syntax.IsGlobal(l.VarOf(m)):
			e.Advice = fmt.Sprintf("The key comes from the caller. If that asks for the same one again and again, and the entry does not change meanwhile, let it keep the entry. If one key is by far the commonest, keep its entry in a field beside %s.", name)
		case isChildren(l.Func, m):
			e.Advice = fmt.Sprintf("Each node has a map of its own. If most have few entries, keep those in a slice of pairs, and make %s only for the nodes that have many.", name)
		default:
			e.Advice = keyAdvice(name, t.Key())
		}
		return e, true
	}
	return Explanation{}, false
}

// isChildren reports whether a map is a field that leads to more of the struct that has it.
func isChildren(fn *syntax.Func, m ast.Expr) bool {
	field, ok := m.(*ast.SelectorExpr)
	return ok && fn.Info.Selections[field] != nil && types.Identical(syntax.Deref(fn.TypeOf(m).(*types.Map).Elem()), syntax.Deref(fn.Info.TypeOf(field.X)))
}

// ownEntry returns the m[k] that a loop reads as it ranges over m with the key k, or nil.
func ownEntry(fn *syntax.Func, loop syntax.Cursor) ast.Expr {
	over := loop.Node().(*ast.RangeStmt)
	for c, entry := range syntax.Within[*ast.IndexExpr](loop) {
		key := fn.VarOf(entry.Index)
		if key != nil && key == fn.VarOf(over.Key) && syntax.Text(entry.X) == syntax.Text(over.X) && c.ParentEdgeKind() != edge.AssignStmt_Lhs {
			return entry
		}
	}
	return nil
}

// keyAdvice says what is cheaper than a map with keys of some type.
func keyAdvice(name string, key types.Type) string {
	basic, _ := key.Underlying().(*types.Basic)
	switch {
	case syntax.Is[*types.TypeParam](key):
		return fmt.Sprintf("If a caller uses one key of %s several times running, as to test for it and then add it, let it keep the entry. If one entry is removed for each that is added, a table of your own could keep each entry's place, and spare hashing it again. If the keys are mostly small integers, a form for those could index a slice.", name)
	case types.IsInterface(key):
		return fmt.Sprintf("The keys of %s are interfaces, for which the runtime has no fast path. If they are always of one type, use that as the key.", name)
	case interfaceField(key) != nil:
		return fmt.Sprintf("The keys of %s have an interface in them, %s, which is slow to hash and to compare. If the rest of a key seldom repeats, use that alone, and keep %[2]s in the value.", name, interfaceField(key).Name())
	case basic == nil && !syntax.Is[*types.Pointer](key.Underlying()):
		return fmt.Sprintf("The runtime has fast paths only for keys of 4 or 8 bytes, and for strings. If the keys of %s fit in an integer, pack them; if the same ones come again, number them once and use the numbers.", name)
	case basic != nil && basic.Info()&types.IsFloat != 0:
		return fmt.Sprintf("The keys of %s are floating-point numbers, for which the runtime has no fast path. If the same one often comes twice running, keep the last key and its entry, and compare with that first.", name)
	case basic != nil && basic.Kind() == types.Uint64:
		return fmt.Sprintf("If the keys of %s are hashes already, a table that is indexed by some of their bits, of those that vary within this map, spares hashing them again. If they are small numbers, index a slice.", name)
	case basic != nil && basic.Info()&types.IsInteger != 0:
		return fmt.Sprintf("The keys of %s are integers. If most are small, index an array by those, and keep the map for the rest.", name)
	}
	return fmt.Sprintf("If the same key is looked up in %s again and again, do that once, where the key first appears, and keep the entry. If the keys are few and fixed, a switch is faster; if most such maps have only a few, so is a slice of pairs.", name)
}

// interfaceField returns a struct's first field that is an interface, or nil.
func interfaceField(t types.Type) *types.Var {
	if fields, ok := t.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if types.IsInterface(field.Type()) {
				return field
			}
		}
	}
	return nil
}

// isForeign reports whether t is a named type of another package than fn's, and of no module.
func isForeign(fn *syntax.Func, t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Pkg() != fn.Pkg.Types && fn.Effects.IsStandard(named.Obj().Pkg())
}

// usesOfEntry counts the places in a function that read, and that set, the same m[k] as entry, which may be nil.
func usesOfEntry(fn *syntax.Func, entry *ast.IndexExpr) (reads, writes int) {
	for c, other := range syntax.Within[*ast.IndexExpr](fn.Cursor) {
		switch {
		case entry == nil, syntax.Text(other) != syntax.Text(entry), !slices.Equal(fn.VarsIn(other), fn.VarsIn(entry)):
		case c.ParentEdgeKind() == edge.AssignStmt_Lhs:
			writes++
		default:
			reads++
		}
	}
	return reads, writes
}
