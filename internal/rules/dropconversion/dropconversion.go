package dropconversion

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/parts"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the drop-conversion rule.
var Rule = rule.New("drop-conversion", report.Conversion, run)

const summary = "use the text without copying it"

func run(p *rule.Pass) {
	parts.Rewrite(p, parts.Encoded)
	done := map[ast.Node]bool{}
	for at, call := range rule.Nodes[*ast.CallExpr](p.Root()) {
		if done[call] {
			continue
		}
		c := &conversion{Pass: p, e: p.Edit(at), done: done}
		start, ok := c.source(at, call)
		if !ok {
			c.rangeOverRunes(at, call)
			c.oneRune(at, call)
			c.searchForRune(at, call)
			continue
		}
		v := c.extend(start)
		if c.consume(v) || c.throughVariable(v) || c.convertOnce(v) {
			c.e.Done(summary)
		}
	}
}

// source recognizes a copy: a conversion, a scanner's Text, or the String method of a local bytes.Buffer.
func (c *conversion) source(at rule.Cursor, call *ast.CallExpr) (view, bool) {
	if operand, ok := copies(c.Pass, call); ok {
		_, sum := operand.(*ast.BinaryExpr) // which write-parts does better
		return view{at: at, text: c.e.Text(operand), bytes: rule.IsBytes(c.TypeOf(operand))}, !sum
	}
	sel, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || rule.IsDelayed(at) {
		return view{}, false
	}
	scanned := c.Callee(call) == "(*bufio.Scanner).Text" && effects.IsNamed(c.TypeOf(sel.X), "*bufio.Scanner")
	if scanned || c.Callee(call) == "(*bytes.Buffer).String" && c.OnlyGrows(c.Var(sel.X)) {
		return view{at: at, text: c.e.Text(sel.X) + ".Bytes()", bytes: true}, true
	}
	return view{}, false
}

// copies returns the operand of a conversion between string and []byte.
func copies(p *rule.Pass, x ast.Expr) (ast.Expr, bool) {
	operand, ok := p.Conversion(x)
	if !ok || p.IsConst(operand) {
		return nil, false
	}
	from, to := p.TypeOf(operand), p.TypeOf(x)
	toString := rule.IsBytes(from) && rule.IsString(to)
	return ast.Unparen(operand), toString || rule.IsString(from) && rule.IsBytes(to)
}

type conversion struct {
	*rule.Pass
	e    *rule.Edit
	done map[ast.Node]bool // conversions that an earlier site removes
}

// A view is an expression, with source that gives the same text in its original form.
type view struct {
	at      rule.Cursor
	text    string
	bytes   bool // the original form is []byte
	flipped bool // the expression has the original form again
	fresh   bool // text gives a slice of its own, and never nil
	steps   int  // functions and conversions applied on the way
}

func (v view) pkg() string {
	if v.bytes {
		return "bytes"
	}
	return "strings"
}

// extend follows the text outwards, through conversions and functions that make text of text.
func (c *conversion) extend(v view) view {
	for {
		v.at = v.at.UnparenEnclosing()
		call, ok := v.at.Parent().Node().(*ast.CallExpr)
		if !ok || slices.Index(call.Args, v.at.Node().(ast.Expr)) != 0 || rule.IsDelayed(v.at.Parent()) {
			return v
		}
		if _, back := copies(c.Pass, call); back {
			v.flipped, c.done[call] = !v.flipped, true
		} else if text, ok := c.twin(v, call, transformers); ok && !v.flipped {
			v.text, v.fresh = text, strings.HasPrefix(c.Callee(call), "strings.To")
		} else {
			return v
		}
		v.at = v.at.Parent()
		v.steps++
	}
}

// convertOnce shortens a round trip whose result must be a value of its own.
func (c *conversion) convertOnce(v view) bool {
	if !v.flipped || v.at.ParentEdgeKind() == edge.ExprStmt_X {
		return false
	}
	if v.bytes && !v.fresh {
		v.text = "append([]byte{}, " + v.text + "...)" // a copy, and never nil
	}
	if !v.bytes {
		v.text = c.e.Detach(v.at, v.text)
	}
	if !c.NothingFollows(v.at) {
		return false
	}
	c.e.ReplaceExpr(v.at, v.text)
	return true
}

// throughVariable lets a variable hold the original form, if its uses can do with that.
func (c *conversion) throughVariable(v view) bool {
	local, def := c.Defines(v.at)
	if steady := local != nil && c.Fixed(local); !steady || v.flipped || !rule.InList(def) {
		return false
	}
	uses := c.Uses(local)
	if v.bytes && !c.unchangedUntil(def, uses[len(uses)-1]) {
		return false
	}
	var end token.Pos
	for _, use := range uses {
		// One expression that has the variable twice would be rewritten twice.
		w := c.extend(view{at: use, text: local.Name(), bytes: v.bytes})
		if use.Node().Pos() < end || rule.Function(use) != rule.Function(def) || !c.consume(w) {
			c.e = c.Edit(v.at)
			return false
		}
		end = w.at.Parent().Node().End()
		if stmt, ok := w.at.Parent().Node().(*ast.SwitchStmt); ok {
			end = stmt.Tag.End()
		}
		c.e.Claim(use.Parent().Node())
	}
	c.e.Replace(v.at.Node(), v.text)
	c.e.Claim(def.Node())
	return true
}

// unchangedUntil reports whether no bytes change from after def to the statement that holds last.
func (c *conversion) unchangedUntil(def, last rule.Cursor) bool {
	for stmt, ok := def.NextSibling(); ok; stmt, ok = stmt.NextSibling() {
		if !c.KeepsBytes(def.Node(), stmt.Node().(ast.Stmt)) {
			return false
		}
		if stmt.Contains(last) {
			break
		}
	}
	return !rule.HasGoto(rule.Function(def))
}
