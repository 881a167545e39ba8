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

const splitSource = `
// splitInto is strings.SplitN with the result in buf, if it fits.
func splitInto(buf []string, s, sep string, n int) []string {
	for i, rest := 0, s; i < len(buf) && sep != ""; i++ {
		end := strings.Index(rest, sep)
		if end < 0 || i == n-1 {
			buf[i] = rest
			return buf[: i+1 : i+1]
		}
		buf[i], rest = rest[:end], rest[end+len(sep):]
	}
	return strings.SplitN(s, sep, n)
}`

const splitBytesSource = `
// splitBytesInto is bytes.SplitN with the result in buf, if it fits.
func splitBytesInto(buf [][]byte, s, sep []byte, n int) [][]byte {
	for i, rest := 0, s; i < len(buf) && len(sep) > 0; i++ {
		end := bytes.Index(rest, sep)
		if end < 0 || i == n-1 {
			buf[i] = rest
			return buf[: i+1 : i+1]
		}
		buf[i], rest = rest[:end:end], rest[end+len(sep):]
	}
	return bytes.SplitN(s, sep, n)
}`

const fieldsSource = `
// fieldsInto is strings.Fields with the result in buf, if it fits.
func fieldsInto(buf []string, s string) []string {
	n, start := 0, -1
	for i, r := range s {
		space := (r <= ' ' || r > '~') && unicode.IsSpace(r)
		switch {
		case space && start >= 0:
			buf[n], n, start = s[start:i], n+1, -1
		case !space && start < 0 && n == len(buf):
			return strings.Fields(s)
		case !space && start < 0:
			start = i
		}
	}
	if start >= 0 {
		buf[n], n = s[start:], n+1
	}
	return buf[:n:n]
}`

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
	switch name := s.pkg + "." + s.function; name {
	case "strings.Split", "strings.SplitN":
		helper, element = s.e.Helper("splitInto", splitSource, "strings"), "string"
	case "bytes.Split", "bytes.SplitN":
		helper, element = s.e.Helper("splitBytesInto", splitBytesSource, "bytes"), "[]byte"
	case "strings.Fields":
		helper, element = s.e.Helper("fieldsInto", fieldsSource, "strings", "unicode"), "string"
	default:
		s.e.Block("the result of " + name + " is needed as a slice")
	}
	s.e.ReplaceRange(s.call.Pos(), s.call.Lparen+1, fmt.Sprintf("%s(make([]%s, %d), ", helper, element, s.room()))
	if s.function == "Split" {
		end := s.call.Args[1].End()
		s.e.ReplaceRange(end, end, ", -1")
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

// room returns how many parts the code seems to expect.
func (s *split) room() int64 {
	if s.limit > 0 {
		return min(s.limit, maxParts)
	}
	var exact, highest int64
	for _, length := range s.lengths {
		if test, ok := length.Parent().Node().(*ast.BinaryExpr); ok {
			n, _ := s.ConstInt(test.Y)
			if highest = max(highest, n); test.Op == token.NEQ {
				exact = max(exact, n)
			}
		}
	}
	for _, index := range s.indexes {
		i, _ := s.ConstInt(index.Node().(*ast.IndexExpr).Index)
		highest = max(highest, i+1)
	}
	if exact > 1 && exact == highest {
		return min(exact, maxParts)
	}
	return min(max(usualParts, 2*highest), maxParts)
}
