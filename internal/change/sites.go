package change

import (
	"bytes"
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/source"
)

// A Site is a place in a function where a statement can be added.
type Site struct {
	Func  string // its key
	File  *source.File
	Decl  *ast.FuncDecl
	Pos   token.Pos
	Lines []int // those that it stands for
}

// Entries returns the start of a function's body. Only init has several.
func (s *Side) Entries(key string) []Site {
	var sites []Site
	for _, b := range s.bodies(key) {
		sites = append(sites, Site{key, b.file, b.fn, b.fn.Body.Lbrace + 1, []int{b.file.TrueLine(b.fn.Pos())}})
	}
	return sites
}

// Statements returns a site before each changed statement of one side or, where a function only lost statements, at its start.
func (p *Package) Statements(side *Side) []Site {
	var sites []Site
	for _, f := range p.Funcs {
		for _, b := range side.bodies(f.Key) {
			lines := p.changedStatements(side, f.Key, b)
			for _, at := range slices.Sorted(maps.Keys(lines)) {
				sites = append(sites, Site{f.Key, b.file, b.fn, at, lines[at]})
			}
		}
	}
	return sites
}

// Blocks returns the start of each block in all that the changed functions call or are called by, nearest first.
func (p *Package) Blocks(side *Side) []Site {
	var sites []Site
	for _, key := range nearestFirst(reach(p.uses, slices.Collect(maps.Keys(p.distance))...)) {
		for _, b := range side.bodies(key) {
			blocks(b.fn.Body, func(start token.Pos, _ []ast.Stmt) { sites = append(sites, Site{key, b.file, b.fn, start, nil}) })
		}
	}
	return sites
}

func (s *Side) bodies(key string) []body {
	if s.decls[key] == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.decls[key].bodies), func(b body) bool { return b.fn.Body == nil })
}

// blocks visits each list of statements, outermost first.
func blocks(root ast.Node, visit func(start token.Pos, list []ast.Stmt)) {
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.CaseClause:
			visit(n.Colon+1, n.Body)
		case *ast.CommClause:
			visit(n.Colon+1, n.Body)
		case *ast.BlockStmt:
			if len(stack) > 0 {
				switch stack[len(stack)-1].(type) {
				case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
					return true
				}
			}
			visit(n.Lbrace+1, n.List)
		}
		return true
	})
}

// changedStatements returns the changed lines of a function, by the start of
// the innermost statement that holds them.
func (p *Package) changedStatements(side *Side, key string, b body) map[token.Pos][]int {
	other := p.Old
	if side == p.Old {
		other = p.New
	}
	known := map[string]bool{}
	for _, b := range other.bodies(key) {
		for line := range bytes.Lines(b.file.Source(b.fn)) {
			known[tokens(line)] = true
		}
	}
	data := map[string]bool{}
	for _, used := range p.uses[key] {
		if p.changed[used] && !p.isFunc(used) {
			data[used[strings.Index(used, ".")+1:]] = true
		}
	}
	lineOf := b.file.TrueLine
	owner := map[int]token.Pos{}
	blocks(b.fn.Body, func(start token.Pos, list []ast.Stmt) {
		for _, stmt := range list {
			for line := lineOf(stmt.Pos()); line <= lineOf(stmt.End()); line++ {
				if owner[line] == token.NoPos || line > lineOf(start) {
					owner[line] = stmt.Pos()
				}
			}
		}
	})
	changed := map[token.Pos][]int{}
	number := lineOf(b.fn.Pos())
	for line := range bytes.Lines(b.file.Source(b.fn)) {
		text := tokens(line)
		words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,;", r) })
		isNew := !known[text] && strings.Trim(text, "}) ") != ""
		if at := owner[number]; at != token.NoPos && (isNew || slices.ContainsFunc(words, func(w string) bool { return data[w] })) {
			changed[at] = append(changed[at], number)
		}
		number++
	}
	if len(changed) == 0 {
		changed[b.fn.Body.Lbrace+1] = []int{lineOf(b.fn.Pos())}
	}
	return changed
}
