package avoidsplit

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

// loop rewrites a result that one loop ranges over, and that is otherwise only counted.
func (s *split) loop() string {
	if len(s.loops) != 1 || len(s.indexes) > 0 || s.limit > 0 || len(s.lengths) > 0 && !s.countable() {
		return ""
	}
	at := s.loops[0]
	loop := at.Node().(*ast.RangeStmt)
	if loop.Tok == token.ASSIGN || s.v != nil && !s.movesTo(at) {
		return ""
	}
	var summary string
	switch {
	case isUnused(loop.Key) && s.iterates(at):
		s.overIterator(loop)
		summary = "range over the parts as they are found"
	case s.pkg == "strings" && s.separated() && s.GoAtLeast(at, "go1.18") && s.isCounter(loop.Key, at):
		s.overCut(loop)
		summary = "cut off one part at a time"
	case s.iterates(at) && s.isCounter(loop.Key, at) && rule.InList(rule.Labeled(at)):
		s.overIterator(loop)
		s.countUp(at)
		summary = "range over the parts as they are found"
	default:
		return ""
	}
	if len(s.lengths) > 0 {
		s.nameCount()
	} else if s.v != nil {
		s.e.Delete(s.def.Node())
	}
	return summary
}

func isUnused(x ast.Expr) bool { return x == nil || rule.IsBlank(x) }

// movesTo reports whether the arguments mean the same at the loop as at the declaration.
func (s *split) movesTo(loop rule.Cursor) bool {
	if !rule.InList(s.def) || rule.Function(loop) != rule.Function(s.def) {
		return false
	}
	if next, _ := s.def.NextSibling(); next == loop && len(s.lengths) == 0 && !s.hidesArgument() {
		return true
	}
	return s.pkg == "strings" && !slices.ContainsFunc(s.call.Args, func(arg ast.Expr) bool {
		if _, literal := arg.(*ast.BasicLit); literal {
			return false
		}
		id, _ := arg.(*ast.Ident)
		obj := s.TypesInfo.Uses[id]
		return obj == nil || !s.Visible(obj, loop.Node().Pos()) || s.Var(id) != nil && !s.Fixed(s.Var(id))
	})
}

// hidesArgument reports whether the arguments use the name that the variable takes over.
func (s *split) hidesArgument() bool {
	for _, id := range rule.Nodes[*ast.Ident](s.at) {
		if id.Name == s.v.Name() {
			return true
		}
	}
	return false
}

// iterates reports whether the loop can range over a function, and find the parts as it goes.
func (s *split) iterates(loop rule.Cursor) bool {
	body := loop.Node().(*ast.RangeStmt).Body
	for _, call := range rule.Nodes[*ast.CallExpr](loop) {
		if s.Callee(call) == "recover" {
			return false // the body becomes a function of its own
		}
	}
	if s.function == "FieldsFunc" && !s.isPlainPredicate(s.call.Args[1]) {
		return false
	}
	return s.GoAtLeast(loop, "go1.24") && (s.pkg == "strings" || s.KeepsBytes(s.call, body) && !s.seesLastCapacity(loop))
}

// seesLastCapacity reports whether code might notice that bytes.SplitSeq clips the last part, as Split does not.
func (s *split) seesLastCapacity(loop rule.Cursor) bool {
	part := loop.Node().(*ast.RangeStmt).Value
	if isUnused(part) || !strings.HasPrefix(s.function, "Split") {
		return false
	}
	fate := s.FateOfVar(s.Var(part), effects.Query{Scope: loop.Node()})
	return fate.Kept != "" || fate.Measured != "" || fate.Appended
}

// isPlainPredicate reports whether f depends on nothing but its argument, and cannot panic. An
// iterator calls it between the passes of the loop, and not before them.
func (s *split) isPlainPredicate(f ast.Expr) bool {
	switch f := f.(type) {
	case *ast.FuncLit:
		return s.Movable(f) && s.Of(f.Body).Total()
	case *ast.SelectorExpr:
		fn, ok := s.TypesInfo.Uses[f.Sel].(*types.Func)
		return ok && fn.Pkg().Path() == "unicode"
	}
	return false
}

// isCounter reports whether the key of the loop can be counted up by the loop itself.
func (s *split) isCounter(key ast.Expr, loop rule.Cursor) bool {
	return isUnused(key) || s.Fixed(s.Var(key)) && !slices.ContainsFunc(s.Uses(s.Var(key)), func(use rule.Cursor) bool {
		return rule.Function(use) != rule.Function(loop)
	})
}

func (s *split) overIterator(loop *ast.RangeStmt) {
	head := "for "
	if !isUnused(loop.Value) {
		head += s.e.Text(loop.Value) + " := "
	}
	function := s.function
	if function == "SplitN" {
		function = "Split"
	}
	args := s.e.Text(s.call.Args[0])
	if function != "Fields" {
		args += ", " + s.e.Text(s.call.Args[1])
	}
	s.e.ReplaceRange(loop.For, loop.X.End(), head+"range "+s.e.Import(s.pkg)+"."+function+"Seq("+args+")")
}

// countUp replaces the key of the loop, which an iterator lacks, by a counter.
func (s *split) countUp(at rule.Cursor) {
	loop := at.Node().(*ast.RangeStmt)
	key := s.Var(loop.Key)
	counter := key.Name()
	for use, id := range rule.Nodes[*ast.Ident](rule.Declaration(at)) {
		if id.Name == key.Name() && s.Var(id) != key && use.ParentEdgeKind() != edge.SelectorExpr_Sel {
			counter = s.e.Local("index", "n")
			for _, use := range s.Uses(key) {
				s.e.Replace(use.Node(), counter)
			}
			break
		}
	}
	s.e.InsertBefore(rule.Labeled(at).Node(), counter+" := -1")
	s.e.InsertFirst(loop.Body, counter+"++")
}

// overCut declares the value in the loop's header, where it has the scope and the lifetime that it had.
func (s *split) overCut(loop *ast.RangeStmt) {
	rest, more := s.e.Local("rest", "tail"), s.e.Local("more", "found")
	names, values, post, part := rest+", "+more, s.e.Text(s.call.Args[0])+", true", "", "_"
	for n := range ast.Preorder(s.call.Args[0]) {
		if _, ok := n.(*ast.CompositeLit); ok { // which a header would take for the body
			values = "(" + s.e.Text(s.call.Args[0]) + "), true"
		}
	}
	if !isUnused(loop.Value) {
		part = s.e.Text(loop.Value)
		names, values = part+", "+names, `"", `+values
	}
	if !isUnused(loop.Key) {
		names, values, post = s.e.Text(loop.Key)+", "+names, "0, "+values, s.e.Text(loop.Key)+"++"
	}
	sep := s.separatorAt(loop.Body.Lbrace + 1)
	s.e.ReplaceRange(loop.For, loop.X.End(), fmt.Sprintf("for %s := %s; %s; %s", names, values, more, post))
	s.e.InsertFirst(loop.Body, fmt.Sprintf("%s, %s, %s = %s.Cut(%s, %s)", part, rest, more, s.e.Import("strings"), rest, sep))
}
