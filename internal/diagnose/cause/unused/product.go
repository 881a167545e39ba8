package unused

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/effects"
)

// A product is all that some work contributes. Finding it is a forward slice that gives up at any other effect.
type product struct {
	*trail
	results, fields []string // that nobody reads, by name
	notes           []syntax.Note
	reach           int  // the last frame that any of them gets to
	needed          bool // something that it makes is used, or it does something else too
	fallible        bool // it can fail

	makers map[*ssa.Function]bool // the first frame's function, and those that the work calls
	seen   map[any]bool
}

// once reports whether x is met for the first time, while there is still something to find out.
func (p *product) once(x any) bool {
	first := !p.seen[x] && !p.needed
	p.seen[x] = true
	return first
}

// depends notes that an instruction is part of the work.
func (p *product) depends(instr ssa.Instruction) {
	if !p.once(instr) {
		return
	}
	p.acts(instr, maxDepth)
	if instr.Parent() != p.funcs[0] {
		return // all that a callee returns is part of the work already
	}
	switch instr := instr.(type) {
	case *ssa.If:
		p.decides(instr.Block())
	case ssa.Value:
		p.spreads(instr)
	}
}

// spreads notes that a value comes of the work.
func (p *product) spreads(v ssa.Value) {
	if syntax.IsError(v.Type()) {
		p.fallible = true
		return
	}
	for _, user := range *v.Referrers() {
		if ret, ok := user.(*ssa.Return); ok {
			p.returns(slices.Index(ret.Results, v))
		}
		p.depends(user)
	}
}

func (p *product) returns(i int) {
	result := p.funcs[0].Signature.Results().At(i)
	name := fmt.Sprintf("result %d (%s)", i+1, cmp.Or(strings.Trim(result.Name(), "_"), p.stack[0].TypeName(result.Type())))
	if taken := effects.Result(p.calls[0], i); taken != nil {
		p.needed = p.needed || slices.ContainsFunc(*taken.Referrers(), func(user ssa.Instruction) bool { return !syntax.Is[*ssa.DebugRef](user) })
	}
	if p.once(name) {
		p.results = append(p.results, name)
	}
}

// decides notes that the work chooses what runs after a block, up to where all the ways meet again.
func (p *product) decides(branch *ssa.BasicBlock) {
	meets := func(join *ssa.BasicBlock) bool {
		return join != branch && !slices.ContainsFunc(blocksAfter(branch, func(b *ssa.BasicBlock) bool { return b == join }), succeeds)
	}
	for _, block := range blocksAfter(branch, meets) {
		if p.needed = p.needed || succeeds(block); p.needed {
			return
		}
		for _, instr := range block.Instrs {
			if !syntax.Is[*ssa.Store](instr) && !syntax.Is[ssa.CallInstruction](instr) && syntax.Is[ssa.Value](instr) {
				continue // reading is no product
			}
			p.depends(instr)
		}
		for _, next := range block.Succs {
			if phi, ok := next.Instrs[0].(*ssa.Phi); ok { // the value of && or ||
				p.depends(phi)
			}
		}
	}
}

// blocksAfter returns the blocks that can follow one, short of those at which to stop, and of the handling of errors.
func blocksAfter(start *ssa.BasicBlock, stop func(*ssa.BasicBlock) bool) (blocks []*ssa.BasicBlock) {
	seen := make([]bool, len(start.Parent().Blocks))
	for queue := []*ssa.BasicBlock{start}; len(queue) > 0; queue = queue[1:] {
		for _, next := range queue[0].Succs {
			if !seen[next.Index] && !fails(next) && !stop(next) {
				blocks, queue = append(blocks, next), append(queue, next)
			}
			seen[next.Index] = true
		}
	}
	return blocks
}

func last(b *ssa.BasicBlock) ssa.Instruction { return b.Instrs[len(b.Instrs)-1] }

func succeeds(b *ssa.BasicBlock) bool { return syntax.Is[*ssa.Return](last(b)) }

// fails reports whether a block returns because of an error.
func fails(b *ssa.BasicBlock) bool {
	if !succeeds(b) || len(b.Preds) != 1 || len(b.Preds[0].Succs) != 2 || b.Preds[0].Succs[0] != b {
		return false
	}
	check, ok := last(b.Preds[0]).(*ssa.If).Cond.(*ssa.BinOp)
	return ok && check.Op == token.NEQ && syntax.IsError(check.X.Type())
}

// acts notes what an instruction changes, in the functions that it calls too.
func (p *product) acts(instr ssa.Instruction, depth int) {
	switch instr := instr.(type) {
	case *ssa.Store:
		p.writes(instr.Addr, instr)
	case *ssa.MapUpdate:
		p.writes(instr.Map, instr)
	case *ssa.Send:
		p.writes(instr.Chan, instr)
	case *ssa.Go: // further down it is upkeep, most likely, such as reconnecting
		p.needed = p.needed || depth == maxDepth
	case *ssa.MakeClosure:
		for i, free := range instr.Fn.(*ssa.Function).FreeVars {
			p.passed[free] = instr.Bindings[i]
		}
		p.enter(instr.Fn.(*ssa.Function), depth)
	case ssa.CallInstruction:
		named, body := p.callee(instr.Common())
		inputs := effects.Inputs(instr.Common())
		if body != nil {
			p.bind(body.Params, inputs)
			p.enter(body, depth)
		} else if i := writtenInput(instr.Common(), named, len(inputs)); i >= 0 {
			// What is given no memory to change, as os.Remove is, changes the world.
			p.needed = p.needed || syntax.Is[*types.Basic](inputs[i].Type().Underlying())
			p.writes(inputs[i], instr)
		}
	}
}

func (p *product) enter(fn *ssa.Function, depth int) {
	if depth == 0 || p.makers[fn] {
		return
	}
	p.makers[fn] = true
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			p.acts(instr, depth-1)
		}
	}
}

// writtenInput returns the input that a call of someone else's code changes, or -1. Where package effects cannot tell, the name does.
func writtenInput(call *ssa.CallCommon, named *types.Func, inputs int) int {
	name := call.Value.Name()
	if named != nil {
		name = named.Name()
		if known := effects.Standard(named.FullName()); known != nil && known.Traits == effects.Syncs {
			return -1 // a lock or a counter
		} else if known != nil && known.Traits&^effects.Total == 0 && known.Input(0)&(effects.Writes|effects.Extends) == effects.Writes {
			return 0
		}
	}
	switch {
	case syntax.HasAnyPrefix(name, "Unmarshal", "Scan", "Sscan", "ReadFull") || name == "Decode" || name == "Read":
		return inputs - 1
	case syntax.HasAnyPrefix(name, "copy", "delete", "clear", "Write", "Fprint", "Set", "Put", "Insert", "Exec", "Send", "Save", "Create",
		"Del", "Remove", "Rename", "Mkdir", "Publish", "Store", "Update", "Copy", "Push") || name == "Encode":
		return min(0, inputs-1)
	}
	return -1
}

// writes notes that the work is stored in what target refers to.
func (p *product) writes(target ssa.Value, at ssa.Instruction) {
	var field *ssa.FieldAddr
	direct := true // the memory is the field's own
	for v := target; v != nil && field == nil; v = outside(v) {
		field, _ = v.(*ssa.FieldAddr)
		direct = direct && effects.Loaded(v) == nil
	}
	if field != nil && direct {
		if owner, ok := p.origin(field.X).(*ssa.Alloc); ok && slices.Contains(p.funcs[1:], owner.Parent()) {
			p.fills(field, owner, at) // a caller's own struct
			return
		}
	}
	for _, root := range p.roots(target) {
		switch {
		case isShared(root):
			p.needed = true
		case root.Parent() != p.funcs[0]: // a callee's own memory
		case field != nil && carries(p.funcs[0].Signature.Results(), effects.Field(field), maxDepth):
			p.fills(field, root, at)
		case p.once([1]ssa.Value{root}):
			p.spreads(root)
		}
	}
}

// fills notes that the work is stored in a field under root, and looks for who reads that.
func (p *product) fills(field *ssa.FieldAddr, root ssa.Value, at ssa.Instruction) {
	v := effects.Field(field)
	if name := p.stack[0].TypeName(syntax.Deref(field.X.Type())) + "." + v.Name(); p.once(name) {
		p.fields = append(p.fields, name)
		if at := at.Parent().Prog.Fset.Position(at.Pos()); at.Line != p.stack[0].At {
			p.notes = append(p.notes, syntax.Note{Position: at, Text: "sets " + v.Name()})
		}
	}
	if p.once([2]any{v, root}) {
		r := &reader{product: p, field: v, owner: syntax.Deref(field.X.Type()), followed: map[ssa.Value]bool{}}
		r.outwardsFrom(root)
	}
}
