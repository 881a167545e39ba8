package effects

import (
	"cmp"
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// A callee is what a call runs. If it has neither a body nor a summary, it is unknown.
type callee struct {
	name    string // as a message shows it
	body    *ssa.Function
	summary *Summary
}

// callee resolves a call in this package. The type behind an interface may be given.
func (p *Package) callee(call *ssa.CallCommon, dynamic types.Type) callee {
	if p.mayBeOverridden(call) {
		return callee{name: nameOf(call.Value)}
	}
	if !call.IsInvoke() {
		return p.function(call.Value)
	}
	if dynamic != nil {
		found, path, _ := types.LookupFieldOrMethod(dynamic, false, call.Method.Pkg(), call.Method.Name())
		// A promoted method, or one of a value behind a pointer, has another receiver than this.
		if method, ok := found.(*types.Func); ok && len(path) == 1 && isPointer(dynamic) == isPointer(method.Signature().Recv().Type()) {
			return p.declared(method)
		}
		return callee{name: call.Method.Name()}
	}
	c := p.declared(call.Method)
	c.name = nameOf(call.Value) + "." + call.Method.Name()
	return c
}

// function resolves a function value.
func (p *Package) function(v ssa.Value) callee {
	switch fn := p.settled(v).(type) {
	case *ssa.MakeClosure:
		return callee{name: nameOf(v), body: fn.Fn.(*ssa.Function)}
	case *ssa.Function:
		fn = cmp.Or(fn.Origin(), fn)
		// A method expression is a wrapper, which takes the receiver as a parameter.
		if obj, ok := fn.Object().(*types.Func); ok && (obj.Signature().Recv() == nil) == (fn.Signature.Recv() == nil) {
			return p.declared(obj.Origin())
		}
		if fn.Blocks != nil {
			return callee{name: nameOf(v), body: fn}
		}
	case *ssa.Call:
		// The iterators of the standard library only call what they are given.
		if maker := fn.Call.StaticCallee(); maker != nil && p.function(maker).summary != nil && isIterator(fn.Type()) {
			return callee{name: maker.Name(), summary: &Summary{inputs: []Use{reads}}}
		}
	}
	return callee{name: nameOf(v)}
}

// Body returns the code of one of the module's functions, in naive SSA form, or nil if it cannot be followed.
func (p *Package) Body(fn *types.Func) *ssa.Function { return p.declared(fn.Origin()).body }

func (p *Package) declared(fn *types.Func) callee {
	c := callee{name: fn.Name()}
	if fn.Pkg() == nil || p.varies(fn) {
		return c
	}
	if fn.Pkg() != p.Types && fn.Signature().Recv() == nil {
		c.name = fn.Pkg().Name() + "." + c.name
	}
	standard := p.IsStandard(fn.Pkg()) && fn.Pkg() != p.Types
	if standard {
		c.summary = Standard(fn.FullName())
	}
	abstract := fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type())
	vague := standard && (c.summary == nil || c.summary.Input(1)&Keeps != 0)
	switch {
	case IsIOMethod(fn) && (abstract || vague):
		c.summary = promised[fn.Name()]
	case !standard:
		if home := p.home(fn); home != nil {
			if body := home.ssa().functions[fn.Origin().FullName()]; body != nil && body.Blocks != nil {
				c.body = body
			}
		}
	}
	return c
}

// Inputs returns the values that a call passes, the receiver first.
func Inputs(call *ssa.CallCommon) []ssa.Value {
	if call.IsInvoke() {
		return append([]ssa.Value{call.Value}, call.Args...)
	}
	return call.Args
}

// nameOf returns the last variable or field by which v was reached.
func nameOf(v ssa.Value) string {
	switch v := v.(type) {
	case *ssa.UnOp:
		return nameOf(v.X)
	case *ssa.IndexAddr:
		return nameOf(v.X)
	case *ssa.Slice:
		return nameOf(v.X)
	case *ssa.FieldAddr:
		return Field(v).Name()
	case *ssa.Alloc:
		return v.Comment
	case *ssa.Global, *ssa.FreeVar, *ssa.Parameter, *ssa.Function:
		return v.Name()
	}
	return "a computed value"
}
