package effects

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Loaded returns the address that v was loaded from, or nil.
func Loaded(v ssa.Value) ssa.Value {
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		return load.X
	}
	return nil
}

var unknownField = types.NewField(token.NoPos, nil, "_", types.Typ[types.Invalid], false)

// Field returns the field whose address addr takes.
func Field(addr *ssa.FieldAddr) *types.Var {
	if s, ok := pointee(addr.X.Type()).Underlying().(*types.Struct); ok {
		return s.Field(addr.Field).Origin()
	}
	return unknownField
}

// cell returns the local variable that addr is, even if a closure sees it, or nil.
func (p *Package) cell(addr ssa.Value) *ssa.Alloc {
	for {
		free, ok := addr.(*ssa.FreeVar)
		if !ok || free.Parent().Parent() == nil {
			cell, _ := addr.(*ssa.Alloc)
			return cell
		}
		closure := p.of(free.Parent()).code.closures[free.Parent()]
		if closure == nil {
			return nil // it is made only in dead code
		}
		addr = closure.Bindings[slices.Index(free.Parent().FreeVars, free)]
	}
}

// assignments returns the stores to a local variable, unless its address goes where it cannot be seen.
func assignments(cell *ssa.Alloc) (stores []*ssa.Store, ok bool) {
	for names := []ssa.Value{cell}; len(names) > 0; names = names[1:] {
		for _, user := range *names[0].Referrers() {
			switch user := user.(type) {
			case *ssa.DebugRef, *ssa.UnOp:
			case *ssa.Store:
				if user.Addr != names[0] {
					return nil, false
				}
				stores = append(stores, user)
			case *ssa.MakeClosure:
				names = append(names, user.Fn.(*ssa.Function).FreeVars[slices.Index(user.Bindings, names[0])])
			default:
				return nil, false
			}
		}
	}
	return stores, true
}

// settled sees through conversions, and through the variables that are assigned once, where they are declared.
func (p *Package) settled(v ssa.Value) ssa.Value {
	const longestChain = 8 // variables may be assigned to each other in a circle
	for range longestChain {
		if conversion, ok := v.(*ssa.ChangeType); ok {
			v = conversion.X
		} else if cell := p.cell(Loaded(v)); cell != nil {
			if stores, _ := assignments(cell); len(stores) == 1 && stores[0].Block() == cell.Block() {
				v = stores[0].Val
			}
		}
	}
	return v
}

// base returns the pointer or slice from which addr is reached by fields and indexes alone.
func base(addr ssa.Value) ssa.Value {
	for {
		switch step := addr.(type) {
		case *ssa.FieldAddr:
			addr = step.X
		case *ssa.IndexAddr:
			addr = step.X
		default:
			return addr
		}
	}
}

// isFresh reports whether all that the pointer, slice or map v can refer to was made by code that
// made accepts. It looks back through the variables that through accepts, and into callees.
func (p *Package) isFresh(v ssa.Value, through func(*ssa.Alloc) bool, made func(ssa.Instruction) bool) bool {
	seen, entered := map[ssa.Value]bool{}, map[*ssa.Function][]*ssa.Call{}
	queue := []ssa.Value{v}
	results := func(call *ssa.Call, i int) bool {
		if builtin, ok := call.Call.Value.(*ssa.Builtin); ok {
			queue = append(queue, call.Call.Args[:min(1, len(call.Call.Args))]...)
			return builtin.Name() == "append"
		}
		c := p.of(call.Parent()).callee(&call.Call, nil)
		if c.body == nil {
			for j, input := range Inputs(&call.Call) {
				if c.summary != nil && c.summary.Input(j)&Shares != 0 && types.Identical(input.Type(), call.Type()) {
					queue = append(queue, input)
					return true
				}
			}
			return false
		}
		entered[c.body] = append(entered[c.body], call)
		for j, param := range c.body.Params {
			if seen[param] {
				queue = append(queue, call.Call.Args[j])
			}
		}
		for _, block := range c.body.Blocks {
			if ret, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return); ok {
				queue = append(queue, ret.Results[i])
			}
		}
		return c.body != v.Parent()
	}
	for ; len(queue) > 0; queue = queue[1:] {
		next, ok := base(queue[0]), true
		if seen[next] {
			continue
		}
		seen[next] = true
		switch next := next.(type) {
		case *ssa.Const:
		case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap:
			ok = made(next.(ssa.Instruction))
		case *ssa.FreeVar:
			ok = p.cell(next) != nil && made(p.cell(next))
		case *ssa.Convert:
			ok = isString(next.X.Type()) && made(next)
		case *ssa.Slice:
			queue = append(queue, next.X)
		case *ssa.ChangeType:
			queue = append(queue, next.X)
		case *ssa.Phi:
			queue = append(queue, next.Edges...)
		case *ssa.UnOp:
			cell := p.cell(Loaded(next))
			if ok = cell != nil && through(cell); ok {
				var stores []*ssa.Store
				stores, ok = assignments(cell)
				for _, store := range stores {
					queue = append(queue, store.Val)
				}
			}
		case *ssa.Call:
			ok = results(next, 0)
		case *ssa.Extract:
			call, isCall := next.Tuple.(*ssa.Call)
			ok = isCall && results(call, next.Index)
		case *ssa.Parameter:
			calls := entered[next.Parent()]
			ok = len(calls) > 0
			for _, call := range calls {
				queue = append(queue, call.Call.Args[slices.Index(next.Parent().Params, next)])
			}
		default:
			ok = false
		}
		if !ok {
			return false
		}
	}
	return true
}

// OnlyExtended reports whether every assignment to the local slice v gives it its own memory again,
// or new memory: v = append(v, ...), v = v[:n], or the same through a function.
func (p *Package) OnlyExtended(v *types.Var) bool {
	c := p.ssa()
	// Any other variable might have shown the new memory to others first.
	through := func(cell *ssa.Alloc) bool {
		other := p.of(cell.Parent()).code.variables[cell.Pos()]
		return other == v || other == nil || other.Kind() == types.ParamVar
	}
	made := func(instr ssa.Instruction) bool { return p.variableOf(instr.(ssa.Value)) == nil }
	return !slices.ContainsFunc(c.cells[v.Pos()], func(cell *ssa.Alloc) bool {
		stores, ok := assignments(cell)
		return !ok || slices.ContainsFunc(stores, func(store *ssa.Store) bool { return !p.isFresh(store.Val, through, made) })
	})
}

// variableOf returns the variable whose address is addr, or nil.
func (p *Package) variableOf(addr ssa.Value) *types.Var {
	if global, ok := addr.(*ssa.Global); ok {
		v, _ := global.Object().(*types.Var)
		return v
	}
	if cell := p.cell(addr); cell != nil {
		return p.of(cell.Parent()).code.variables[cell.Pos()]
	}
	return nil
}

// sameAddress reports whether a and b spell one variable, or the same field of one.
func sameAddress(a, b ssa.Value) bool {
	x, isField := a.(*ssa.FieldAddr)
	y, isFieldToo := b.(*ssa.FieldAddr)
	switch {
	case isField && isFieldToo:
		return x.Field == y.Field && sameAddress(x.X, y.X)
	case Loaded(a) != nil && Loaded(b) != nil:
		return sameAddress(Loaded(a), Loaded(b))
	}
	return a == b
}

// mayFollow reports whether an instruction that is wanted may run after from, with none between that stops the search.
func mayFollow(from ssa.Instruction, wanted, stops func(ssa.Instruction) bool) bool {
	type stretch struct {
		block *ssa.BasicBlock
		start int
	}
	seen := map[*ssa.BasicBlock]bool{}
	for queue := []stretch{{from.Block(), slices.Index(from.Block().Instrs, from) + 1}}; len(queue) > 0; queue = queue[1:] {
		block := queue[0].block
		rest := block.Instrs[queue[0].start:]
		if i := slices.IndexFunc(rest, func(instr ssa.Instruction) bool { return wanted(instr) || stops(instr) }); i >= 0 {
			if wanted(rest[i]) {
				return true
			}
			continue
		}
		for _, next := range block.Succs {
			if !seen[next] {
				seen[next], queue = true, append(queue, stretch{next, 0})
			}
		}
	}
	return false
}
