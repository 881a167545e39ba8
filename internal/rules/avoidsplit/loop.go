package avoidsplit

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

// loop rewrites a result that one loop ranges over, and that is otherwise only counted.
func (s *split) loop() string {
	onlyCounted := len(s.indexes) == 0 && (len(s.lengths) == 0 || s.countable())
	if len(s.loops) != 1 || !onlyCounted || s.limit > 0 { // an iterator has no limit
		return ""
	}
	at := s.loops[0]
	loop := at.Node().(*ast.RangeStmt)
	// With "=", the variables outlive the loop.
	if loop.Tok == token.ASSIGN || s.v != nil && !s.movesTo(at) {
		return ""
	}
	var summary string
	switch {
	case isUnused(loop.Key) && s.iterates(at):
		s.overIterator(loop)
		summary = "range over the parts as they are found"
	case s.canCut() && s.isCounter(loop.Key):
		s.overCut(loop)
		summary = "cut off one part at a time"
	case s.iterates(at) && s.isCounter(loop.Key) && rule.InList(rule.Labeled(at)):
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
	if next, _ := s.def.NextSibling(); next == loop && len(s.lengths) == 0 && !effects.Mentions(s.call, s.v.Name()) {
		return true
	}
	return s.pkg == "strings" && !slices.ContainsFunc(s.call.Args, func(arg ast.Expr) bool {
		if _, literal := arg.(*ast.BasicLit); literal {
			return false
		}
		id, _ := arg.(*ast.Ident)
		obj := s.TypesInfo.Uses[id]
		changes := s.Var(id) != nil && !s.Fixed(s.Var(id))
		return obj == nil || !s.Visible(obj, loop.Node().Pos()) || changes
	})
}

// iterates reports whether the loop can range over a function, and find the parts as it goes.
func (s *split) iterates(loop rule.Cursor) bool {
	body := loop.Node().(*ast.RangeStmt).Body
	for _, call := range rule.Nodes[*ast.CallExpr](loop) {
		if rule.OneOf(s.Callee(call), "recover", "runtime.Caller", "runtime.Callers", "log.Output", "(*log.Logger).Output") {
			return false // the body becomes a function of its own, with other frames above it
		}
	}
	if s.function == "FieldsFunc" && !s.isPlainPredicate(s.call.Args[1]) {
		return false
	}
	// A body that changes the bytes would change where the later parts end.
	steady := s.pkg == "strings" || s.KeepsBytes(s.call, body) && !s.seesLastCapacity(loop)
	return steady && s.GoAtLeast(loop, "go1.24")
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
func (s *split) isCounter(key ast.Expr) bool {
	return isUnused(key) || s.Fixed(s.Var(key)) && !s.Captured(s.Var(key))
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
	if s.HasNamesake(key) {
		counter = s.e.Local("index", "n")
		s.e.ReplaceUses(key, counter)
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
	s.e.InsertFirst(loop.Body, fmt.Sprintf("%s, %s, %s = %s(%s, %s)", part, rest, more, s.cutFunction(), rest, sep))
}
