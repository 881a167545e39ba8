package poolcheck

import (
	"bytes"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"
)

// deletable reports whether the line of a Put can be deleted with no other
// effect. A sync.Pool may drop anything, so a program cannot depend on a Put;
// a wrapper may do more, and is left alone.
func deletable(pkg *packages.Package, src []byte, put token.Pos) bool {
	i := slices.IndexFunc(pkg.Syntax, func(f *ast.File) bool { return f.FileStart <= put && put < f.FileEnd })
	if i < 0 {
		return false
	}
	path, _ := astutil.PathEnclosingInterval(pkg.Syntax[i], put, put)
	i = slices.IndexFunc(path, func(n ast.Node) bool { _, ok := n.(ast.Stmt); return ok })
	if i < 0 {
		return false
	}
	var call *ast.CallExpr
	switch stmt := path[i].(type) {
	case *ast.ExprStmt:
		call, _ = stmt.X.(*ast.CallExpr)
	case *ast.DeferStmt:
		call = stmt.Call
	}
	if _, labeled := path[i+1].(*ast.LabeledStmt); call == nil || labeled {
		return false
	}
	fn := typeutil.StaticCallee(pkg.TypesInfo, call)
	return fn != nil && fn.FullName() == "(*sync.Pool).Put" && fillsItsLine(pkg.Fset.File(put), src, path[i]) &&
		isSpare(pkg.TypesInfo, path[len(path)-1], call.Fun) && isSpare(pkg.TypesInfo, path[len(path)-1], call.Args[0])
}

// fillsItsLine reports whether a statement shares its one line with nothing but a comment.
func fillsItsLine(file *token.File, src []byte, stmt ast.Node) bool {
	start := file.PositionFor(stmt.Pos(), false)
	if file.Size() != len(src) || start != file.Position(stmt.Pos()) { // cgo's output, or a line directive
		return false
	}
	end := file.Offset(stmt.End())
	before := src[start.Offset-start.Column+1 : start.Offset]
	after, _, _ := bytes.Cut(src[end:], []byte("\n"))
	after, _, _ = bytes.Cut(after, []byte("//"))
	return len(bytes.TrimSpace(before))+len(bytes.TrimSpace(after)) == 0 && !bytes.Contains(src[start.Offset:end], []byte("\n"))
}

// isSpare reports whether an expression only names something, and the file compiles without that mention.
func isSpare(info *types.Info, file ast.Node, expr ast.Expr) bool {
	switch expr := expr.(type) {
	case *ast.SelectorExpr:
		return isSpare(info, file, expr.X)
	case *ast.UnaryExpr:
		return expr.Op == token.AND && isSpare(info, file, expr.X)
	case *ast.Ident:
		obj := info.Uses[expr]
		if v, ok := obj.(*types.Var); ok && v.Kind() != types.LocalVar {
			return true
		}
		for n := range ast.Preorder(file) {
			if other, ok := n.(*ast.Ident); ok && other != expr && info.Uses[other] == obj {
				return true
			}
		}
	}
	return false
}
