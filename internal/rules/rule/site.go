package rule

import (
	"go/ast"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

// A Site is a place that a rule can rewrite, or could but for one precondition.
type Site struct {
	Rule     string
	Cause    report.Cause
	Package  string // import path
	Function string // the enclosing declaration, as in example.com/shop.(*Cart).Total
	File     string // absolute
	Line     int
	Column   int
	Cost     []Span // the lines whose cost the edit removes
	Summary  string // what the edit does
	Blocked  string // the precondition that failed; there is then no edit

	patch  *patch
	others []Site // the parts of the edit that lie in other files
}

// A Span is a run of lines, both ends included.
type Span struct {
	File       string
	Start, End int
}

// Contains reports whether the span holds the given line.
func (s Span) Contains(file string, line int) bool {
	return s.File == file && s.Start <= line && line <= s.End
}

// A patch is what a site changes in its own file.
type patch struct {
	size    int // of the file that the offsets refer to
	splices []splice
	claims  []splice // ranges that no other site may change at the same time
	imports []importSpec
	names   []freshName
	helpers []helper
	taken   func(string) bool // names that mean something there already
}

// A splice replaces the bytes from start to end.
type splice struct {
	start, end int
	text       string
	order      order
}

// order sorts insertions at one offset.
type order int

const (
	closingBrace order = iota
	afterStatement
	declaration
	beforeStatement
	inline
)

type importSpec struct{ name, path string }

// A freshName stands in the text as its placeholder until Apply knows which sites go together.
type freshName struct {
	placeholder string
	wishes      []string
	global      bool
	block       splice // the extent in which a local one may be visible
}

// Blocked records that the code at the cursor has the rule's shape but fails a precondition.
// The cost is that of the given nodes, or else of the code itself.
func (p *Pass) Blocked(at Cursor, reason string, cost ...ast.Node) {
	e := p.Edit(at)
	e.Cost(cost...)
	e.Block(reason)
	e.Done("")
}

func (p *Pass) span(n ast.Node) Span {
	start := p.Fset.PositionFor(n.Pos(), false)
	return Span{File: start.Filename, Start: start.Line, End: p.Fset.PositionFor(n.End(), false).Line}
}

func (p *Pass) functionName(decl ast.Node) string {
	if fn, ok := decl.(*ast.FuncDecl); ok {
		return source.FuncIDOfDecl(p.PkgPath, fn).String()
	}
	return p.PkgPath + ".init"
}
