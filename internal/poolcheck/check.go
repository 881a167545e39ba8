package poolcheck

import (
	"bytes"
	"context"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// Check returns the misuses of pools in the packages of v that match the
// patterns. If none of them can reach a pool, it costs one "go list".
func Check(ctx context.Context, v *variant.Variant, patterns ...string) ([]report.Finding, error) {
	g, err := v.Go()
	if err != nil {
		return nil, err
	}
	listed, err := g.List(ctx, slices.Concat([]string{"-deps", "--"}, patterns)...)
	if err != nil {
		return nil, err
	}
	if len(listed) == 0 {
		return nil, report.Errorf("load", "no packages match %s", strings.Join(patterns, " "))
	}
	targets, needed, err := withinReach(v, listed)
	if err != nil || len(targets) == 0 {
		return []report.Finding{}, err
	}
	if slices.Contains(targets, "command-line-arguments") {
		needed = patterns // files, which cannot be named together with packages
	}
	pkgs, err := source.Load(ctx, v, needed...)
	if err != nil {
		return nil, err
	}

	prog := program{loaded: map[*types.Package]*packages.Package{}, checkers: map[*types.Package]*checker{}, done: ctx.Done()}
	for _, pkg := range pkgs {
		prog.loaded[pkg.Types] = pkg
	}
	slices.SortFunc(pkgs, func(a, b *packages.Package) int { return strings.Compare(a.PkgPath, b.PkgPath) })
	findings := []report.Finding{}
	for _, pkg := range pkgs {
		if !slices.Contains(targets, pkg.PkgPath) {
			continue
		}
		for _, m := range prog.checker(pkg.Types).misuses() {
			findings = append(findings, m.finding(v, pkg))
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return findings, nil
}

// withinReach returns the named packages that can reach a pool, and all whose
// source is needed to judge them. The list has dependencies first.
func withinReach(v *variant.Variant, listed []*gocmd.Package) (targets, needed []string, err error) {
	reaches, imported := map[string]bool{}, map[string]bool{}
	for _, pkg := range listed {
		if pkg.Standard && pkg.DepOnly {
			continue // it gives its importers no way to put anything back
		}
		found := slices.ContainsFunc(pkg.Imports, func(path string) bool { return reaches[path] })
		if !found {
			if found, err = mentionsPool(v, pkg); err != nil {
				return nil, nil, err
			}
		}
		reaches[pkg.ImportPath] = found
		if found && !pkg.DepOnly {
			targets = append(targets, pkg.ImportPath)
			for _, dep := range pkg.Deps {
				imported[dep] = true
			}
		}
	}
	needed = slices.Clone(targets)
	for _, pkg := range listed {
		own := pkg.Module != nil && pkg.Module.Main // it may keep what it is given
		if imported[pkg.ImportPath] && (reaches[pkg.ImportPath] || own) && !slices.Contains(targets, pkg.ImportPath) {
			needed = append(needed, pkg.ImportPath)
		}
	}
	return targets, needed, nil
}

func mentionsPool(v *variant.Variant, pkg *gocmd.Package) (bool, error) {
	for _, name := range slices.Concat(pkg.GoFiles, pkg.CgoFiles) {
		src, err := v.ReadFile(filepath.Join(pkg.Dir, name))
		if err != nil {
			return false, err
		}
		if bytes.Contains(src, []byte("Pool")) && (slices.Contains(pkg.Imports, "sync") || bytes.Contains(src, []byte(".Put("))) {
			return true, nil
		}
	}
	return false, nil
}

// A program answers for loaded packages, and analyzes each when first asked.
type program struct {
	loaded   map[*types.Package]*packages.Package
	checkers map[*types.Package]*checker
	done     <-chan struct{}
}

func (p program) checker(key *types.Package) *checker {
	if pkg := p.loaded[key]; pkg != nil && p.checkers[key] == nil {
		p.checkers[key] = newChecker(pkg.Fset, pkg.Types, pkg.Syntax, pkg.TypesInfo, p, p.done)
	}
	return p.checkers[key]
}

func (p program) summary(obj *types.Func) *summary {
	if c := p.checker(obj.Pkg()); c != nil {
		if fn := c.pkg.Prog.FuncValue(obj); fn != nil {
			return c.summarize(fn)
		}
	}
	return nil
}

func (p program) recycled(field *types.Var) bool {
	c := p.checker(field.Pkg())
	return c != nil && c.recycledFields()[field]
}

func (m misuse) finding(v *variant.Variant, pkg *packages.Package) report.Finding {
	fset := pkg.Fset
	at := fset.Position(m.pos)
	f := report.Finding{
		Cause: report.PoolMisuse, Function: m.function(), File: v.Rel(at.Filename), Line: at.Line,
		Summary: m.message(fset), Advice: m.advice(),
	}
	if src, err := v.ReadFile(at.Filename); err == nil {
		if lines := bytes.Split(src, []byte("\n")); at.Line <= len(lines) {
			f.Source = string(bytes.TrimSpace(lines[at.Line-1]))
		}
		if deletable(pkg, src, m.put) {
			f.SparePut = fset.Position(m.put).Line
		}
	}
	for _, e := range m.evidence() {
		at := fset.Position(e.pos)
		f.Related = append(f.Related, report.Location{Function: f.Function, File: v.Rel(at.Filename), Line: at.Line, Note: e.note})
	}
	return f
}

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
