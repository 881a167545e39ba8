package rule

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/hone/hone/internal/linediff"
)

const byteOrderMark = "\uFEFF"

// tidy sets the imports of an edited file right and formats what was touched. Everything else,
// line ends and a byte order mark included, stays as it is in the original.
func tidy(original, edited []byte, imports []importSpec) ([]byte, error) {
	before := plain(original)
	after, err := fixImports(before, dropEmptyGroups(before, plain(edited)), imports)
	if err != nil {
		return nil, err
	}
	if after, err = formatChanges(before, after); err != nil {
		return nil, err
	}
	return restoreLineEnds(string(original), after), nil
}

func plain(source []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(source), byteOrderMark), "\r\n", "\n")
}

func gofmt(source string) (string, error) {
	formatted, err := format.Source([]byte(source))
	return string(formatted), err
}

// dropEmptyGroups removes each var group that several sites have emptied between them, with the comments on it.
func dropEmptyGroups(before, after string) string {
	groups := emptyGroups(after)
	if len(groups) == 0 || len(emptyGroups(before)) > 0 { // it is then not known which are new
		return after
	}
	return string((&filePlan{splices: groups}).spliced([]byte(after)))
}

func emptyGroups(source string) (groups []splice) {
	fset := token.NewFileSet()
	file, _ := parser.ParseFile(fset, "", source, parser.ParseComments|parser.SkipObjectResolution) // fixImports reports an error
	for _, decl := range file.Decls {
		if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.VAR && len(group.Specs) == 0 {
			start := group.Pos()
			if group.Doc != nil {
				start = group.Doc.Pos()
			}
			groups = append(groups, splice{start: fset.Position(start).Offset, end: fset.Position(group.End()).Offset})
		}
	}
	return groups
}

// fixImports adds those of the imports that are used, and removes the ones that no longer are.
func fixImports(before, after string, imports []importSpec) (string, error) {
	fset := token.NewFileSet()
	old, err := parser.ParseFile(fset, "", before, 0)
	if err != nil {
		return "", err
	}
	file, err := parser.ParseFile(fset, "", after, parser.ParseComments)
	if err != nil {
		return "", err
	}
	was, is := qualifiers(old), qualifiers(file)
	imports = slices.DeleteFunc(slices.Clone(imports), func(i importSpec) bool { return !is[i.name] })
	var unused []importSpec
	for _, spec := range file.Imports {
		i := importSpec{path: importPath(spec)}
		name := path.Base(i.path)
		if spec.Name != nil {
			i.name, name = spec.Name.Name, spec.Name.Name
		}
		if was[name] && !is[name] {
			unused = append(unused, i)
		}
	}
	if len(imports)+len(unused) == 0 {
		return after, nil
	}
	start, end := header(fset.File(file.Package), file, after)
	text, err := editHeader(after[start:end], imports, unused)
	return after[:start] + text + after[end:], err
}

// qualifiers returns the names x in x.y that the file does not declare.
func qualifiers(file *ast.File) map[string]bool {
	names := map[string]bool{}
	for n := range ast.Preorder(file) {
		if sel, ok := n.(*ast.SelectorExpr); ok {
			if id, ok := sel.X.(*ast.Ident); ok && id.Obj == nil {
				names[id.Name] = true
			}
		}
	}
	return names
}

// header returns the extent of the package clause and the imports, with a trailing comment.
func header(tokens *token.File, file *ast.File, source string) (start, end int) {
	end = tokens.Offset(file.Name.End())
	for _, decl := range file.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.IMPORT {
			end = tokens.Offset(decl.End())
		}
	}
	if rest, _, _ := strings.Cut(source[end:], "\n"); strings.HasPrefix(strings.TrimSpace(rest), "//") {
		end += len(rest)
	}
	return tokens.Offset(file.Package), end
}

func editHeader(source string, add, remove []importSpec) (string, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", source+"\n", parser.ParseComments)
	if err != nil {
		return "", err
	}
	if opened, ok := openStandardGroup(source, fset, file, add); ok {
		return editHeader(opened, add[1:], remove)
	}
	grouped := strings.Contains(source, "import (")
	for _, spec := range file.Imports {
		// The comment beside an import goes with it.
		if slices.ContainsFunc(remove, func(i importSpec) bool { return i.path == importPath(spec) }) {
			file.Comments = slices.DeleteFunc(file.Comments, func(c *ast.CommentGroup) bool { return c == spec.Comment })
			spec.Comment = nil
		}
	}
	for _, i := range add {
		if i.name == path.Base(i.path) {
			i.name = ""
		}
		astutil.AddNamedImport(fset, file, i.name, i.path)
	}
	for _, i := range remove {
		astutil.DeleteNamedImport(fset, file, i.name, i.path)
	}
	for _, decl := range file.Decls {
		if decl := decl.(*ast.GenDecl); !grouped && len(decl.Specs) == 1 {
			decl.Lparen, decl.Rparen = token.NoPos, token.NoPos
		}
	}
	var text bytes.Buffer
	err = format.Node(&text, fset, file)
	return strings.TrimSpace(text.String()), err
}

// openStandardGroup puts the first new import in a paragraph of its own, as goimports would, if all the others are of modules.
func openStandardGroup(source string, fset *token.FileSet, file *ast.File, add []importSpec) (string, bool) {
	ofModule := func(spec *ast.ImportSpec) bool { return strings.Contains(strings.Split(importPath(spec), "/")[0], ".") }
	if len(add) == 0 || len(file.Imports) == 0 || !All(file.Imports, ofModule) {
		return "", false
	}
	line := strconv.Quote(add[0].path)
	if add[0].name != path.Base(add[0].path) {
		line = add[0].name + " " + line
	}
	decl := file.Decls[0].(*ast.GenDecl)
	if decl.Lparen.IsValid() {
		inside := fset.Position(decl.Lparen).Offset + 1
		return source[:inside] + "\n" + line + "\n\n" + source[inside:], true
	}
	start := fset.Position(decl.Specs[0].Pos()).Offset
	return source[:start] + "(\n" + line + "\n\n" + source[start:] + "\n)", len(file.Decls) == 1
}

// formatChanges formats after, but leaves alone what gofmt would have changed in before too.
func formatChanges(before, after string) (string, error) {
	formatted, err := gofmt(after)
	if err != nil {
		return "", err
	}
	clean, _ := gofmt(before)
	if clean == before {
		return formatted, nil
	}
	// Undo gofmt's changes away from the edits, and then those beside them that are only white space.
	old := linediff.Split(before)
	lines := merge(linediff.Split(clean), linediff.Split(formatted), old)
	blend := strings.Join(keepEqual(old, lines, func(line string) string { return strings.Join(strings.Fields(line), "") }), "")
	if again, _ := gofmt(blend); again != formatted {
		return formatted, nil // the white space mattered
	}
	return blend, nil
}

// merge returns base with the changes that lead to ours, and those that lead to theirs and touch none of ours.
func merge(base, ours, theirs []string) []string {
	type change struct {
		linediff.Diff
		lines []string
	}
	var changes []change
	own := linediff.Between(base, ours)
	for _, d := range own {
		changes = append(changes, change{d, ours})
	}
	for _, d := range linediff.Between(base, theirs) {
		if !slices.ContainsFunc(own, func(o linediff.Diff) bool { return o.Start <= d.End && d.Start <= o.End }) {
			changes = append(changes, change{d, theirs})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return a.Start - b.Start })
	var out []string
	done := 0
	for _, c := range changes {
		out = append(append(out, base[done:c.Start]...), c.lines[c.ReplStart:c.ReplEnd]...)
		done = c.End
	}
	return append(out, base[done:]...)
}

func restoreLineEnds(original, source string) []byte {
	original, marked := strings.CutPrefix(original, byteOrderMark)
	if crlf := strings.Count(original, "\r\n"); crlf > 0 {
		if 2*crlf >= strings.Count(original, "\n") {
			source = strings.ReplaceAll(source, "\n", "\r\n")
		}
		bare := func(line string) string { return strings.Replace(line, "\r\n", "\n", 1) }
		source = strings.Join(keepEqual(linediff.Split(original), linediff.Split(source), bare), "")
	}
	if marked {
		source = byteOrderMark + source
	}
	return []byte(source)
}

// keepEqual returns lines, with each that has a counterpart of the same key in old replaced by it.
func keepEqual(old, lines []string, key func(string) string) []string {
	keys := func(lines []string) []string {
		keys := make([]string, len(lines))
		for i, line := range lines {
			keys[i] = key(line)
		}
		return keys
	}
	var out []string
	done := 0
	for _, d := range linediff.Between(keys(old), keys(lines)) {
		out = append(append(out, old[done:d.Start]...), lines[d.ReplStart:d.ReplEnd]...)
		done = d.End
	}
	return append(out, old[done:]...)
}
