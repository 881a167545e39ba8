package source

import (
	"go/ast"
	"strings"
)

// Phase says whether a line of a test file is part of what a benchmark times.
type Phase int

// The phases.
const (
	Undecided Phase = iota // the line's function has no timed loop, so its caller decides
	Timed
	Setup
)

// PhaseAt returns the phase of a line of a test file. Profiles cover a
// benchmark from start to end, so only its source can tell the loop from the set-up.
func (f *File) PhaseAt(line int) Phase {
	decl := f.DeclAt(line)
	if decl == nil || decl.Body == nil {
		return Undecided
	}
	// The innermost function that has a timed loop of its own decides.
	phase := Undecided
	ast.Inspect(decl, func(n ast.Node) bool {
		if n == nil || !f.Covers(n, line) {
			return false
		}
		switch n := n.(type) {
		case *ast.FuncDecl:
			phase = f.phaseIn(n.Type, n.Body, line, phase)
			if phase == Undecided && strings.HasPrefix(n.Name.Name, "Benchmark") && f.precedesHelper(n, line) {
				phase = Setup
			}
		case *ast.FuncLit:
			phase = f.phaseIn(n.Type, n.Body, line, phase)
		}
		return true
	})
	return phase
}

func (f *File) phaseIn(signature *ast.FuncType, body *ast.BlockStmt, line int, outer Phase) Phase {
	clock := benchmarkParam(signature)
	if clock == "" {
		if outer == Setup {
			return Undecided // a closure that is made before the loop may be called in it
		}
		return outer
	}
	uses, timed, stopped := false, false, false
	ast.Inspect(body, func(n ast.Node) bool {
		var header []ast.Node
		switch n := n.(type) {
		case *ast.ForStmt:
			header = []ast.Node{n.Init, n.Cond}
		case *ast.RangeStmt:
			header = []ast.Node{n.X}
		case *ast.CallExpr:
			if name := CalledName(n); f.Line(n.Pos()) < line && (name == "StopTimer" || name == "StartTimer") {
				stopped = name == "StopTimer"
			}
			if handsOverClock(n, clock) {
				uses, timed = true, timed || f.Covers(n, line)
			}
		}
		for _, part := range header {
			if part != nil && readsClock(part, clock) {
				uses, timed = true, timed || f.Covers(n, line)
			}
		}
		return true
	})
	switch {
	case stopped, f.precedesReset(body, line):
		return Setup
	case timed:
		return Timed
	case uses:
		return Setup
	}
	return Undecided
}

// precedesReset reports whether a function resets the timer after a line, and so drops its time, even that of a loop to b.N.
func (f *File) precedesReset(body *ast.BlockStmt, line int) bool {
	for _, stmt := range body.List {
		if stmt, ok := stmt.(*ast.ExprStmt); ok && f.Line(stmt.Pos()) > line {
			if call, ok := stmt.X.(*ast.CallExpr); ok && CalledName(call) == "ResetTimer" {
				return true
			}
		}
	}
	return false
}

// precedesHelper reports whether a line comes before the call to which a benchmark leaves its loop.
func (f *File) precedesHelper(benchmark *ast.FuncDecl, line int) bool {
	clock := benchmarkParam(benchmark.Type)
	for n := range ast.Preorder(benchmark.Body) {
		if call, ok := n.(*ast.CallExpr); ok && f.Line(call.Pos()) > line && (CalledName(call) == "ResetTimer" || passes(call, clock)) {
			return true
		}
	}
	return false
}

// benchmarkParam returns the name of a parameter of type *testing.B or *testing.PB.
func benchmarkParam(signature *ast.FuncType) string {
	for _, field := range signature.Params.List {
		star, ok := field.Type.(*ast.StarExpr)
		if !ok || len(field.Names) == 0 {
			continue
		}
		if t, ok := star.X.(*ast.SelectorExpr); ok && (t.Sel.Name == "B" || t.Sel.Name == "PB") {
			return field.Names[0].Name
		}
	}
	return ""
}

// readsClock reports whether n mentions b.N, b.Loop or pb.Next.
func readsClock(n ast.Node, clock string) bool {
	for n := range ast.Preorder(n) {
		if sel, ok := n.(*ast.SelectorExpr); ok && isIdent(sel.X, clock) {
			if name := sel.Sel.Name; name == "N" || name == "Loop" || name == "Next" {
				return true
			}
		}
	}
	return false
}

// handsOverClock reports whether a call runs the iterations itself, as b.Run and run(b.N) do.
func handsOverClock(call *ast.CallExpr, clock string) bool {
	name := CalledName(call)
	if sel, ok := call.Fun.(*ast.SelectorExpr); ok && isIdent(sel.X, clock) {
		return name == "Run" || name == "RunParallel"
	}
	for _, arg := range call.Args {
		if _, isFunc := arg.(*ast.FuncLit); !isFunc && name != "make" && name != "float64" && readsClock(arg, clock) {
			return true
		}
	}
	return false
}

func passes(call *ast.CallExpr, name string) bool {
	for _, arg := range call.Args {
		if isIdent(arg, name) {
			return true
		}
	}
	return false
}

func isIdent(e ast.Expr, name string) bool {
	id, ok := e.(*ast.Ident)
	return ok && id.Name == name
}
