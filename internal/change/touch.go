package change

import (
	"go/ast"
	"slices"

	"github.com/hone/hone/internal/source"
)

// Touch returns a file in which the chosen functions begin with a statement that does
// nothing, on the same line. They then count as changed, and so are called and compared.
func Touch(file *source.File, chosen func(*ast.FuncDecl) bool) (content []byte, touched bool) {
	content = slices.Clone(file.Content)
	for _, decl := range slices.Backward(file.Syntax.Decls) {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil && chosen(fn) {
			content, touched = slices.Insert(content, file.Offset(fn.Body.Lbrace)+1, []byte(" _ = 0;")...), true
		}
	}
	return content, touched
}
