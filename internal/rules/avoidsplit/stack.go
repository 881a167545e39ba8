package avoidsplit

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/rules/rule"
)

const (
	usualParts = 16
	maxParts   = 64
)

// onStack gives the result a backing array that does not escape.
func (s *split) onStack() string {
	seen := map[*types.Var]bool{s.v: true}
	if slices.ContainsFunc(s.others, func(use rule.Cursor) bool { return !s.stays(use, seen) }) {
		s.e.Block("the slice of parts is kept or passed on")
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
		s.e.Block("the result of " + name + " is needed as a slice")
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

// stays reports whether this use of the slice keeps no reference to it and never sees its capacity.
func (s *split) stays(use rule.Cursor, seen map[*types.Var]bool) bool {
	use = use.UnparenEnclosing()
	follow := func(v *types.Var) bool {
		if v == nil || v.Kind() != types.LocalVar && v.Kind() != types.ParamVar {
			return false
		}
		if seen[v] {
			return true
		}
		seen[v] = true
		return !slices.ContainsFunc(s.Uses(v), func(use rule.Cursor) bool { return !s.stays(use, seen) })
	}
	switch parent := use.Parent().Node().(type) {
	case *ast.RangeStmt:
		return true
	case *ast.IndexExpr:
		return s.Access(use.Parent()) != rule.Addressed
	case *ast.SliceExpr:
		// SplitN, and Fields beyond ASCII, may leave spare capacity to slice into.
		return (s.function == "Split" || parent.High == nil || s.withinLength(parent)) && s.stays(use.Parent(), seen)
	case *ast.AssignStmt:
		return use.ParentEdgeKind() == edge.AssignStmt_Lhs || len(parent.Lhs) == len(parent.Rhs) && follow(s.Var(parent.Lhs[use.ParentEdgeIndex()]))
	case *ast.CallExpr:
		switch s.Callee(parent) {
		case "len", "copy", "strings.Join", "bytes.Join", "slices.Contains", "slices.Index", "slices.Equal", "slices.Reverse", "slices.Sort":
			return true
		case "append":
			return parent.Ellipsis.IsValid() && use.ParentEdgeIndex() == 1
		}
		return follow(s.Parameter(use))
	}
	return false
}

// withinLength recognizes x[:len(x)-n].
func (s *split) withinLength(slice *ast.SliceExpr) bool {
	high, ok := slice.High.(*ast.BinaryExpr)
	if !ok || slice.Max != nil {
		return false
	}
	n, _ := s.ConstInt(high.Y)
	return n > 0 && types.ExprString(high) == fmt.Sprintf("len(%s) - %d", types.ExprString(slice.X), n)
}

// room returns how many parts to make room for. It is enough if the code cannot tell that many
// from more, because it only has constants below that for indexes and to compare the length with.
func (s *split) room() (n int64, enough bool) {
	if s.limit > 0 {
		return min(s.limit, maxParts), false
	}
	enough = len(s.loops)+len(s.others) == 0 && s.function != "SplitN"
	for _, length := range s.lengths {
		test, ok := length.Parent().Node().(*ast.BinaryExpr)
		if !ok || test.Op.Precedence() != token.EQL.Precedence() {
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
