package source

import (
	"go/ast"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hone/hone/internal/profile"
)

// A Resolver knows which functions of a program are the user's own, and where their source is.
//
// Recorded paths are those of the machine that built the program, so a file is
// found by its function's package and its base name. A closure takes the name of
// the function that it was inlined into, so its package is that of its directory.
type Resolver struct {
	tree       *Tree
	packageAt  map[string]string // by recorded directory
	dirs       map[string]string // by recorded directory; only the user's own, and "" where there is no source
	startLines map[FuncID]int
	hasSource  bool
}

// Resolve matches a program's functions to t. If none of them is in t, the
// user's own code is inferred from the recorded paths, and has no source.
func (t *Tree) Resolve(functions []profile.Function) *Resolver {
	r := &Resolver{tree: t, packageAt: map[string]string{}, dirs: map[string]string{}, startLines: map[FuncID]int{}}
	mains := map[string][]profile.Function{}
	for _, fn := range functions {
		symbol, dir := profile.ParseSymbol(fn.Name), recordedDir(fn)
		if symbol.Package == "" || !strings.HasSuffix(fn.File, ".go") {
			continue
		}
		pkg := strings.TrimSuffix(symbol.Package, "_test")
		// Assembly and linknamed functions take a name from outside their directory.
		known, seen := r.packageAt[dir]
		if symbol.Nested == "" && (!seen || !endsAlike(known, dir) && endsAlike(pkg, dir)) {
			r.packageAt[dir] = pkg
		}
		if symbol.Nested == "" {
			r.startLines[FuncIDOfSymbol(symbol)] = fn.StartLine
		}
		if pkg == "main" && path.Base(fn.File) != "_testmain.go" {
			mains[dir] = append(mains[dir], fn)
		}
	}
	for _, fn := range functions {
		r.placeClosure(fn)
	}
	r.findSource(mains)
	if !r.hasSource {
		r.infer()
	}
	return r
}

func recordedDir(fn profile.Function) string {
	return path.Dir(strings.ReplaceAll(fn.File, `\`, "/"))
}

var moduleVersion = regexp.MustCompile(`@v[^/]*`)

func endsAlike(pkg, dir string) bool {
	return path.Base(pkg) == path.Base(moduleVersion.ReplaceAllString(dir, ""))
}

// placeClosure finds the package of a directory from which only closures were sampled.
func (r *Resolver) placeClosure(fn profile.Function) {
	dir, pkg := recordedDir(fn), strings.TrimSuffix(profile.PackageOf(fn.Name), "_test")
	if _, ok := r.packageAt[dir]; ok || pkg == "" || !strings.HasSuffix(fn.File, ".go") {
		return
	}
	for home, homePkg := range r.packageAt {
		if homePkg != pkg || endsAlike(pkg, dir) {
			continue
		}
		// The closure was inlined from elsewhere: follow the way from its namesake's directory.
		rel, err := filepath.Rel(home, dir)
		if pkg = path.Join(pkg, filepath.ToSlash(rel)); err != nil || strings.HasPrefix(pkg, "..") || homePkg == "main" {
			return
		}
		break
	}
	r.packageAt[dir] = pkg
}

func (r *Resolver) findSource(mains map[string][]profile.Function) {
	if r.tree.variant == nil {
		return
	}
	for recorded, pkg := range r.packageAt {
		if dir := r.tree.dirOf(pkg); pkg != "main" && dir != "" {
			r.dirs[recorded], r.hasSource = dir, true
		}
	}
	related := r.hasSource
	for recorded, functions := range mains {
		if r.packageAt[recorded] != "main" {
			continue
		}
		if dir := r.findMain(recorded, functions, related); dir != "" {
			r.dirs[recorded], r.hasSource = dir, true
		} else if related && r.tree.named == nil {
			r.dirs[recorded] = ""
		}
	}
}

// findMain returns the directory that declares a program's functions. Every
// program has a main.main, so that alone counts only where it starts on the same
// line, or the tree is known to be related to the profile.
func (r *Resolver) findMain(recorded string, functions []profile.Function, related bool) string {
	for _, dir := range r.tree.mainCandidates(recorded) {
		found, missing, sure := 0, 0, related || filepath.ToSlash(dir) == recorded
		for _, fn := range functions {
			symbol := profile.ParseSymbol(fn.Name)
			f := r.tree.File(filepath.Join(dir, baseName(fn)))
			if f == nil || f.Syntax.Name.Name != "main" {
				missing++
			} else if decl := f.declOf(symbol); decl != nil {
				found++
				sure = sure || symbol.Name != "main" && symbol.Name != "init" || len(functions) == 1 && f.Line(decl.Pos()) == fn.StartLine
			} else if symbol.Nested == "" {
				missing++
			}
		}
		if sure && found > 0 && found >= missing {
			return dir
		}
	}
	return ""
}

func baseName(fn profile.Function) string { return path.Base(strings.ReplaceAll(fn.File, `\`, "/")) }

// infer takes as the user's own what is neither the standard library nor a dependency.
func (r *Resolver) infer() {
	// A program installed with go install has a version, like its dependencies.
	mainModule := ""
	for dir, pkg := range r.packageAt {
		if at := moduleVersion.FindStringIndex(dir); pkg == "main" && at != nil {
			mainModule = dir[:at[1]]
		}
	}
	for dir, pkg := range r.packageAt {
		dependency := moduleVersion.MatchString(dir) || strings.Contains("/"+dir, "/vendor/") || strings.HasPrefix(dir, "external/")
		if mainModule != "" && strings.HasPrefix(dir+"/", mainModule+"/") || !dependency && !profile.IsStandard(pkg) {
			r.dirs[dir] = ""
		}
	}
}

// HasSource reports whether any of the program's source is at hand.
func (r *Resolver) HasSource() bool { return r.hasSource }

// Owns reports whether a function is the user's own. Code that protoc generated
// is not: its cost belongs to the line that calls it.
func (r *Resolver) Owns(fn profile.Function) bool {
	_, ok := r.dirs[recordedDir(fn)]
	base := baseName(fn)
	return ok && profile.PackageOf(fn.Name) != "" && !strings.HasPrefix(base, "_") && base != "<autogenerated>" && !strings.HasSuffix(base, ".pb.go")
}

// Path returns where the file of one of the user's functions should be, or "" if its package has no source.
func (r *Resolver) Path(fn profile.Function) string {
	if dir := r.dirs[recordedDir(fn)]; dir != "" {
		return filepath.Join(dir, baseName(fn))
	}
	return ""
}

// Package returns the import path of the package that has a function's file. It is "main" for a program.
func (r *Resolver) Package(fn profile.Function) string { return r.packageAt[recordedDir(fn)] }

// ShortPath returns a recorded file without the part that only the build machine had.
func (r *Resolver) ShortPath(fn profile.Function) string {
	pkg := r.Package(fn)
	if pkg == "" || pkg == "main" {
		return fn.File
	}
	return pkg + "/" + baseName(fn)
}

// Fit says how well the source at hand matches a frame.
type Fit int

// The degrees of fit.
const (
	Absent Fit = iota // there is no source to compare with
	Exact
	Moved // the code is there, on other lines
	Stale // the function or the line is gone
)

// A Position is where a frame is in the source at hand.
type Position struct {
	File *File // nil if Fit is Absent, or the file is gone
	Line int
	Fit  Fit
	// Function is the frame's name without type arguments, and without the functions that a closure was inlined into.
	Function string
}

// Usable reports whether the position's line can be trusted to be the frame's code.
func (p Position) Usable() bool { return p.Fit == Exact || p.Fit == Moved }

// loopBody matches what the compiler adds to the name of a function for the body of a loop over an iterator.
var loopBody = regexp.MustCompile(`-range\d+`)

// Locate finds a line of one of the user's functions. Callee is the name of a
// function that was called there, or "": it lets Locate follow a line that moved within its function.
func (r *Resolver) Locate(fn profile.Function, line int, callee string) Position {
	symbol := profile.ParseSymbol(fn.Name)
	p := Position{Line: line, Function: loopBody.ReplaceAllString(symbol.String(), "")}
	file := r.Path(fn)
	if file == "" {
		return p
	}
	p.File, p.Fit = r.tree.File(file), Stale
	if p.File == nil {
		return p
	}
	if p.File.Syntax == nil {
		p.Fit = Exact
		return p
	}
	shift, ok := r.shift(p.File, fn, symbol)
	if !ok {
		return p
	}
	moved, ok := p.File.followCall(line+shift, callee)
	if text := strings.TrimSpace(p.File.Text(moved)); !ok || text == "" || strings.HasPrefix(text, "//") {
		return p
	}
	decl := p.File.DeclAt(moved)
	if symbol.Nested == "" && symbol.Name != "init" && decl != p.File.declOf(symbol) {
		return p
	}
	p.Line, p.Fit = moved, Exact
	if moved != line {
		p.Fit = Moved
	}
	if decl != nil && decl != p.File.declOf(symbol) {
		name := DeclaredName(decl)
		if _, nested, ok := strings.Cut(p.Function, "."+name); ok {
			p.Function = r.Package(fn) + "." + name + nested
		}
	}
	return p
}

// shift returns how many lines further down a function now starts.
func (r *Resolver) shift(f *File, fn profile.Function, symbol profile.Symbol) (int, bool) {
	decl := f.declOf(symbol)
	switch {
	case symbol.Nested == "" && symbol.Name != "init":
		if decl == nil || fn.StartLine == 0 {
			return 0, decl != nil
		}
		return f.Line(decl.Pos()) - fn.StartLine, true
	case fn.StartLine == 0 || symbol.Name == "init":
		return 0, true
	}
	if decl != nil {
		if start := r.startLines[FuncIDOfDecl(symbol.Package, decl)]; start != 0 {
			if shift := f.Line(decl.Pos()) - start; f.startsClosure(fn.StartLine + shift) {
				return shift, true
			}
		}
	}
	return 0, f.startsClosure(fn.StartLine)
}

// declOf returns the declaration that a symbol names, or that holds its closure.
func (f *File) declOf(symbol profile.Symbol) *ast.FuncDecl {
	if decl := f.decls[symbol.Declared()]; decl != nil {
		return decl
	}
	return f.decls[symbol.Receiver]
}

// startsClosure reports whether code that the compiler makes a function of can start on the line.
func (f *File) startsClosure(line int) bool {
	found := false
	ast.Inspect(f.Syntax, func(n ast.Node) bool {
		switch n.(type) {
		case *ast.FuncLit, *ast.RangeStmt, *ast.GoStmt, *ast.DeferStmt:
			found = found || f.Line(n.Pos()) == line
		}
		return n != nil && !found && f.Covers(n, line)
	})
	return found
}

// followCall returns the line of a call that was recorded on the given line. It
// fails if the function makes that call on several other lines, but not on that one.
func (f *File) followCall(line int, callee string) (int, bool) {
	decl := f.DeclAt(line)
	if callee == "" || decl == nil {
		return line, true
	}
	var elsewhere []int
	here := false
	ast.Inspect(decl, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.DeferStmt:
			here = here || CalledName(n.Call) == callee // it runs where the function returns
		case *ast.CallExpr:
			if CalledName(n) == callee {
				here = here || f.Covers(n, line)
				elsewhere = append(elsewhere, f.Line(n.Lparen))
			}
		}
		return !here
	})
	if here || len(elsewhere) == 0 {
		return line, true
	}
	return elsewhere[0], len(elsewhere) == 1
}
