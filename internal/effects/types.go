package effects

import (
	"go/types"
	"reflect"
	"slices"
)

// anyPart reports whether t, or a field or array element somewhere within it, matches.
func anyPart(t types.Type, match func(types.Type) bool) bool {
	if match(t) {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		return anyPart(t.Elem(), match)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return anyPart(f.Type(), match) })
	case *types.Tuple:
		return slices.ContainsFunc(slices.Collect(t.Variables()), func(v *types.Var) bool { return anyPart(v.Type(), match) })
	}
	return false
}

// HasReferences reports whether a copy of a value of type t may share changeable memory with it.
// What a function captures does not count.
func HasReferences(t types.Type) bool {
	return anyPart(t, func(t types.Type) bool {
		switch t := t.Underlying().(type) {
		case *types.Pointer, *types.Slice, *types.Map, *types.Chan, *types.Interface:
			return true
		case *types.Basic:
			return t.Kind() == types.UnsafePointer
		}
		return false
	})
}

// HasPointers reports whether a value of type t may keep other memory alive.
func HasPointers(t types.Type) bool {
	return HasReferences(t) || anyPart(t, isString) || anyPart(t, isFunc)
}

// Contains reports whether a variable of type outer may have one of type inner within it, or be one.
func Contains(outer, inner types.Type) bool {
	return anyPart(outer, func(t types.Type) bool { return mayBeAlike(t, inner) })
}

// IsGeneric reports whether the size of t depends on a type parameter.
func IsGeneric(t types.Type) bool { return anyPart(t, isTypeParam) }

// IsCopyable reports whether a value of type t neither knows its own address nor holds a lock.
func IsCopyable(t types.Type) bool {
	return !anyPart(t, func(t types.Type) bool {
		named, ok := types.Unalias(t).(*types.Named)
		if !ok || named.Obj().Pkg() == nil {
			return false
		}
		path := named.Obj().Pkg().Path()
		locks := path == "sync" || path == "sync/atomic" || named.Obj().Name() == "noCopy"
		return locks || IsNamed(t, "strings.Builder")
	})
}

// IsNamed reports whether t is the named type, as in "bytes.Buffer" or "*encoding/json.Decoder".
func IsNamed(t types.Type, name string) bool {
	prefix := ""
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t, prefix = pointer.Elem(), "*"
	}
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Pkg() != nil && prefix+named.Obj().Pkg().Path()+"."+named.Obj().Name() == name
}

// mayBeAlike reports whether a and b have one underlying type, or might for some type arguments:
// the body of a generic function speaks of List[T] where its caller has a List[int].
func mayBeAlike(a, b types.Type) bool {
	if isTypeParam(a) || isTypeParam(b) {
		return true
	}
	a, b = a.Underlying(), b.Underlying()
	switch {
	case types.Identical(a, b):
		return true
	case reflect.TypeOf(a) != reflect.TypeOf(b), !hasTypeParam(a) && !hasTypeParam(b):
		return false
	}
	x, ok := a.(*types.Struct)
	return !ok || slices.EqualFunc(slices.Collect(x.Fields()), slices.Collect(b.(*types.Struct).Fields()),
		func(f, g *types.Var) bool { return f.Name() == g.Name() })
}

// hasTypeParam reports whether t may be spelled with a type parameter.
func hasTypeParam(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return false
	case *types.Named:
		local := t.Obj().Pkg() != nil && t.Obj().Parent() != t.Obj().Pkg().Scope() // perhaps to a generic function
		return local || slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), hasTypeParam)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return hasTypeParam(f.Type()) })
	case *types.Map:
		return hasTypeParam(t.Key()) || hasTypeParam(t.Elem())
	case interface{ Elem() types.Type }:
		return hasTypeParam(t.Elem())
	}
	return true
}

// IsPlain reports whether values of type t carry no code and no address that could be printed.
func IsPlain(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return true
	case *types.Slice:
		return IsPlain(t.Elem())
	case *types.Array:
		return IsPlain(t.Elem())
	case *types.Map:
		return IsPlain(t.Key()) && IsPlain(t.Elem())
	case *types.Named:
		return Is[*types.Basic](t) && t.NumMethods() == 0
	}
	return false
}

// element returns the type of what a pointer, slice or map refers to, or else t itself.
func element(t types.Type) types.Type {
	if m, ok := t.Underlying().(*types.Map); ok {
		return types.NewTuple(types.NewVar(0, nil, "", m.Key()), types.NewVar(0, nil, "", m.Elem()))
	}
	if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		return container.Elem()
	}
	return t
}

func pointee(t types.Type) types.Type {
	if isPointer(t) {
		return element(t)
	}
	return t
}

// Is reports whether the underlying type of t is a T.
func Is[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

// HasInfo reports whether t, which may be nil, is a basic type with any of the properties.
func HasInfo(t types.Type, info types.BasicInfo) bool {
	if t == nil {
		return false
	}
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

func isPointer(t types.Type) bool  { return Is[*types.Pointer](t) }
func isFunc(t types.Type) bool     { return Is[*types.Signature](t) }
func isString(t types.Type) bool   { return HasInfo(t, types.IsString) }
func isIterator(t types.Type) bool { return IsNamed(t, "iter.Seq") || IsNamed(t, "iter.Seq2") }
func isBuffer(t types.Type) bool   { return IsNamed(t, "bytes.Buffer") }

// IsError reports whether t is error.
func IsError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

func isTypeParam(t types.Type) bool {
	_, ok := types.Unalias(t).(*types.TypeParam)
	return ok
}
