package rule

import (
	"go/ast"
	"go/scanner"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"
)

const ignoreDirective = "//hone:ignore"

// offLimits says why the user would not want the code touched at all.
func (e *Edit) offLimits() string {
	if ast.IsGenerated(e.file) {
		return "the file is generated"
	}
	for c := range e.comments(e.file.FileStart, e.file.FileEnd) {
		if strings.HasPrefix(strings.Replace(c.Text, "// ", "//", 1), ignoreDirective) && e.covers(c) {
			return "the code is marked " + ignoreDirective
		}
	}
	return ""
}

// covers reports whether the directive applies to the site or to any code that it changes. Above
// the package clause it covers the file; elsewhere its line, and the code that it annotates.
func (e *Edit) covers(directive *ast.Comment) bool {
	if directive.Pos() < e.file.Package {
		return true
	}
	first, last := e.annotated(directive)
	touches := func(start, end token.Pos) bool { return e.line(start) <= last && first <= e.line(end) }
	return touches(e.at.Node().Pos(), e.at.Node().Pos()) || slices.ContainsFunc(e.patch.splices, func(s splice) bool {
		return s.order != declaration && touches(e.tokens.Pos(s.start), e.tokens.Pos(s.end))
	})
}

// annotated returns the lines of the code that starts beside a comment or, failing that, below it.
func (e *Edit) annotated(comment *ast.Comment) (first, last int) {
	first = e.line(comment.Pos())
	below := first + 1
	for _, group := range e.file.Comments {
		if slices.Contains(group.List, comment) {
			below = e.line(group.End()) + 1
		}
	}
	ends := map[int]int{} // by first line
	ast.Inspect(e.decl.Node(), func(n ast.Node) bool {
		if _, isComment := n.(*ast.CommentGroup); n == nil || isComment {
			return false
		}
		start := e.line(n.Pos())
		ends[start] = max(ends[start], e.line(n.End()))
		return true
	})
	if end, beside := ends[first]; beside {
		return first, end
	}
	return first, max(first, ends[below])
}

// hazard says why the finished edit cannot be made as it stands.
func (e *Edit) hazard() string {
	if e.locals && HasGoto(e.decl) {
		return "the function has a goto, which must not jump over a new variable"
	}
	if name := e.retyped(); name != "" {
		return name + " is not known to have the same type in every build"
	}
	var added strings.Builder
	for _, s := range e.patch.splices {
		added.WriteString(s.text + "\n")
	}
	for _, s := range e.patch.splices {
		start, end := e.tokens.Pos(s.start), e.tokens.Pos(s.end)
		for c := range e.comments(start, end) {
			obsolete := slices.ContainsFunc(e.obsolete, func(group *ast.CommentGroup) bool { return slices.Contains(group.List, c) })
			if !obsolete && !strings.Contains(added.String(), c.Text) {
				return "a comment would be lost"
			}
		}
		if e.usesDotImport(start, end) {
			return "the code relies on a dot import"
		}
		if name := e.shadowedIn(s.text, start); name != "" {
			return "the predeclared name " + name + " is shadowed"
		}
	}
	for _, h := range e.patch.helpers {
		if name := e.shadowedIn(h.source, max(e.file.Package, e.tokens.Pos(h.offset))); name != "" {
			return "the predeclared name " + name + " is shadowed"
		}
	}
	return ""
}

// retyped returns a name in the edited code whose type is not the same under all build tags.
func (e *Edit) retyped() string {
	p := e.pass
	for at, id := range Nodes[*ast.Ident](e.decl) {
		obj := p.TypesInfo.Uses[id]
		edited := e.at.Contains(at) || intersect(e.patch.claims, []splice{e.extent(id)})
		if obj == nil || !edited {
			continue
		}
		if p.Retyped(obj) {
			return obj.Name()
		}
		if named, ok := obj.Type().(interface{ Obj() *types.TypeName }); ok && p.Retyped(named.Obj()) {
			return named.Obj().Name()
		}
	}
	return ""
}

// HasGoto reports whether there is a goto within the node at the cursor.
func HasGoto(decl Cursor) bool {
	for _, branch := range Nodes[*ast.BranchStmt](decl) {
		if branch.Tok == token.GOTO {
			return true
		}
	}
	return false
}

func (e *Edit) comments(start, end token.Pos) iter.Seq[*ast.Comment] {
	return func(yield func(*ast.Comment) bool) {
		for _, group := range e.file.Comments {
			for _, c := range group.List {
				if start <= c.Pos() && c.Pos() < end && !yield(c) {
					return
				}
			}
		}
	}
}

// usesDotImport reports whether the range might hold the last use of a dot import, which cannot
// be told from syntax when the edits are applied.
func (e *Edit) usesDotImport(start, end token.Pos) bool {
	scope := e.pass.TypesInfo.Scopes[e.file]
	for at, id := range Nodes[*ast.Ident](e.decl) {
		obj := e.pass.TypesInfo.Uses[id]
		foreign := obj != nil && obj.Parent() != nil && !OneOf(obj.Pkg(), nil, e.pass.Types)
		if unqualified := !isSelected(at) && scope.Lookup(id.Name) != nil; foreign && unqualified && Holds(&ast.BadExpr{From: start, To: end}, id.Pos()) {
			return true
		}
	}
	return false
}

// shadowedIn returns a predeclared name that the rule wrote in text and that means something else at pos.
func (e *Edit) shadowedIn(text string, pos token.Pos) string {
	scope := e.pass.TypesInfo.Scopes[e.file]
	if inner := scope.Innermost(pos); inner != nil {
		scope = inner
	}
	copied := predeclaredIn(strings.Join(e.copied, ";"))
	for _, use := range predeclaredIn(text) {
		name := strings.TrimSuffix(use, "(")
		_, obj := scope.LookupParent(name, pos)
		if (obj != types.Universe.Lookup(name) || e.pass.DeclaredElsewhere(name)) && !slices.Contains(copied, use) {
			return name
		}
	}
	return ""
}

// predeclaredIn lists the predeclared names in text, with "(" after those that are called.
func predeclaredIn(text string) []string {
	var (
		s        scanner.Scanner
		uses     []string
		previous token.Token
		pending  bool
	)
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), []byte(text), nil, 0)
	for {
		_, tok, name := s.Scan()
		if tok == token.EOF {
			return uses
		}
		if pending && tok == token.LPAREN {
			uses[len(uses)-1] += "("
		}
		pending = tok == token.IDENT && previous != token.PERIOD && types.Universe.Lookup(name) != nil
		if pending {
			uses = append(uses, name)
		}
		previous = tok
	}
}

// isCgo recognizes a cgo file, both as written and as the go command translates it.
func isCgo(file *ast.File) bool {
	for _, spec := range file.Imports {
		if spec.Path.Value == `"C"` || spec.Path.Value == `"runtime/cgo"` && ast.IsGenerated(file) {
			return true
		}
	}
	return len(file.Comments) > 0 && strings.HasPrefix(file.Comments[0].List[0].Text, "// Code generated by cmd/cgo")
}
