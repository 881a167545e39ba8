package inputs

import (
	"go/types"
	"iter"
	"slices"

	"github.com/hone/hone/internal/change"
)

// maxInstantiations bounds the search for type arguments.
const maxInstantiations = 5000

// instances returns fn itself or, if it is generic, a few instantiations.
func (c *Catalog) instances(fn *types.Func) []*Func {
	if sig := fn.Signature(); sig.TypeParams().Len()+sig.RecvTypeParams().Len() == 0 {
		return []*Func{c.function(fn, sig, nil)}
	}
	var funcs []*Func
	for _, first := range []types.BasicKind{types.Int, types.String, types.Float64} {
		f := c.instance(fn, c.typeArguments(types.Typ[first]), func(*types.Signature) bool { return true })
		if f == nil {
			return nil
		}
		if !slices.Contains(funcs, f) {
			funcs = append(funcs, f)
		}
	}
	return funcs
}

// instance returns the first instantiation of a generic function or method whose signature fits, or nil.
func (c *Catalog) instance(fn *types.Func, candidates []types.Type, fits func(*types.Signature) bool) *Func {
	sig := fn.Signature()
	generic, count := types.Type(sig), sig.TypeParams().Len()
	if sig.RecvTypeParams().Len() > 0 {
		generic, count = namedOf(sig.Recv().Type()).Origin(), sig.RecvTypeParams().Len()
	}
	for instance, args := range instantiations(generic, count, candidates) {
		object := fn
		if _, isType := instance.(*types.Named); isType {
			method, _, _ := types.LookupFieldOrMethod(instance, true, fn.Pkg(), fn.Name())
			object, instance, args = method.(*types.Func), method.Type(), nil
		}
		if sig := instance.(*types.Signature); fits(sig) {
			return c.function(object, sig, args)
		}
	}
	return nil
}

// recordedInstance returns the instantiation that has the recorded types, of its arguments and then of any results, or nil.
func (c *Catalog) recordedInstance(fn *types.Func, spellings []string) *Func {
	var recorded, candidates []types.Type
	for _, spelling := range spellings {
		t := c.spelledType(spelling)
		recorded, candidates = append(recorded, t), appendParts(candidates, t)
	}
	return c.instance(fn, candidates, func(sig *types.Signature) bool {
		vars := slices.AppendSeq(change.Parameters(sig), sig.Results().Variables())
		return len(vars) >= len(recorded) && slices.EqualFunc(vars[:len(recorded)], recorded, func(param *types.Var, t types.Type) bool {
			return t == nil || types.AssignableTo(t, param.Type())
		})
	})
}

// appendParts appends a type and those that it is made of, unless the list has them.
func appendParts(list []types.Type, t types.Type) []types.Type {
	if t == nil || slices.ContainsFunc(list, func(known types.Type) bool { return types.Identical(known, t) }) {
		return list
	}
	var parts []types.Type
	switch t := t.(type) {
	case *types.Map:
		parts = append(parts, t.Key(), t.Elem())
	case interface{ Elem() types.Type }:
		parts = append(parts, t.Elem())
	case *types.Signature:
		parts = slices.Concat(typesOf(t.Params()), typesOf(t.Results()))
	case *types.Named:
		parts = slices.Collect(t.TypeArgs().Types())
	}
	list = append(list, t)
	for _, part := range parts {
		list = appendParts(list, part)
	}
	return list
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

// instantiations yields the combinations of candidates, in order, for which the constraints hold.
func instantiations(generic types.Type, count int, candidates []types.Type) iter.Seq2[types.Type, []types.Type] {
	return func(yield func(types.Type, []types.Type) bool) {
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
				if instance, err := types.Instantiate(nil, generic, args, true); err == nil && !yield(instance, args) {
					return
				}
			}
		}
	}
}
