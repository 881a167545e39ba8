// Package unused finds work whose product a caller never reads.
//
// It follows a hot line forwards, on SSA form, to all that the line contributes:
// results of its function, and fields. It then follows what carries each field out
// through the sampled callers. Unlike a rule, it takes a call that it cannot see
// into to change nothing, unless the call's name says otherwise.
package unused

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/effects"
)

// maxDepth bounds how many calls or types a question is followed through.
const maxDepth = 5

// Find reports whether the stack's first line serves only to fill fields or results that the stack's callers never read.
func Find(stack syntax.Stack) (claim syntax.Claim, ok bool) {
	t := newTrail(stack)
	if len(t.calls) == 0 {
		return claim, false
	}
	p := &product{trail: t, seen: map[any]bool{}, makers: map[*ssa.Function]bool{t.funcs[0]: true}, reach: 1}
	for _, instr := range workOf(stack[0], t.funcs[0]) {
		p.depends(instr)
	}
	// A function with one result, or that can fail, may be called for its errors or effects alone.
	if len(p.results) > 0 && (p.fallible || t.funcs[0].Signature.Results().Len() < 2) {
		return claim, false
	}
	if p.needed || len(p.results)+len(p.fields) == 0 {
		return claim, false
	}
	claim.Reach, claim.Key = p.reach, strings.Join(slices.Concat(p.results, p.fields), " and ")
	claim.Notes = append(p.notes, stack[p.reach].Notef(t.calls[p.reach-1], "never reads %s", claim.Key))
	return claim, true
}

// workOf returns the call that a frame was making, or else all the instructions of its line.
func workOf(f syntax.Frame, fn *ssa.Function) (work []ssa.Instruction) {
	_, call := f.Call()
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			// A variable that is declared on the line has other uses too.
			onLine := f.Line(instr.Pos()) == f.At && !syntax.Is[*ssa.Alloc](instr) && !syntax.Is[*ssa.DebugRef](instr)
			if call == nil && onLine || call != nil && instr.Pos() == call.Lparen {
				work = append(work, instr)
			}
		}
	}
	return work
}

// A trail is a sampled stack in SSA form, as far as each frame calls the one before it directly.
type trail struct {
	stack syntax.Stack
	funcs []*ssa.Function
	calls []*ssa.Call // calls[i] is that of funcs[i], in funcs[i+1]
	// passed holds the argument for each parameter, of the calls on the stack and of those that were followed.
	passed map[ssa.Value]ssa.Value
}

func newTrail(stack syntax.Stack) *trail {
	t := &trail{stack: stack, passed: map[ssa.Value]ssa.Value{}}
	for i := 0; i < len(stack) && len(stack) > 1 && stack[i].Decl() != nil; i++ {
		f := stack[i]
		fn := f.Effects.Body(f.Info.Defs[f.Decl().Name].(*types.Func))
		if fn == nil {
			break
		}
		if i > 0 {
			work := workOf(f, fn)
			if !f.Calls(stack[i-1]) || len(work) != 1 || !syntax.Is[*ssa.Call](work[0]) {
				break
			}
			t.calls = append(t.calls, work[0].(*ssa.Call))
		}
		t.funcs = append(t.funcs, fn)
	}
	for i, call := range t.calls {
		t.bind(t.funcs[i].Params, effects.Inputs(call.Common()))
	}
	return t
}

// bind notes what some parameters stand for, and reports whether a function among them was another before.
func (t *trail) bind(params []*ssa.Parameter, args []ssa.Value) (rebound bool) {
	for i, param := range params[:min(len(params), len(args))] {
		if earlier := t.passed[param]; earlier == nil {
			t.passed[param] = args[i]
		} else if syntax.Is[*types.Signature](param.Type().Underlying()) && t.origin(earlier) != t.origin(args[i]) {
			rebound = true
		}
	}
	return rebound
}

// origin sees through parameters, conversions, and variables that get only one value.
func (t *trail) origin(v ssa.Value) ssa.Value {
	for range maxDepth * maxDepth {
		if values := storedIn(effects.Loaded(v)); len(values) == 1 {
			v = values[0]
		} else if converted, ok := v.(*ssa.ChangeType); ok {
			v = converted.X
		} else if t.passed[v] != nil {
			v = t.passed[v]
		}
	}
	return v
}

// storedIn returns the values that a local variable is given.
func storedIn(cell ssa.Value) (values []ssa.Value) {
	if cell, ok := cell.(*ssa.Alloc); ok {
		for _, user := range *cell.Referrers() {
			if store, ok := user.(*ssa.Store); ok && store.Addr == cell {
				values = append(values, store.Val)
			}
		}
	}
	return values
}

// roots returns the variables, and the memory, through which v is reached. It stops at the parameters of the stack's functions.
func (t *trail) roots(v ssa.Value) (roots []ssa.Value) {
	for queue, seen := []ssa.Value{v}, map[ssa.Value]bool{}; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		if seen[v] {
			continue
		}
		seen[v] = true
		if outer := outside(v); outer != nil {
			queue = append(append(queue, outer), storedIn(effects.Loaded(v))...)
		} else if t.passed[v] != nil && !slices.Contains(t.funcs, v.Parent()) {
			queue = append(queue, t.passed[v])
		} else if !syntax.Is[*ssa.Const](v) {
			roots = append(roots, v)
		}
	}
	return roots
}

// outside returns the value that v is a part or a view of, or nil.
func outside(v ssa.Value) ssa.Value {
	switch v.(type) {
	case *ssa.FieldAddr, *ssa.Field, *ssa.IndexAddr, *ssa.Index, *ssa.Lookup, *ssa.Slice, *ssa.UnOp,
		*ssa.Extract, *ssa.Next, *ssa.Range, *ssa.MakeInterface, *ssa.ChangeInterface, *ssa.ChangeType, *ssa.TypeAssert:
		return *v.(ssa.Instruction).Operands(nil)[0]
	}
	if args := effects.Builtin(v, "append"); args != nil {
		return args[0]
	}
	return nil
}

// isShared reports whether a root is memory that its function did not make.
func isShared(root ssa.Value) bool {
	return syntax.Is[*ssa.Parameter](root) || syntax.Is[*ssa.Global](root) || syntax.Is[*ssa.FreeVar](root)
}

// callee returns the function or method that a call names, and the user's code that it runs. Either may be nil.
func (t *trail) callee(call *ssa.CallCommon) (*types.Func, *ssa.Function) {
	if call.IsInvoke() {
		return call.Method, nil
	}
	return t.function(call.Value)
}

func (t *trail) function(v ssa.Value) (*types.Func, *ssa.Function) {
	switch v := t.origin(v).(type) {
	case *ssa.MakeClosure:
		return nil, v.Fn.(*ssa.Function)
	case *ssa.Function:
		if declared, ok := v.Object().(*types.Func); ok {
			return declared.Origin(), t.stack[0].Effects.Body(declared)
		}
		return nil, v
	}
	return nil, nil
}
