package cause

import (
	"flag"
	"go/ast"
	"strings"
	"testing"

	"github.com/hone/hone/internal/diagnose/cause/quadratic"
	"github.com/hone/hone/internal/diagnose/cause/unused"
	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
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
	code := syntax.NewCode(effects.New(t.Context(), v, pkgs), pkgs)
	var frames []syntax.Frame
	callers := map[*syntax.Func][]syntax.Frame{}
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
		checkStack(t, syntax.Stack{f})
		for _, caller := range callers[f.Func][:min(2, len(callers[f.Func]))] {
			checkStack(t, append(syntax.Stack{f, caller}, callers[caller.Func][:min(1, len(callers[caller.Func]))]...))
		}
	}
}

// framesOf returns a frame for each statement and call of a function, and notes the calls by callee.
func framesOf(fn *syntax.Func, callers map[*syntax.Func][]syntax.Frame) (frames []syntax.Frame) {
	for c := range fn.Cursor.Preorder() {
		f := syntax.Frame{Func: fn, At: fn.Line(c.Node().Pos())}
		switch n := c.Node().(type) {
		case *ast.CallExpr:
			f.Callee = profile.Symbol{Package: "runtime", Name: "memmove"}
			if callee := fn.CalleeOf(n); callee != nil {
				f.Callee = profile.Symbol{Package: fn.PackageOf(n), Name: callee.Name()}
				callers[fn.Target(n)] = append(callers[fn.Target(n)], f)
			} else if fn.VarOf(n.Fun) != nil {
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

// explainEveryWay offers a line to each cause, with its callee's own pattern and with those that any line can have.
func explainEveryWay(f syntax.Frame) {
	for _, pattern := range []*cost.Pattern{patterns.Of(f.Callee.String(), profile.ClassNone), allocates, inOwnCode, contention.Patterns[0]} {
		l := Line{Frame: f, Pattern: pattern}
		l.callAt, l.Call = f.Call()
		for _, c := range All {
			if c.Explain != nil && pattern != nil {
				c.Explain(l)
			}
		}
	}
}

func checkStack(t *testing.T, stack syntax.Stack) {
	at := stack[0].Position(stack[0].Cursor.Node().Pos())
	if claim, ok := quadratic.Find(stack); ok {
		t.Logf("%s:%d: quadratic: %s", stack[claim.Depth].Position(stack[claim.Depth].Cursor.Node().Pos()).Filename, claim.Line, claim.Summary)
		if claim.Advice == "" || len(claim.Notes) == 0 || claim.Line == 0 {
			t.Errorf("%s: incomplete claim %+v", at, claim)
		}
	}
	if claim, ok := unused.Find(stack); ok {
		t.Logf("%s:%d: unused by %s: %s", at.Filename, stack[0].At, stack[claim.Reach].ID(), claim.Key)
		if claim.Key == "" || len(claim.Notes) == 0 {
			t.Errorf("%s: incomplete claim %+v", at, claim)
		}
	}
	if loop, ok := syntax.PerItem(stack); ok && (loop.Each == "" || loop.Note.Position.Line == 0) {
		t.Errorf("%s: incomplete loop %+v", at, loop)
	}
}
