package avoidsplit

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

const (
	usualParts = 16
	maxParts   = 64
)

// onStack gives the result a backing array that does not escape.
func (s *split) onStack() string {
	scope := cmp.Or(rule.Function(s.at), s.at)
	if loops := rule.Loops(s.at); len(loops) > 0 {
		scope = loops[0] // what outlives its pass goes to the heap
	}
	q := effects.Query{Scope: scope.Node()}
	fate := s.FateOfExpr(s.call, q)
	if printed := s.copyForErrors(); len(printed) > 0 {
		q.Only = func(pos token.Pos) bool { return !slices.Contains(printed, pos) }
		fate = s.FateOfVar(s.v, q)
	}
	switch {
	case fate.Kept != "" || fate.Escapes:
		s.e.Block("the slice of parts is not known to stay off the heap")
	case s.function != "Split" && (fate.Measured != "" || fate.Appended):
		// SplitN, and Fields beyond ASCII, may leave spare capacity, as the helpers do not.
		s.e.Block("the code is not known to ignore the capacity of the slice of parts")
	}
	// Only the head of the call changes, so that its arguments can be rewritten in the same round.
	var helper, element string
	room, enough := s.room()
	switch name := s.pkg + "." + s.function; name {
	case "strings.Split", "strings.SplitN":
		helper, element = s.e.Helper("splitInto", splitSource, "strings"), "string"
	case "bytes.Split", "bytes.SplitN":
		helper, element = s.e.Helper("splitBytesInto", splitBytesSource, "bytes"), "[]byte"
	case "strings.Fields":
		if element = "string"; enough {
			helper = s.e.Helper("firstFields", firstFieldsSource, "unicode")
		} else {
			helper = s.e.Helper("fieldsInto", fieldsSource, "strings", "unicode")
		}
	case "bytes.Fields":
		helper, element, room = s.e.Helper("byteFieldsInto", byteFieldsSource, "bytes", "unicode", "unicode/utf8"), "[]byte", max(room, usualParts)
	default:
		s.e.Block("the rule has no form for this use of " + name)
	}
	s.e.ReplaceRange(s.call.Pos(), s.call.Lparen+1, fmt.Sprintf("%s(make([]%s, %d), ", helper, element, room))
	if s.function == "Split" {
		end := s.call.Args[1].End()
		if !enough {
			room = -1
		}
		s.e.ReplaceRange(end, end, fmt.Sprint(", ", room))
	}
	return "keep the slice of parts on the stack"
}

// copyForErrors gives fmt.Errorf a copy of the parts, so that they go to the heap only when there
// is an error. It returns the positions of those uses.
func (s *split) copyForErrors() (printed []token.Pos) {
	for _, use := range s.others {
		call, _ := use.Parent().Node().(ast.Expr)
		// A later argument could change the parts after the copy.
		if s.v != nil && s.Callee(call) == "fmt.Errorf" && s.NothingFollows(use) {
			printed = append(printed, use.Node().Pos())
			s.e.Replace(use.Node(), "append("+s.e.Type(s.v.Type())+"{}, "+s.v.Name()+"...)")
		}
	}
	return printed
}

// room returns how many parts to make room for. It is enough if the code cannot tell that many
// from more, because it only has constants below that for indexes and to compare the length with.
func (s *split) room() (n int64, enough bool) {
	if s.limit > 0 {
		return min(s.limit, maxParts), false
	}
	enough = len(s.loops)+len(s.others) == 0 && s.function != "SplitN"
	for _, length := range s.lengths {
		test := rule.Binary(length.Parent().Node(), rule.Comparisons...)
		if test == nil {
			enough = false
			continue
		}
		bound, constant := s.ConstInt(test.Y)
		n, enough = max(n, bound), enough && constant
	}
	for _, index := range s.indexes {
		i, constant := s.ConstInt(index.Node().(*ast.IndexExpr).Index)
		n, enough = max(n, min(i, maxParts)+1), enough && constant
	}
	if enough && n < maxParts {
		return n + 1, true
	}
	return max(usualParts, 2*min(n, maxParts/2)), false
}
