package poolcheck

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/effects"
)

// A condition is x == y or x < y, or without an operator, that x is true or not
// nil. Remembering them rules out paths such as "kept, yet not kept".
type condition struct {
	x, y place
	op   token.Token
}

type decision struct {
	holds bool
	by    *ssa.If // the branch that took it, which may decide otherwise next time
}

// A truth says whether a value is true or not nil.
type truth uint8

const (
	unknown truth = iota
	yes
	no
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

// conditionOf returns the condition that v tests, and the value of v when it holds.
func conditionOf(v ssa.Value) (c condition, sense bool) {
	switch v := v.(type) {
	case *ssa.UnOp:
		if v.Op == token.NOT {
			c, sense = conditionOf(v.X)
			return c, !sense
		}
	case *ssa.BinOp:
		if x := comparedWithNil(v); x != nil {
			return condition{x: operand(x)}, v.Op == token.NEQ
		}
		x, y := operand(v.X), operand(v.Y)
		switch v.Op {
		case token.EQL, token.NEQ:
			return condition{x, y, token.EQL}, v.Op == token.EQL
		case token.LSS, token.GEQ:
			return condition{x, y, token.LSS}, v.Op == token.LSS
		case token.GTR, token.LEQ:
			return condition{y, x, token.LSS}, v.Op == token.GTR
		}
	}
	return condition{x: operand(v)}, true
}

func comparedWithNil(v ssa.Value) ssa.Value {
	if cmp, ok := v.(*ssa.BinOp); ok {
		if c, ok := cmp.Y.(*ssa.Const); ok && c.IsNil() {
			return cmp.X
		}
	}
	return nil
}

func operand(v ssa.Value) place {
	if c, ok := v.(*ssa.Const); ok {
		return place{path: c.String()}
	}
	if args := effects.Builtin(v, "len"); args != nil && !placeOf(args[0]).isElement() {
		return placeOf(args[0]).then("/#")
	}
	if p := placeOf(v); !p.isElement() {
		return p
	}
	return place{base: v}
}

func (s *state) truth(v ssa.Value) truth {
	switch v := v.(type) {
	case *ssa.Const:
		if v.Value != nil && v.Value.Kind() == constant.Bool {
			return truthOf(constant.BoolVal(v.Value))
		}
		if v.IsNil() {
			return no
		}
		return unknown
	case *ssa.MakeInterface:
		return yes
	case *ssa.Call:
		if name := calleeName(&v.Call); name == "errors.New" || name == "fmt.Errorf" {
			return yes
		}
	}
	if _, sentinel := effects.Loaded(v).(*ssa.Global); sentinel && effects.IsError(v.Type()) {
		return yes
	}
	c, sense := conditionOf(v)
	if d, ok := s.known[c]; ok {
		return truthOf(d.holds == sense)
	}
	return unknown
}

// assumeReached records the branches that every path to block has taken.
func (s *state) assumeReached(block *ssa.BasicBlock, recurring map[condition]bool) {
	for ; block.Idom() != nil; block = block.Idom() {
		from := block.Idom()
		branch, ok := from.Instrs[len(from.Instrs)-1].(*ssa.If)
		if !ok || len(block.Preds) != 1 {
			continue
		}
		c, sense := conditionOf(branch.Cond)
		if _, later := s.known[c]; recurring[c] && !later {
			s.known[c] = decision{holds: (block == from.Succs[0]) == sense, by: branch}
		}
	}
}

// learn records the truth of a flag or an error.
func (s *state) learn(p place, t types.Type, value truth) {
	if value != unknown && isFlag(t) {
		s.known[condition{x: p}] = decision{holds: value == yes}
	}
}

func isFlag(t types.Type) bool { return effects.HasInfo(t, types.IsBoolean) || effects.IsError(t) }

// recurringConditions returns those that are worth remembering in fn: the ones
// tested twice, and the ones that are passed on.
func recurringConditions(fn *ssa.Function) map[condition]bool {
	tested, recurring := map[condition]bool{}, map[condition]bool{}
	for instr := range instructions(fn) {
		switch instr := instr.(type) {
		case *ssa.If:
			c, _ := conditionOf(instr.Cond)
			recurring[c] = recurring[c] || tested[c]
			tested[c] = true
		case *ssa.Phi, *ssa.Return, *ssa.Store:
			for _, v := range instr.Operands(nil) {
				if _, phi := instr.(*ssa.Phi); phi || isFlag((*v).Type()) {
					c, _ := conditionOf(*v)
					recurring[c] = true
				}
			}
		}
	}
	return recurring
}

// measuresSize reports whether v is computed from a length or a capacity.
func measuresSize(v ssa.Value, depth int) bool {
	instr, ok := v.(ssa.Instruction)
	if !ok || depth == 0 {
		return false
	}
	if call, ok := v.(*ssa.Call); ok {
		switch methodName(&call.Call) {
		case "len", "cap", "Len", "Cap", "Size":
			return true
		}
	}
	return slices.ContainsFunc(instr.Operands(nil), func(x *ssa.Value) bool { return measuresSize(*x, depth-1) })
}
