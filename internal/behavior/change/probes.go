package change

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/behavior/harness"
)

// A Probe stands before a changed statement or, where a function only lost
// statements, at its start.
type Probe struct {
	Func  string // its key
	File  string
	Lines []int
}

// Probed is one side's source with probes in it. No line moves.
type Probed struct {
	Files   map[string][]byte
	Changed []Probe // by number
	Count   int     // those, and the ones that only steer the search
}

// HarnessName is what the probed files call the harness.
const HarnessName = "hone_harness"

type insertion struct {
	file   *file
	at     token.Pos
	number int
}

// Probe inserts probes in all that the changed functions call or are called by.
// Go's own coverage cannot serve, as it ignores overlays.
func (p *Package) Probe(side *Side, harnessPath string) *Probed {
	probed := &Probed{Files: map[string][]byte{}}
	var insertions []insertion
	add := func(f *file, at token.Pos) bool {
		if len(insertions) == harness.MaxProbes {
			return false
		}
		insertions = append(insertions, insertion{f, at, len(insertions)})
		return true
	}
	for _, f := range p.Funcs {
		for _, b := range side.bodies(f.Key) {
			lines := p.changedStatements(side, f.Key, b)
			for _, at := range slices.Sorted(maps.Keys(lines)) {
				if add(b.file, at) {
					probed.Changed = append(probed.Changed, Probe{f.Key, b.file.path, lines[at]})
				}
			}
		}
	}
	for _, key := range nearestFirst(reach(p.uses, slices.Collect(maps.Keys(p.distance))...)) {
		for _, b := range side.bodies(key) {
			blocks(b.fn.Body, func(start token.Pos, _ []ast.Stmt) { add(b.file, start) })
		}
	}
	probed.Count = len(insertions)

	byFile := map[*file][]insertion{}
	for _, in := range insertions {
		byFile[in.file] = append(byFile[in.file], in)
	}
	for f, list := range byFile {
		probed.Files[f.path] = f.insert(list, harnessPath)
	}
	return probed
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
		for line := range bytes.Lines(b.file.source(b.fn)) {
			known[tokens(line)] = true
		}
	}
	data := map[string]bool{}
	for _, used := range p.uses[key] {
		if p.changed[used] && !p.isFunc(used) {
			data[used[strings.Index(used, ".")+1:]] = true
		}
	}
	lineOf := func(pos token.Pos) int { return b.file.lines.PositionFor(pos, false).Line }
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
	for line := range bytes.Lines(b.file.source(b.fn)) {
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

func (f *file) insert(insertions []insertion, harnessPath string) []byte {
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
	done := f.lines.Offset(f.syntax.Name.End())
	out := fmt.Appendf(nil, "%s; import %s %q", f.text[:done], HarnessName, harnessPath)
	for _, in := range insertions {
		at := f.lines.Offset(in.at)
		out = fmt.Appendf(out, "%s%s.Hit(%d);", f.text[done:at], HarnessName, in.number)
		done = at
	}
	return append(out, f.text[done:]...)
}
