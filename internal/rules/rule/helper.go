package rule

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// A helper is a function or a local variable that several sites may need, and that one of them declares.
type helper struct {
	key     string // equal for the sites that can share it
	name    freshName
	source  string
	imports []importSpec
	offset  int // where a local one is declared
}

// Helper returns the name of a function, which is added to the package unless an earlier edit
// has done so. The source declares it under the given name, and refers to the imported packages
// by their own names.
func (e *Edit) Helper(name, source string, imports ...string) string {
	if existing := e.existingHelper(name, source); existing != "" {
		return existing
	}
	h := helper{key: filepath.Dir(e.tokens.Name()) + "\x00" + source, source: strings.TrimSpace(source)}
	if e.pass.Constrained(e.file) {
		h.key += "\x00" + e.tokens.Name() // other files cannot count on this one
	}
	// The name and the imports go with the helper, not with each site that uses it.
	own := len(e.patch.imports)
	for _, pkg := range imports {
		h.source = replaceWord(h.source, path.Base(pkg)+".", e.Import(pkg)+".")
	}
	h.imports = append(h.imports, e.patch.imports[own:]...)
	e.patch.imports = e.patch.imports[:own]
	h.name = freshName{placeholder: "ǃ" + name + "ǃ", wishes: []string{name}, global: true}
	h.source = replaceWord(replaceWord(h.source, name+"(", h.name.placeholder+"("), name+"[", h.name.placeholder+"[")
	h.source = strings.Replace(h.source, "// "+name+" ", "// "+h.name.placeholder+" ", 1)
	e.patch.helpers = append(e.patch.helpers, h)
	return h.name.placeholder
}

// Scratch returns the name of a variable that is declared at the top of the innermost function,
// and shared by all the sites there that ask for the same type. Its value means nothing from one
// statement to the next.
func (e *Edit) Scratch(typ string, wishes ...string) string {
	body, _ := Function(e.at).LastChild()
	return e.share(body.Node(), e.topOf(body.Node().(*ast.BlockStmt)), typ, "var %s "+typ, wishes)
}

// LoopBuffer is like [Edit.Scratch] for a []byte that is made above a loop, with the capacity that its first site asks for.
func (e *Edit) LoopBuffer(loop Cursor, capacity int, wishes ...string) string {
	e.locals, loop = true, Labeled(loop)
	return e.share(loop.Parent().Node(), loop.Node().Pos(), "[]byte", fmt.Sprintf("%%s := make([]byte, 0, %d)", capacity), wishes)
}

// share declares a variable of the block at pos, by a format for its name, unless another site has.
func (e *Edit) share(block ast.Node, pos token.Pos, typ, format string, wishes []string) string {
	h := helper{offset: e.tokens.Offset(pos)}
	h.key = fmt.Sprint(e.tokens.Name(), h.offset, typ)
	h.name = freshName{placeholder: fmt.Sprintf("ǃscratch%xǃ", typ), wishes: wishes, block: e.extent(block)}
	h.source = fmt.Sprintf(format, h.name.placeholder) + "\n"
	e.patch.helpers = append(e.patch.helpers, h)
	return h.name.placeholder
}

func replaceWord(text, word, replacement string) string {
	return regexp.MustCompile(`\b`+regexp.QuoteMeta(word)).ReplaceAllLiteralString(text, replacement)
}

// existingHelper finds a function that an earlier round added from the same source.
func (e *Edit) existingHelper(name, source string) string {
	fset := token.NewFileSet()
	parsed, err := parser.ParseFile(fset, "", "package p\n"+source, parser.SkipObjectResolution)
	if err != nil {
		panic(err) // a mistake in the rule
	}
	want := shape(fset, parsed.Decls[0].(*ast.FuncDecl))
	for n := 1; ; n++ {
		obj := e.pass.Types.Scope().Lookup(numbered(name, n))
		if obj == nil {
			return ""
		}
		def, ok := e.pass.Def(obj)
		if _, isFunc := obj.(*types.Func); !ok || !isFunc || e.declaresLocally(obj.Name()) {
			continue
		}
		file := Declaration(def).Parent().Node().(*ast.File)
		if (file == e.file || !e.pass.Constrained(file)) && shape(e.pass.Fset, def.Parent().Node().(*ast.FuncDecl)) == want {
			return obj.Name()
		}
	}
}

// shape returns a function's signature and body, without comments or layout.
func shape(fset *token.FileSet, fn *ast.FuncDecl) string {
	var text strings.Builder
	if fn.Body == nil || format.Node(&text, fset, fn.Type) != nil || format.Node(&text, fset, fn.Body) != nil {
		return ""
	}
	return strings.Join(strings.Fields(text.String()), " ")
}
