package avoidsplit

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the avoid-split rule.
var Rule = rule.New("avoid-split", report.Splitting, run)

// A split is one call, and what is done with its result.
type split struct {
	*rule.Pass
	e             *rule.Edit
	at            rule.Cursor
	call          *ast.CallExpr
	pkg, function string
	limit         int64 // SplitN's n, or -1

	v   *types.Var  // holds the result, or nil
	def rule.Cursor // declares v

	// The uses of the result, as the expressions and statements around it.
	lengths, indexes, loops, others []rule.Cursor
}

func run(p *rule.Pass) {
	var names []string
	for _, function := range []string{"Split", "SplitN", "SplitAfter", "Fields", "FieldsFunc"} {
		names = append(names, "strings."+function, "bytes."+function)
	}
	for at, call := range p.Calls(names...) {
		s := &split{Pass: p, e: p.Edit(at), at: at, call: call, limit: -1}
		s.pkg, s.function, _ = strings.Cut(p.Callee(call), ".")
		if s.function == "SplitN" {
			limit, ok := p.ConstInt(call.Args[2])
			if !ok || limit == 0 {
				p.Blocked(at, "the number of parts is not known to be a positive constant")
				continue
			}
			s.limit = max(limit, -1)
		}
		s.sortUses()
		s.e.Done("%s", s.rewrite())
	}
}

func (s *split) sortUses() {
	uses := []rule.Cursor{s.at}
	if s.v, s.def = s.Defines(s.at); s.v != nil {
		uses = s.Uses(s.v)
	}
	for _, use := range uses {
		use = use.UnparenEnclosing()
		parent := use.Parent()
		switch kind := use.ParentEdgeKind(); {
		case kind == edge.RangeStmt_X:
			s.loops = append(s.loops, parent)
		case kind == edge.CallExpr_Args && s.Callee(parent.Node().(ast.Expr)) == "len":
			s.lengths = append(s.lengths, parent)
		case kind == edge.IndexExpr_X && s.IsRead(parent):
			s.indexes = append(s.indexes, parent)
		default:
			s.others = append(s.others, use)
		}
	}
}

// rewrite takes the first form that fits, from the most idiomatic, and returns its summary.
func (s *split) rewrite() string {
	for _, form := range []func() string{s.count, s.loop, s.cut} {
		if len(s.others) > 0 {
			break
		}
		if summary := form(); summary != "" {
			return summary
		}
	}
	return s.onStack()
}

// separated reports whether the call splits at a separator that is known not to be empty. An empty
// one splits into characters, which neither Cut nor Count does.
func (s *split) separated() bool {
	if s.function != "Split" && s.function != "SplitN" {
		return false
	}
	sep := s.call.Args[1]
	if operand, ok := s.Conversion(sep); ok && s.pkg == "bytes" {
		sep = operand
	}
	if literal, ok := sep.(*ast.CompositeLit); ok {
		return len(literal.Elts) > 0
	}
	value, _ := s.ConstString(sep)
	return value != ""
}

// separatorAt returns source for the constant separator that means the same at pos.
func (s *split) separatorAt(pos token.Pos) string {
	sep := s.call.Args[1]
	if id, ok := sep.(*ast.Ident); ok && s.Visible(s.TypesInfo.Uses[id], pos) {
		return id.Name
	}
	value, _ := s.ConstString(sep)
	return rule.Quote(value)
}

// countable reports whether the parts can be counted without being made.
func (s *split) countable() bool {
	atEverySeparator := s.separated() && s.limit < 0
	return atEverySeparator || s.Callee(s.call) == "strings.Fields"
}

// countText returns the expression for the number of parts.
func (s *split) countText() string {
	if s.function == "Fields" {
		return s.e.Helper("countFields", countFieldsSource, "unicode") + "(" + s.e.Text(s.call.Args[0]) + ")"
	}
	return s.e.Import(s.pkg) + ".Count(" + s.e.Text(s.call.Args[0]) + ", " + s.e.Text(s.call.Args[1]) + ") + 1"
}

// count rewrites a result that is only measured:
//
//	len(strings.Split(s, ","))  =>  strings.Count(s, ",") + 1
func (s *split) count() string {
	if len(s.indexes)+len(s.loops) > 0 || !s.countable() {
		return ""
	}
	if s.v == nil {
		s.e.ReplaceExpr(s.lengths[0], s.countText())
	} else {
		s.nameCount()
	}
	return "count the parts instead of splitting"
}

// nameCount makes the variable's declaration that of the number of parts.
func (s *split) nameCount() {
	n := s.e.Local(rule.Camel("num", s.v.Name()), "count")
	s.e.Replace(s.def.Node(), n+" := "+s.countText())
	for _, length := range s.lengths {
		s.e.Replace(length.Node(), n)
	}
}
