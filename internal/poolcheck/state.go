package poolcheck

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A relation says how a value refers to the object, from weakest to strongest.
type relation uint8

const (
	unrelated relation = iota
	holder             // a struct, collection or closure with a reference in it
	part               // memory that the object owns
	same               // the object
)

// A ref is a value's relation to the object.
type ref struct {
	Relation relation
	Field    string // for storage that the object can let go of: the field that points to it
}

// wholeObject stands in ref.Field for the storage of a *[]byte or *bytes.Buffer.
const wholeObject = "*"

// A reference is a variable or another goroutine that has the object.
type reference struct {
	ref
	at         ssa.Instruction // what made it; nil if it is no fault to leave it behind
	how        string
	collection bool // it is one of many in a slice or map
}

// A state is what is known at one point of one path.
type state struct {
	values   map[ssa.Value]ref
	cells    map[place]reference
	shared   reference // a reference beyond the function's reach, such as a receiver's
	known    map[condition]decision
	deferred []*ssa.Defer
	put      ssa.Instruction // what released the object, if anything has
	lent     loan            // the last callback that was given the object
	oversize bool            // the last branch was on a size
}

func (s *state) clone() *state {
	c := *s
	c.values, c.cells, c.known = maps.Clone(s.values), maps.Clone(s.cells), maps.Clone(s.known)
	c.deferred = slices.Clip(s.deferred)
	return &c
}

// key is equal for states from which the rest of a walk is the same.
func (s *state) key() string {
	parts := make([]string, 0, len(s.values)+len(s.cells)+len(s.known))
	for v, r := range s.values {
		parts = append(parts, v.Name()+string('0'+rune(r.Relation))+r.Field)
	}
	for p, r := range s.cells {
		parts = append(parts, fmt.Sprint(p, r.Relation, r.at != nil))
	}
	for c, d := range s.known {
		parts = append(parts, fmt.Sprint(c.x, c.op, c.y, d.holds))
	}
	slices.Sort(parts)
	return fmt.Sprintf("%s %p %v %v %v %v", parts, s.put, s.deferred, s.shared.how, s.oversize, s.lent)
}

// refOf returns the relation of v to the object.
func (s *state) refOf(v ssa.Value) ref {
	if r, ok := s.values[v]; ok {
		return r
	}
	if p := placeOf(v); isReference(v.Type()) && !p.outlivesCall() && s.holdsWithin(p) {
		return ref{Relation: holder}
	}
	return ref{}
}

func (s *state) holdsWithin(p place) bool {
	for cell := range s.cells {
		if p.contains(cell) {
			return true
		}
	}
	return false
}

func (s *state) set(v ssa.Value, r ref) {
	if r.Relation == unrelated {
		delete(s.values, v)
		return
	}
	s.values[v] = r
}

// overwrite forgets what was in p and behind it.
func (s *state) overwrite(p place) {
	maps.DeleteFunc(s.cells, func(cell place, _ reference) bool { return p.contains(cell) })
	maps.DeleteFunc(s.known, func(c condition, _ decision) bool { return p.contains(c.x) || p.contains(c.y) })
}

// detach notes that the object let go of the storage behind the matching fields.
func (s *state) detach(matches func(field string) bool) {
	gone := func(r ref) bool { return r.Field != "" && matches(r.Field) }
	maps.DeleteFunc(s.values, func(_ ssa.Value, r ref) bool { return gone(r) })
	maps.DeleteFunc(s.cells, func(_ place, r reference) bool { return gone(r.ref) })
	if gone(s.shared.ref) {
		s.shared = reference{}
	}
}

// wait notes that the function waited for another goroutine, which may have
// finished with the object by now.
func (s *state) wait() {
	if s.put != nil {
		return
	}
	s.shared = reference{}
	for cell := range s.cells {
		s.excuse(cell)
	}
}

func (s *state) excuse(cell place) {
	if r, ok := s.cells[cell]; ok {
		r.at = nil
		s.cells[cell] = r
	}
}

// leftBehind returns the first reference that outlives the function.
func (s *state) leftBehind() (place, reference) {
	where, first := place{}, s.shared
	for cell, r := range s.cells {
		if r.at != nil && cell.outlivesCall() && (first.at == nil || r.at.Pos() < first.at.Pos()) {
			where, first = cell, r
		}
	}
	return where, first
}

// prune drops what cannot be used from block on, so that paths merge, and so
// that a loop's values do not pass for those of its previous iteration.
func (s *state) prune(block *ssa.BasicBlock) {
	dead := func(v ssa.Value) bool {
		instr, ok := v.(ssa.Instruction)
		return ok && (instr.Block() == block || !instr.Block().Dominates(block))
	}
	// The operands of a deferred call stay in use until it runs.
	var pinned []ssa.Value
	for _, d := range s.deferred {
		for _, v := range inputsTo(&d.Call) {
			if !inLoop(d.Block()) {
				pinned = append(pinned, v, placeOf(v).base)
			}
		}
	}
	maps.DeleteFunc(s.values, func(v ssa.Value, _ ref) bool { return dead(v) && !slices.Contains(pinned, v) })
	maps.DeleteFunc(s.cells, func(p place, _ reference) bool { return dead(p.base) && !slices.Contains(pinned, p.base) })
	maps.DeleteFunc(s.known, func(c condition, _ decision) bool { return dead(c.x.base) || dead(c.y.base) })
}

func inLoop(block *ssa.BasicBlock) bool {
	seen := map[*ssa.BasicBlock]bool{}
	for queue := slices.Clone(block.Succs); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !seen[next] {
			seen[next] = true
			queue = append(queue, next.Succs...)
		}
	}
	return seen[block]
}

func hasLoad(path string) bool { return strings.Contains(path, loadStep) }

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
