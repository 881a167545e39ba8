package poolcheck

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/effects"
)

// An origin is where a walk first meets its object.
type origin struct {
	at      ssa.Instruction // nil for the function's entry
	value   ssa.Value       // the object, if it is a value
	cell    place           // the variable that holds it, if any
	putBack bool            // at lent it to a callback, and has released it
}

// releasedIn returns the origins of all that fn may put into a pool.
func (c *checker) releasedIn(fn *ssa.Function) []origin {
	t := tracer{checker: c, fn: fn, seen: map[ssa.Value]bool{}}
	for instr := range instructions(fn) {
		call, ok := instr.(ssa.CallInstruction)
		if !ok {
			continue
		}
		for _, e := range c.summaryOf(call.Common()).Effects {
			if !e.releases() {
				continue
			}
			input := c.inputsOfCall(call.Common())[e.Input]
			if !e.Indirect {
				t.traceValue(input)
				continue
			}
			cell := placeOf(input).then(e.Path)
			if !cell.isElement() {
				t.origins = append(t.origins, origin{at: instr, cell: cell})
				t.traceCell(cell)
			}
		}
	}
	return t.origins
}

// A tracer goes back from a released value to where it came from.
type tracer struct {
	*checker
	fn      *ssa.Function
	seen    map[ssa.Value]bool
	origins []origin
}

func (t *tracer) traceValue(v ssa.Value) {
	if t.seen[v] || !isReference(v.Type()) {
		return
	}
	t.seen[v] = true
	if sources := t.sourcesOf(v); sources != nil {
		for _, source := range sources {
			t.traceValue(source)
		}
		return
	}
	switch v := v.(type) {
	case *ssa.Parameter:
		t.origins = append(t.origins, origin{value: v})
	case ssa.Instruction:
		start := origin{at: v, value: v.(ssa.Value)}
		if addr := effects.Loaded(start.value); addr != nil && !placeOf(addr).isElement() {
			start.cell = placeOf(addr)
			t.traceCell(start.cell)
		}
		t.origins = append(t.origins, start)
	}
}

// traceCell traces whatever is stored in cell or loaded from it.
func (t *tracer) traceCell(cell place) {
	for instr := range instructions(t.fn) {
		switch instr := instr.(type) {
		case *ssa.Store:
			if placeOf(instr.Addr) == cell {
				t.traceValue(instr.Val)
			}
		case *ssa.UnOp:
			if addr := effects.Loaded(instr); addr != nil && placeOf(addr) == cell {
				t.traceValue(instr)
			}
		}
	}
}

// sourcesOf returns the values of which v is only another form.
func (t *tracer) sourcesOf(v ssa.Value) []ssa.Value {
	if x := converted(v); x != nil {
		return []ssa.Value{x}
	}
	switch v := v.(type) {
	case *ssa.Phi:
		return v.Edges
	case *ssa.Slice:
		if effects.Is[*types.Slice](v.X.Type()) {
			return []ssa.Value{v.X}
		}
	case *ssa.Call:
		if args := effects.Builtin(v, "append"); args != nil {
			if _, isNil := args[0].(*ssa.Const); !isNil {
				return args[:1]
			}
		}
		for _, e := range t.summaryOf(&v.Call).Effects {
			if !e.Indirect && !slices.ContainsFunc(e.Outcomes, returnsAnother) {
				return t.inputsOfCall(&v.Call)[e.Input:][:1]
			}
		}
	}
	return nil
}

func returnsAnother(o outcome) bool { return len(o.Results) != 1 || o.Results[0].Ref.Relation != same }

// converted returns x if v is x under another type.
func converted(v ssa.Value) ssa.Value {
	switch v := v.(type) {
	case *ssa.MakeInterface:
		return v.X
	case *ssa.ChangeInterface:
		return v.X
	case *ssa.ChangeType:
		return v.X
	case *ssa.SliceToArrayPointer:
		return v.X
	case *ssa.TypeAssert:
		if !v.CommaOk {
			return v.X
		}
	case *ssa.Extract:
		if assert, ok := v.Tuple.(*ssa.TypeAssert); ok && v.Index == 0 {
			return assert.X
		}
	}
	return nil
}
