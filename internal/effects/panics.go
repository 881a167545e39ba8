package effects

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"
)

func (s *survey) notePanic(instr ssa.Instruction) {
	var pointer ssa.Value
	safe := true
	switch instr := instr.(type) {
	case *ssa.FieldAddr:
		pointer = instr.X
	case *ssa.UnOp:
		pointer = Loaded(instr)
	case *ssa.Store:
		pointer = instr.Addr
	case *ssa.IndexAddr:
		pointer, safe = instr.X, s.inBounds(instr, instr.X, instr.Index)
	case *ssa.Index:
		safe = s.inBounds(instr, instr.X, instr.Index)
	case *ssa.Slice:
		withinArray := isPointer(instr.X.Type()) && atLeast(instr.High, 0) // the compiler has checked that
		pointer, safe = instr.X, instr.Low == nil && (instr.High == nil || withinArray)
	case *ssa.Lookup:
		safe = !anyPart(instr.Index.Type(), types.IsInterface) // its value may not be hashable
	case *ssa.MapUpdate:
		_, made := s.settled(instr.Map).(*ssa.MakeMap)
		if safe = !anyPart(instr.Key.Type(), types.IsInterface); !made {
			s.note(&s.Derefs, instr, "assigns to a map that may be nil")
		}
	case *ssa.BinOp:
		switch instr.Op {
		case token.QUO, token.REM:
			_, constant := instr.Y.(*ssa.Const)
			safe = constant || HasInfo(instr.Y.Type(), types.IsFloat|types.IsComplex)
		case token.SHL, token.SHR:
			safe = atLeast(instr.Y, 0) || HasInfo(instr.Y.Type(), types.IsUnsigned)
		case token.EQL, token.NEQ:
			safe = !anyPart(instr.X.Type(), types.IsInterface) || isNil(instr.X) || isNil(instr.Y)
		}
	case *ssa.TypeAssert:
		safe = instr.CommaOk
	case *ssa.MakeSlice:
		safe = isSize(instr.Len) && isSize(instr.Cap)
	case *ssa.Panic, *ssa.SliceToArrayPointer, *ssa.MultiConvert, *ssa.MakeChan:
		safe = false
	}
	if !safe {
		s.note(&s.Panics, instr, "may panic")
	}
	switch pointer.(type) {
	case nil, *ssa.Alloc, *ssa.Global, *ssa.FreeVar, *ssa.FieldAddr, *ssa.IndexAddr, *ssa.Phi:
		// Only a loop's variables are merged by a Phi, in the naive form.
	default:
		if isPointer(pointer.Type()) {
			s.note(&s.Derefs, instr, "follows a pointer that may be nil")
		}
	}
}

func isSize(v ssa.Value) bool { return atLeast(v, 0) || lengthOf(v) != nil }

// inBounds reports whether the branches on the way to instr show that index is within table:
//
//	if k < 0 || int(k) >= len(names) {
//		return "unknown"
//	}
//	return names[k]
func (s *survey) inBounds(instr ssa.Instruction, table, index ssa.Value) bool {
	array, isArray := pointee(table.Type()).Underlying().(*types.Array)
	if _, constant := index.(*ssa.Const); constant && isArray {
		return true
	}
	if counter, ok := Loaded(index).(*ssa.Alloc); ok && counter.Comment == "rangeindex" && !counter.Pos().IsValid() {
		return true // of a range loop, and out of its body's reach
	}
	index = s.widened(index)
	above, below := HasInfo(index.Type(), types.IsUnsigned), false
	for block := instr.Block(); block.Idom() != nil; block = block.Idom() {
		from := block.Idom()
		branch, ok := from.Instrs[len(from.Instrs)-1].(*ssa.If)
		if !ok || len(block.Preds) != 1 {
			continue
		}
		test, ok := branch.Cond.(*ssa.BinOp)
		if !ok {
			continue
		}
		// The test is read as low < high, or as low <= high.
		low, high, strict := s.widened(test.X), s.widened(test.Y), test.Op == token.LSS || test.Op == token.GTR
		switch test.Op {
		case token.GTR, token.GEQ:
			low, high = high, low
		case token.LSS, token.LEQ:
		default:
			continue
		}
		if block != from.Succs[0] {
			low, high, strict = high, low, !strict
		}
		above = above || high == index && atLeast(low, 0)
		switch measured := lengthOf(high); {
		case low != index:
		case isArray:
			limit := array.Len()
			if strict {
				limit++
			}
			below = below || atLeast(high, 0) && !atLeast(high, limit)
		case strict && measured != nil:
			_, global := Loaded(table).(*ssa.Global)
			same := s.settled(measured) == s.settled(table) || global && Loaded(measured) == Loaded(table)
			below = below || same
		}
	}
	return above && below
}

// widened sees through variables, and the conversions between integers that keep every value on every platform.
func (s *survey) widened(v ssa.Value) ssa.Value {
	v = s.settled(v)
	conversion, ok := v.(*ssa.Convert)
	if !ok || !HasInfo(v.Type(), types.IsInteger) || !HasInfo(conversion.X.Type(), types.IsInteger) {
		return v
	}
	to, from := v.Type().Underlying().(*types.Basic).Kind(), conversion.X.Type().Underlying().(*types.Basic).Kind()
	switch from {
	case types.Int8, types.Int16, types.Int32, types.Uint8, types.Uint16:
		if to == types.Int || to == types.Int64 {
			return s.settled(conversion.X)
		}
	}
	return v
}
