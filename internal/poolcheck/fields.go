package poolcheck

import (
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/effects"
)

// recycled marks a field whose storage serves one user of the struct after
// another. Any other field merely points to somebody else's memory, which is
// safe to keep.
type recycled struct{}

func (*recycled) AFact()         {}
func (*recycled) String() string { return "recycled" }

func (c *checker) isRecycled(field *types.Var) bool {
	if c.recycledFields()[field] {
		return true
	}
	return field.Pkg() != nil && field.Pkg() != c.pkg.Pkg && c.imported.recycled(field)
}

// recycledFields finds the fields that are emptied in place, or that get
// their storage when the struct is made and never any other.
func (c *checker) recycledFields() map[*types.Var]bool {
	if c.fields != nil {
		return c.fields
	}
	c.fields = map[*types.Var]bool{}
	made, replaced := map[*types.Var]bool{}, map[*types.Var]bool{}
	for _, fn := range c.functions {
		for instr := range instructions(fn) {
			if addr, ok := effects.Loaded(emptied(instr)).(*ssa.FieldAddr); ok {
				c.fields[effects.Field(addr)] = true
			}
			if store, ok := instr.(*ssa.Store); ok {
				noteStore(store, made, replaced)
			}
		}
	}
	for field := range made {
		c.fields[field] = c.fields[field] || !replaced[field]
	}
	return c.fields
}

func noteStore(store *ssa.Store, made, replaced map[*types.Var]bool) {
	if s, ok := store.Val.Type().Underlying().(*types.Struct); ok {
		for field := range s.Fields() {
			replaced[field.Origin()] = true
		}
	}
	addr, ok := store.Addr.(*ssa.FieldAddr)
	if !ok || !effects.Is[*types.Slice](store.Val.Type()) || changeBy(store) != replaces {
		return
	}
	_, literal := addr.X.(*ssa.Alloc)
	switch placeOf(store.Val).base.(type) {
	case *ssa.MakeSlice, *ssa.Alloc:
		if literal && placeOf(store.Val).path == "" {
			made[effects.Field(addr)] = true
			return
		}
	}
	replaced[effects.Field(addr)] = true
}

// emptied returns x if instr is x[:0], clear(x) or a bytes.Buffer's x.Reset().
func emptied(instr ssa.Instruction) ssa.Value {
	switch instr := instr.(type) {
	case *ssa.Slice:
		if high, ok := instr.High.(*ssa.Const); ok && high.Int64() == 0 && instr.Max == nil {
			return instr.X
		}
	case *ssa.Call:
		if args := effects.Builtin(instr, "clear"); args != nil {
			return args[0]
		}
		if calleeName(&instr.Call) == "(*bytes.Buffer).Reset" {
			return instr.Call.Args[0]
		}
	}
	return nil
}

// A change is a set of things that code does to a field or variable.
type change uint8

const (
	grows    change = 1 << iota // x = append(x, ...)
	shrinks                     // x = x[:n], delete(x, k), x[i] = nil
	replaces                    // x = y
)

func changeBy(store *ssa.Store) change {
	target := placeOf(store.Addr)
	if strings.HasSuffix(target.path, elementStep) {
		return shrinks
	}
	v, result := store.Val, grows
	for {
		if args := effects.Builtin(v, "append"); args != nil {
			v = args[0]
		} else if slice, ok := v.(*ssa.Slice); ok {
			v, result = slice.X, shrinks
		} else {
			break
		}
	}
	if placeOf(v) == target.then(loadStep) {
		return result
	}
	return replaces
}
