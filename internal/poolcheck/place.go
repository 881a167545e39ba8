package poolcheck

import (
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/effects"
)

// A place names a value by how it is reached, so that two loads of s.buf,
// which SSA keeps apart, are known to be one. The place of a pointer also names
// the variable that it points to.
type place struct {
	base ssa.Value
	path string // steps: "/name" takes a field's address, "/*" loads, "/[]" is any element
}

const (
	loadStep    = "/*"
	elementStep = "/[]"
)

func placeOf(v ssa.Value) place {
	switch v := v.(type) {
	case *ssa.FieldAddr:
		return placeOf(v.X).then("/" + effects.Field(v).Name())
	case *ssa.IndexAddr:
		return placeOf(v.X).then(elementStep)
	case *ssa.Lookup:
		return placeOf(v.X).then(elementStep + loadStep)
	case *ssa.Extract:
		if lookup, ok := v.Tuple.(*ssa.Lookup); ok && v.Index == 0 {
			return placeOf(lookup)
		}
	case *ssa.Slice:
		return placeOf(v.X)
	case *ssa.ChangeType:
		return placeOf(v.X)
	case *ssa.MakeInterface:
		return placeOf(v.X)
	case *ssa.UnOp:
		if v.Op != token.MUL {
			break
		}
		if param := spilledParameter(v.X); param != nil {
			return place{base: param}
		}
		return placeOf(v.X).then(loadStep)
	}
	return place{base: v}
}

// spilledParameter returns the parameter that cell holds, if it never holds
// anything else. A parameter lives in a cell once a closure captures it.
func spilledParameter(cell ssa.Value) *ssa.Parameter {
	alloc, ok := cell.(*ssa.Alloc)
	if !ok {
		return nil
	}
	var param *ssa.Parameter
	for _, instr := range *alloc.Referrers() {
		if store, ok := instr.(*ssa.Store); ok && store.Addr == cell {
			if param != nil {
				return nil
			}
			if param, ok = store.Val.(*ssa.Parameter); !ok {
				return nil
			}
		}
	}
	return param
}

func (p place) then(steps string) place { return place{p.base, p.path + steps} }

// contains reports whether q is p or is reached through it.
func (p place) contains(q place) bool {
	rest, ok := strings.CutPrefix(q.path, p.path)
	return p.base == q.base && ok && (rest == "" || rest[0] == '/')
}

// outlivesCall reports whether the function's caller can reach p.
func (p place) outlivesCall() bool {
	switch p.base.(type) {
	case *ssa.Parameter, *ssa.FreeVar, *ssa.Global:
		return true
	}
	return false
}

func (p place) isElement() bool { return strings.Contains(p.path, elementStep) }

// name returns the last field or variable on the way to p.
func (p place) name() string {
	steps := strings.Split(p.path, "/")
	for i := len(steps) - 1; i > 0; i-- {
		if token.IsIdentifier(steps[i]) {
			return steps[i]
		}
	}
	if alloc, ok := p.base.(*ssa.Alloc); ok {
		return alloc.Comment
	}
	return p.base.Name()
}

func (p place) String() string {
	if p.base == nil {
		return p.path
	}
	return p.base.Name() + p.path
}

// isReference reports whether a value of type t can stand for a pooled object.
func isReference(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Chan, *types.Interface:
		return true
	}
	return false
}

func isAggregate(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return true
	}
	return false
}

// instructions yields every instruction of fn.
func instructions(fn *ssa.Function) func(yield func(ssa.Instruction) bool) {
	return func(yield func(ssa.Instruction) bool) {
		for _, block := range fn.Blocks {
			for _, instr := range block.Instrs {
				if !yield(instr) {
					return
				}
			}
		}
	}
}
