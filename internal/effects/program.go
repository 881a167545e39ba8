// Package effects says what code may read, write, keep and reach outside the program.
//
// It answers two questions. [Package.Of] starts from code, and lists what running it may do.
// [Package.FateOfVar] and its kin start from a value, and list what may become of its memory.
//
// Both work on SSA form and follow calls through the packages of the module. Of the standard
// library they know what [Standard] says. All else is unknown, and unknown means unsafe: a
// dependency, a function value, or a function that another build tag replaces. The one exception is
// the promise of package io that Read and Write do not keep their argument, which is trusted once
// every such method of the module has been seen to honor it.
//
// Each question is a work list over a finite set of values or functions, so it ends on any input.
package effects

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// maxLoaded bounds the packages that a program loads by itself. Any more stay unknown.
const maxLoaded = 60

// A Program is some packages of a variant, and as much of their module as the questions lead to.
// It is not safe for concurrent use.
type Program struct {
	ctx      context.Context
	variant  *variant.Variant
	given    map[*packages.Package]*Package
	byPath   map[string]*Package // nil for one that could not be loaded
	bySSA    map[*ssa.Program]*Package
	loaded   int
	breaches map[*Package]*breaches
	modules  map[string]*breaches // by directory
	casts    map[string]string    // likewise
}

// New returns the program of pkgs, which were loaded from v with [source.Mode]. It does no work yet.
func New(ctx context.Context, v *variant.Variant, pkgs []*packages.Package) *Program {
	prog := &Program{
		ctx: ctx, variant: v,
		given: map[*packages.Package]*Package{}, byPath: map[string]*Package{}, bySSA: map[*ssa.Program]*Package{},
		breaches: map[*Package]*breaches{}, modules: map[string]*breaches{}, casts: map[string]string{},
	}
	for _, pkg := range pkgs {
		prog.Package(pkg)
	}
	return prog
}

// A Package answers questions about the code of one package.
type Package struct {
	*packages.Package
	prog   *Program
	late   bool // it was loaded on demand, so its types are not identical to those of other packages
	builds *builds
	code   *code
}

// Package returns the analysis of pkg. If that has errors, nothing is known of its code.
func (prog *Program) Package(pkg *packages.Package) *Package {
	if prog.given[pkg] == nil {
		prog.given[pkg] = &Package{Package: pkg, prog: prog}
		prog.byPath[pkg.PkgPath] = cmp.Or(prog.byPath[pkg.PkgPath], prog.given[pkg])
	}
	return prog.given[pkg]
}

// load adds packages of the module, by import path.
func (prog *Program) load(paths []string) {
	paths = slices.DeleteFunc(paths, func(path string) bool { _, tried := prog.byPath[path]; return tried })
	paths = paths[:min(len(paths), maxLoaded-prog.loaded)]
	if len(paths) == 0 {
		return
	}
	prog.loaded += len(paths)
	for _, path := range paths {
		prog.byPath[path] = nil
	}
	pkgs, _ := source.Load(prog.ctx, prog.variant, paths...) // what fails to load stays unknown
	for _, pkg := range pkgs {
		prog.Package(pkg).late = true
	}
}

// home returns the package that declares obj, or nil if its source is not to be had.
func (p *Package) home(obj types.Object) *Package {
	switch {
	case obj.Pkg() == nil:
		return nil
	case obj.Pkg() == p.Types:
		return p
	}
	path := obj.Pkg().Path()
	if _, tried := p.prog.byPath[path]; !tried && p.inModule(path) {
		// Each load runs the go command, so the other imports come along.
		paths := []string{path}
		for _, other := range p.Types.Imports() {
			if other != obj.Pkg() && p.inModule(other.Path()) {
				paths = append(paths, other.Path())
			}
		}
		p.prog.load(paths)
	}
	return p.prog.byPath[path]
}

func (p *Package) inModule(path string) bool {
	return p.Module != nil && strings.HasPrefix(path+"/", p.Module.Path+"/")
}

// IsStandard reports whether pkg is in the standard library. A module's path need not have a dot.
func (p *Package) IsStandard(pkg *types.Package) bool {
	first, _, _ := strings.Cut(pkg.Path(), "/")
	return !strings.Contains(first, ".") && !p.inModule(pkg.Path())
}

// code is the SSA form of a package, with the ways into it from syntax. It is the naive form, in
// which each variable keeps a cell of its own, because the questions are about variables.
type code struct {
	functions map[string]*ssa.Function // by full name
	steps     []step                   // in source order
	positions map[ssa.Instruction]token.Pos
	values    map[ast.Expr][]ssa.Value
	cells     map[token.Pos][]*ssa.Alloc // by declaration; a loop's variable has several
	variables map[token.Pos]*types.Var
	callers   map[*ssa.Function][]ssa.CallInstruction // a nil stands for a use that is no call
	closures  map[*ssa.Function]*ssa.MakeClosure
}

type step struct {
	pos   token.Pos
	instr ssa.Instruction
}

func (p *Package) ssa() *code {
	if p.code != nil {
		return p.code
	}
	c := &code{
		functions: map[string]*ssa.Function{}, positions: map[ssa.Instruction]token.Pos{}, values: map[ast.Expr][]ssa.Value{},
		cells: map[token.Pos][]*ssa.Alloc{}, variables: map[token.Pos]*types.Var{},
		callers: map[*ssa.Function][]ssa.CallInstruction{}, closures: map[*ssa.Function]*ssa.MakeClosure{},
	}
	if p.code = c; p.IllTyped || p.TypesInfo == nil {
		return c
	}
	prog := ssa.NewProgram(p.Fset, ssa.NaiveForm|ssa.GlobalDebug)
	p.prog.bySSA[prog] = p
	for _, imported := range p.Types.Imports() {
		prog.CreatePackage(imported, nil, nil, true)
	}
	pkg := prog.CreatePackage(p.Types, p.Syntax, p.TypesInfo, false)
	pkg.Build()
	c.add(pkg.Func("init"))
	for _, file := range p.Syntax {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				obj := p.TypesInfo.Defs[decl.Name].(*types.Func)
				c.functions[obj.FullName()] = prog.FuncValue(obj)
				c.add(prog.FuncValue(obj))
			}
		}
	}
	for _, obj := range p.TypesInfo.Defs {
		if v, ok := obj.(*types.Var); ok {
			c.variables[v.Pos()] = v
		}
	}
	for node, obj := range p.TypesInfo.Implicits {
		if _, ok := node.(*ast.CaseClause); ok { // of a type switch
			c.variables[obj.Pos()] = obj.(*types.Var)
		}
	}
	slices.SortStableFunc(c.steps, func(a, b step) int { return cmp.Compare(a.pos, b.pos) })
	return c
}

func (c *code) add(fn *ssa.Function) {
	if fn == nil {
		return
	}
	pos := fn.Pos()
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			pos = cmp.Or(position(instr), pos) // an implicit operation belongs to the one before
			c.positions[instr] = pos
			switch instr := instr.(type) {
			case *ssa.DebugRef:
				if !instr.IsAddr {
					c.values[instr.Expr] = append(c.values[instr.Expr], instr.X)
				}
				continue
			case *ssa.Alloc:
				c.cells[instr.Pos()] = append(c.cells[instr.Pos()], instr)
			case *ssa.MakeClosure:
				c.closures[instr.Fn.(*ssa.Function)] = instr
			}
			c.steps = append(c.steps, step{pos, instr})
			c.addCallers(instr)
		}
	}
	for _, literal := range fn.AnonFuncs {
		c.add(literal)
	}
}

// position returns where instr is in the source, if it has a place of its own.
func position(instr ssa.Instruction) token.Pos {
	switch instr := instr.(type) {
	case *ssa.MakeClosure:
		if instr.Fn.Parent() != nil { // and not a bound method, which is declared elsewhere
			return instr.Fn.Pos()
		}
	case *ssa.Store:
		if array, ok := base(instr.Addr).(*ssa.Alloc); ok && array.Comment == "varargs" {
			return token.NoPos // SSA puts it where the value was made
		}
	}
	return instr.Pos()
}

func (c *code) addCallers(instr ssa.Instruction) {
	for _, operand := range instr.Operands(nil) {
		if fn, ok := (*operand).(*ssa.Function); ok {
			call, _ := instr.(ssa.CallInstruction)
			if call != nil && operand != &call.Common().Value {
				call = nil
			}
			fn = cmp.Or(fn.Origin(), fn)
			c.callers[fn] = append(c.callers[fn], call)
		}
	}
}

// of returns the package whose code fn is.
func (p *Package) of(fn *ssa.Function) *Package { return p.prog.bySSA[fn.Prog] }

// line says where instr is, for a reader who is looking at the file of from.
func (p *Package) line(instr ssa.Instruction, from token.Pos) string {
	owner := p.of(instr.Parent())
	at := owner.Fset.Position(cmp.Or(owner.code.positions[instr], instr.Parent().Pos()))
	if at.Filename != p.Fset.Position(from).Filename {
		return fmt.Sprintf("%s:%d", filepath.Base(at.Filename), at.Line)
	}
	return fmt.Sprintf("line %d", at.Line)
}

func holds(n ast.Node, pos token.Pos) bool { return n.Pos() <= pos && pos < n.End() }
