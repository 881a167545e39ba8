package inputs

import (
	"go/types"
	"slices"
)

// maxInstantiations bounds the search for type arguments.
const maxInstantiations = 5000

// instances returns fn itself or, if it is generic, a few instantiations.
func (c *Catalog) instances(fn *types.Func) []*Func {
	sig := fn.Signature()
	generic, count := types.Type(sig), sig.TypeParams().Len()
	if sig.RecvTypeParams().Len() > 0 {
		generic, count = namedOf(sig.Recv().Type()).Origin(), sig.RecvTypeParams().Len()
	}
	if count == 0 {
		return []*Func{c.function(fn, sig, nil)}
	}
	var funcs []*Func
	for _, first := range []types.BasicKind{types.Int, types.String, types.Float64} {
		instance, args := instantiate(generic, count, c.typeArguments(types.Typ[first]))
		var f *Func
		switch instance := instance.(type) {
		case *types.Signature:
			f = c.function(fn, instance, args)
		case *types.Named:
			object, _, _ := types.LookupFieldOrMethod(instance, true, fn.Pkg(), fn.Name())
			f = c.function(object.(*types.Func), object.(*types.Func).Signature(), nil)
		default:
			return nil
		}
		if !slices.Contains(funcs, f) {
			funcs = append(funcs, f)
		}
	}
	return funcs
}

// isGeneric reports whether fn has type parameters of its own, as a method may from Go 1.27.
func isGeneric(fn *types.Func) bool { return fn.Signature().TypeParams().Len() > 0 }

// typeArguments returns the types to try, those made from first before the rest.
func (c *Catalog) typeArguments(first types.Type) []types.Type {
	var list []types.Type
	for _, t := range []types.Type{first, types.Typ[types.Int], types.Typ[types.String], types.Typ[types.Float64], types.Typ[types.Uint8]} {
		if !slices.Contains(list, t) {
			list = append(list, t, types.NewSlice(t), types.NewMap(t, t))
		}
	}
	scope := c.pkg.New.Types.Scope()
	for _, name := range scope.Names() {
		object, isType := scope.Lookup(name).(*types.TypeName)
		if named, ok := scope.Lookup(name).Type().(*types.Named); isType && ok && named.TypeParams() == nil && named.NumMethods() > 0 && c.nameable(named) {
			list = append(list, object.Type(), types.NewPointer(named))
		}
	}
	return list
}

// instantiate tries combinations of candidates in order until the constraints hold.
func instantiate(generic types.Type, count int, candidates []types.Type) (types.Type, []types.Type) {
	tries := 0
	// Widening the choice step by step reaches S ~[]E long before it has tried every E.
	for width := 1; width <= len(candidates); width++ {
		for combination := 0; tries < maxInstantiations; combination++ {
			args, rest := make([]types.Type, count), combination
			for i := range args {
				args[i], rest = candidates[rest%width], rest/width
			}
			if rest > 0 {
				break
			}
			if !slices.Contains(args, candidates[width-1]) {
				continue
			}
			tries++
			if instance, err := types.Instantiate(nil, generic, args, true); err == nil {
				return instance, args
			}
		}
	}
	return nil, nil
}
