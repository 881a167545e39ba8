package inputs

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/change"
)

func (c *Catalog) fileName(name string) harness.Value {
	return harness.Value{Kind: harness.Text, Text: name, Shape: c.path.id}
}

// plant adds a step that writes a file or, if the name ends with a slash, makes a folder.
func (b *builder) plant(name, content string) {
	c := b.g.catalog
	text := harness.Value{Kind: harness.Text, Text: content, Shape: c.shape(types.Typ[types.String]).id}
	b.add(harness.Step{Func: harness.Plant, Args: []harness.Value{c.fileName(name), text}})
}

var (
	namesFile   = regexp.MustCompile(`(?i)path|file|^(src|dst)$`)
	namesFolder = regexp.MustCompile(`(?i)dir|folder|^root$`)
	extension   = regexp.MustCompile(`^\.\w+$`)
)

// file returns a name for a parameter or a field that seems to want one, after putting something there.
func (b *builder) file(parameter string, s *shape) (harness.Value, bool) {
	isFolder := namesFolder.MatchString(parameter)
	if s.kind != kindString || !b.g.catalog.usesFiles || !isFolder && !namesFile.MatchString(parameter) || b.odd(40) {
		return harness.Value{}, false
	}
	extensions := slices.DeleteFunc(slices.Clone(b.code), func(text string) bool { return !extension.MatchString(text) })
	name := func() string { return pick(b.Rand, []string{"a", "b", "c"}) + pick(b.Rand, append(extensions, "")) }
	if !isFolder {
		file := name()
		if b.chance(70) {
			b.plant(file, b.text())
		}
		return b.g.catalog.fileName(file), true
	}
	b.plant("dir/", "")
	for range b.IntN(5) {
		if b.odd(15) {
			b.plant("dir/sub"+name()+"/", "")
		} else {
			b.plant("dir/"+name(), b.text())
		}
	}
	return b.g.catalog.fileName("dir"), true
}

var meantAsConstant = regexp.MustCompile(`(?i)read.?only|(not|never|n't) (be )?(modif|chang|alter|mutat|writ)`)

// findVariables finds the package's exported variables that the changed code uses.
// A case may read the small ones, and set those that are plain data.
func (c *Catalog) findVariables() {
	for _, object := range declarations(c.pkg.New.Types) {
		name := object.Name()
		_, isVariable := object.(*types.Var)
		if !isVariable || !object.Exported() || !c.pkg.Kept(name) || c.pkg.New.Name == "main" || !c.nameable(object.Type()) ||
			!slices.ContainsFunc(c.Targets, func(f *Func) bool { return c.pkg.Changed(f.Key) && c.pkg.Reaches(f.Key, name) }) {
			continue
		}
		s := c.shape(object.Type())
		if s.kind >= kindBool && s.kind <= kindString || isCounter(object.Type()) {
			c.companions = append(c.companions, c.variable(object))
		}
		if c.isPlain(s) && !meantAsConstant.MatchString(comment(c.pkg.New, object)) {
			c.settable = append(c.settable, c.variable(object))
		}
	}
}

func isCounter(t types.Type) bool {
	named := namedOf(t)
	return named != nil && (strings.HasPrefix(qualified(named), "sync/atomic.") || strings.HasPrefix(qualified(named), "expvar."))
}

func (c *Catalog) isPlain(s *shape) bool {
	if s.kind == kindMap {
		return c.printable(s.key, 0) && c.printable(s.elem, 0)
	}
	// A struct with methods is more often a named value, such as Nil or Zero, than a setting.
	return c.printable(s, 0) && !s.private && s.kind != kindArray && (s.named == nil || s.named.NumMethods() == 0 || s.kind <= kindString)
}

// comment returns the documentation of a package-level variable or type.
func comment(side *change.Side, object types.Object) (text string) {
	has := func(n ast.Node) bool { return n.Pos() <= object.Pos() && object.Pos() < n.End() }
	for _, file := range side.Syntax {
		ast.Inspect(file, func(n ast.Node) bool {
			if n == nil || !has(n) {
				return false
			}
			switch n := n.(type) {
			case *ast.GenDecl:
				text += n.Doc.Text()
			case *ast.ValueSpec:
				text += n.Doc.Text() + n.Comment.Text()
			case *ast.TypeSpec:
				text += n.Doc.Text()
			}
			return true
		})
	}
	return strings.Join(strings.Fields(text), " ")
}

// setVariable sets one of the package's variables to an ordinary value, as a program may.
func (b *builder) setVariable() bool {
	variables := b.g.usable(b.g.catalog.settable)
	if len(variables) == 0 {
		return false
	}
	f := pick(b.Rand, variables)
	defer func(typical bool) { b.typical = typical }(b.typical)
	b.typical = true
	b.add(harness.Step{Func: harness.Set, Field: f.Key, Args: []harness.Value{b.nested(f.results[0])}})
	return true
}
