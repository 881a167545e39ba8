package poolcheck

import (
	"fmt"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/source"
)

// A kind is a way to misuse a pooled object.
type kind string

const (
	useAfterPut     kind = "use-after-put"
	doublePut       kind = "double-put"
	stillReferenced kind = "still-referenced"
)

// A misuse is a Put and the one other event that makes it wrong.
type misuse struct {
	kind  kind
	fn    *ssa.Function
	pos   token.Pos // where to report it: put or other
	put   token.Pos
	other token.Pos
	what  string // the other event, as in "stored in pending"
	whole bool   // that event concerns the object, rather than memory that it owns
}

type evidence struct {
	pos  token.Pos
	note string
}

func (m misuse) subject() string {
	if m.whole {
		return "the object"
	}
	return "a reference to the object's memory"
}

func (m misuse) message(fset *token.FileSet) string {
	put, other := fset.Position(m.put).Line, fset.Position(m.other).Line
	switch {
	case m.kind == doublePut && m.put == m.other:
		return "the object goes back to its pool again on the next pass of the loop"
	case m.kind == doublePut:
		return fmt.Sprintf("the object goes back to its pool twice, at lines %d and %d", put, other)
	case m.kind == useAfterPut:
		return fmt.Sprintf("%s is %s after the object went back to its pool at line %d", m.subject(), m.what, put)
	}
	return fmt.Sprintf("the object goes back to its pool while still referenced: %s is %s at line %d", m.subject(), m.what, other)
}

func (m misuse) advice() string {
	switch m.kind {
	case doublePut:
		return "Put the object back once on each path, or two callers of Get will share it."
	case useAfterPut:
		return "Put the object back after its last use, or copy what is needed first: the next Get may already be writing to it."
	}
	return "Give the object one owner: hand over a copy, or leave the Put to whoever keeps the reference."
}

func (m misuse) evidence() []evidence {
	put := evidence{m.put, "goes back to the pool here"}
	other := evidence{m.other, m.what + " here"}
	if m.kind == stillReferenced {
		return []evidence{other, put}
	}
	return []evidence{put, other}
}

// function names the declaration around the misuse, as profiles do.
func (m misuse) function() string {
	fn := m.fn
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	id := source.FuncID{Package: fn.Pkg.Pkg.Path(), Name: "init"}
	if obj, ok := fn.Object().(*types.Func); ok {
		id = source.FuncIDOf(obj)
	}
	return id.InProgram(fn.Pkg.Pkg.Name()).String()
}

func typeName(t types.Type) string {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj().Name()
	}
	return ""
}

// position returns where instr is, or failing that its nearest neighbor:
// implicit operations have no position of their own.
func position(instr ssa.Instruction) token.Pos {
	pos, passed := token.NoPos, false
	for _, other := range instr.Block().Instrs {
		passed = passed || other == instr
		if other.Pos().IsValid() {
			pos = other.Pos()
			if passed {
				break
			}
		}
	}
	if pos.IsValid() {
		return pos
	}
	return instr.Parent().Pos()
}
