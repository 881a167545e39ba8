package growbuilder

import (
	"fmt"
	"go/ast"
	"slices"
	"strings"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

// usualDigits is the room made for a number.
const usualDigits = 8

// A size is a number of bytes.
type size struct {
	fixed int
	terms []string
}

func (s size) String() string {
	if s.fixed == 0 && len(s.terms) > 0 {
		return strings.Join(s.terms, " + ")
	}
	return strings.Join(append(slices.Clip(s.terms), fmt.Sprint(s.fixed)), " + ")
}

func (s size) plus(term string) string {
	s.terms = append([]string{term}, s.terms...)
	return s.String()
}

func (s size) times(count string) string {
	switch text := s.String(); {
	case text == "1":
		return count
	case strings.Contains(text, " + "):
		return "(" + text + ")*" + count
	default:
		return text + "*" + count
	}
}

// add counts one write, if its size is constant or is the length of an operand that known accepts.
func (f fill) add(s *size, write rule.Cursor, known func(ast.Expr) bool) bool {
	call := write.Node().(*ast.CallExpr)
	arg := call.Args[0]
	text, constant := f.ConstString(arg)
	switch name := call.Fun.(*ast.SelectorExpr).Sel.Name; {
	case name == "WriteByte" || name == "WriteRune":
		s.fixed++
	case constant:
		s.fixed += len(text)
	case slices.Contains([]string{"strconv.AppendInt", "strconv.AppendUint", "strconv.AppendFloat"}, f.Callee(arg)):
		s.fixed += usualDigits
	case known(arg):
		s.terms = append(s.terms, "len("+f.e.Text(arg)+")")
	default:
		return false
	}
	return true
}

// isOutside reports whether x is a variable, or a field of one, that can be named where Grow goes.
func (f fill) isOutside(x ast.Expr) bool {
	return f.RootVar(x) != nil && f.Visible(f.RootVar(x), f.start.Node().Pos())
}

// isMeasurable is isOutside for an operand that is read earlier than it was. It must not be one
// that a lock or a channel on the way might guard.
func (f fill) isMeasurable(x ast.Expr) bool {
	unguarded := f.Stable(x) || f.checked[f.RootVar(x)] && !f.synchronizes()
	return f.isOutside(x) && f.isSafe(x) && unguarded
}

// synchronizes reports whether anything that might wait for another goroutine comes between the writes.
func (f fill) synchronizes() bool {
	end := f.start.Node().End()
	if len(f.beside) > 0 {
		end = max(end, f.beside[len(f.beside)-1].Node().End())
	}
	between := f.Of(&ast.BadStmt{From: f.start.Node().Pos(), To: end})
	return between.Opaque() != ""
}

// isSafe reports whether reading the variable or field x early adds no panic.
func (f fill) isSafe(x ast.Expr) bool {
	sel, ok := x.(*ast.SelectorExpr)
	dereferenced := ok && f.checked[f.Var(sel.X)] && len(f.TypesInfo.Selections[sel].Index()) == 1
	return f.Total(x) || dereferenced
}

const fittedSource = `
// fittedString returns the text of b. It copies one that would keep a far larger array alive.
func fittedString(b *strings.Builder) string {
	if b.Len() < b.Cap()/4 {
		return string([]byte(b.String()))
	}
	return b.String()
}`

// unpin sees to it that a short result does not hold on to all the room that was made. The String
// of a bytes.Buffer is a copy anyway.
func (f fill) unpin() {
	for _, result := range f.results {
		call := result.Node().(*ast.CallExpr)
		if f.Callee(call) != "(*strings.Builder).String" || !f.mayFallShort() || f.Fate(result).Kept == "" {
			continue
		}
		builder := f.v.Name()
		if effects.IsNamed(f.v.Type(), "strings.Builder") {
			builder = "&" + builder
		}
		f.e.Replace(call, f.e.Helper("fittedString", fittedSource, "strings")+"("+builder+")")
	}
}

// mayFallShort reports whether far less may be written than there is room for: a pass may write
// nothing, or a write whose length was counted may be left out.
func (f fill) mayFallShort() bool {
	if f.loop.Valid() {
		h, _ := f.header()
		skips := rule.Has[*ast.BranchStmt](h.body) || f.AssignedIn(h.body, h.key)
		if skips || !f.alwaysWrites(h.body, f.isText(h.source)) {
			return true
		}
	}
	return slices.ContainsFunc(f.results, func(result rule.Cursor) bool {
		return slices.ContainsFunc(slices.Concat(f.inside, f.beside), func(write rule.Cursor) bool {
			block := write.Parent().Parent()
			sure := block.Contains(f.start) || f.loop.Valid() && block == rule.Body(f.loop)
			early := result.Node().Pos() < write.Node().Pos()
			return early || !sure && !f.add(&size{}, write, func(ast.Expr) bool { return false })
		})
	})
}

// alwaysWrites reports whether each way through stmt writes. If the room is guessed, and not measured, an empty string does not count.
func (f fill) alwaysWrites(stmt ast.Node, guessed bool) bool {
	writes := func(stmt ast.Stmt) bool { return f.alwaysWrites(stmt, guessed) }
	switch stmt := stmt.(type) {
	case *ast.BlockStmt:
		return slices.ContainsFunc(stmt.List, writes)
	case *ast.IfStmt:
		return stmt.Else != nil && writes(stmt.Body) && writes(stmt.Else)
	case *ast.SwitchStmt:
		total := false
		for _, clause := range stmt.Body.List {
			if !slices.ContainsFunc(clause.(*ast.CaseClause).Body, writes) {
				return false
			}
			total = total || clause.(*ast.CaseClause).List == nil
		}
		return total
	}
	arg := f.written(stmt)
	return arg != nil && (!guessed || f.isNeverEmpty(arg))
}

// isNeverEmpty reports whether x is a character, a constant with text, or the text of a number.
func (f fill) isNeverEmpty(x ast.Expr) bool {
	text, _ := f.ConstString(x)
	return text != "" || !f.isText(x) || strings.HasPrefix(f.Callee(x), "strconv.")
}

func (f fill) isText(x ast.Expr) bool {
	t := f.TypeOf(x).Underlying()
	return rule.IsString(t) || rule.IsBytes(t)
}
