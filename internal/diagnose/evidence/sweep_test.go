package evidence

import (
	"flag"
	"go/ast"
	"strings"
	"testing"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

var sweep = flag.String("sweep", "container/heap slices text/tabwriter path/filepath", "the `packages` on whose every line the checks are tried")

// TestEveryLineOfRealCode pretends that each line of some packages is hot, under
// each of its callers. No check may panic, and what is claimed must be whole.
func TestEveryLineOfRealCode(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	v := variant.WorkTree(gocmd.Go{Dir: t.TempDir(), Env: []string{"GOWORK=off"}}, t.TempDir())
	pkgs, err := source.Load(t.Context(), v, strings.Fields(*sweep)...)
	if err != nil {
		t.Fatal(err)
	}
	code := source.NewCode(pkgs)
	var frames []Frame
	callers := map[*source.Func][]Frame{}
	for _, pkg := range pkgs {
		for _, file := range pkg.Syntax {
			for _, decl := range file.Decls {
				start := pkg.Fset.Position(decl.Pos())
				if fn := code.FuncAt(start.Filename, start.Line); fn != nil {
					frames = append(frames, framesOf(fn, callers)...)
				}
			}
		}
	}
	if len(frames) == 0 {
		t.Fatal("no lines")
	}
	for _, f := range frames {
		explainEveryWay(f)
		checkStack(t, Stack{f})
		for _, caller := range callers[f.Func][:min(2, len(callers[f.Func]))] {
			checkStack(t, append(Stack{f, caller}, callers[caller.Func][:min(1, len(callers[caller.Func]))]...))
		}
	}
}

// framesOf returns a frame for each statement and call of a function, and notes the calls by callee.
func framesOf(fn *source.Func, callers map[*source.Func][]Frame) (frames []Frame) {
	for c := range fn.Cursor.Preorder() {
		f := Frame{Func: fn, At: fn.Line(c.Node().Pos())}
		switch n := c.Node().(type) {
		case *ast.CallExpr:
			f.Callee = profile.Symbol{Package: "runtime", Name: "memmove"}
			if callee := calleeOf(fn, n); callee != nil {
				f.Callee = profile.Symbol{Package: packageOf(fn, n), Name: callee.Name()}
				callers[fn.Code.FuncOf(callee)] = append(callers[fn.Code.FuncOf(callee)], f)
			} else if varOf(fn, n.Fun) != nil {
				f.Callee = profile.Symbol{Package: fn.Pkg.PkgPath, Name: "f", Nested: ".func1"}
				callers[fn] = append(callers[fn], f)
			}
			frames = append(frames, f)
		case ast.Stmt:
			frames = append(frames, f)
		}
	}
	return frames
}

func explainEveryWay(f Frame) {
	for _, cause := range []report.Cause{report.RepeatedSetup, report.Formatting, report.Splitting, report.Reflection, report.Compute} {
		Explain(f, cause)
	}
	Allocation(f, nil, false)
	LockAt(f)
}

func checkStack(t *testing.T, stack Stack) {
	at := stack[0].Position(stack[0].Cursor.Node().Pos())
	if claim, ok := Quadratic(stack); ok {
		t.Logf("%s:%d: quadratic: %s", stack[claim.Depth].Position(stack[claim.Depth].Cursor.Node().Pos()).Filename, claim.Line, claim.Summary)
		if claim.Advice == "" || len(claim.Notes) == 0 || claim.Line == 0 {
			t.Errorf("%s: incomplete claim %+v", at, claim)
		}
	}
	if unused, ok := UnusedWork(stack); ok {
		t.Logf("%s:%d: unused by %s: %s", at.Filename, stack[0].At, stack[unused.Reach].Name(), unused.What)
		if unused.What == "" || len(unused.Notes) == 0 {
			t.Errorf("%s: incomplete claim %+v", at, unused)
		}
	}
	if loop, ok := PerItem(stack); ok && (loop.Each == "" || loop.Note.Position.Line == 0) {
		t.Errorf("%s: incomplete loop %+v", at, loop)
	}
}
