package behavior

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/probe"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/workload"
)

func (s *session) newRecorder() *recorder {
	r := &recorder{session: s, binaries: map[suite]*workload.TestBinary{}}
	for _, key := range s.pkg.KeptFuncs() {
		for _, site := range s.pkg.Old.Entries(key) {
			if len(r.keys) < harness.MaxSites && key != "main" && !hasDirective(site.Decl) {
				r.plant(site)
			}
		}
	}
	return r
}

// hasDirective reports whether a function may be one that must not grow its stack, or defer.
func hasDirective(fn *ast.FuncDecl) bool {
	return fn.Doc != nil && slices.ContainsFunc(fn.Doc.List, func(c *ast.Comment) bool {
		return strings.HasPrefix(c.Text, "//go:") && c.Text != "//go:noinline"
	})
}

func (r *recorder) plant(site change.Site) {
	fn := site.Decl
	args := slices.Concat(r.name(site.File, fn.Recv, "hone_v"), r.name(site.File, fn.Type.Params, "hone_p"))
	results := r.name(site.File, fn.Type.Results, "hone_r")
	returns := ""
	if fn.Type.TypeParams != nil {
		returns = "hone_call.Returns(" + strings.Join(results, ", ") + ");"
	}
	r.plan.Add(site, "if hone_call := %s.Enter(%d); hone_call != nil { defer func() { hone_call.Leave(%s) }(); %s hone_call.Arguments(%q, %s) }",
		inputs.HarnessName, len(r.keys), strings.Join(results, ", "), returns, inputs.ReflectPath(r.pkg.New.Types), strings.Join(args, ", "))
	r.keys = append(r.keys, site.Func)
}

// name returns the names in a list of parameters or results, and gives one to each that has none.
func (r *recorder) name(file *source.File, list *ast.FieldList, prefix string) (names []string) {
	if list == nil {
		return nil
	}
	give := func(at token.Pos, before, after string) string {
		name := fmt.Sprint(prefix, len(names))
		r.plan.Insert(file, at, before+name+after)
		return name
	}
	for _, field := range list.List {
		switch {
		case !list.Opening.IsValid():
			names = append(names, give(field.Pos(), "(", " "))
			r.plan.Insert(file, field.End(), ")")
		case field.Names == nil:
			names = append(names, give(field.Pos(), "", " "))
		}
		for _, ident := range field.Names {
			if ident.Name == "_" {
				names = append(names, give(ident.Pos(), "", "")+"_")
			} else {
				names = append(names, ident.Name)
			}
		}
	}
	return names
}

// marks plans the events that tell tests apart, and what a benchmark times from the rest.
func marks(files []*source.File) (plan probe.Plan) {
	for _, file := range files {
		b := benchmarkNames(file)
		benchmarkLoop := regexp.MustCompile(`\b` + b + `\.(N\b|Loop\(\)|Next\(\))`)
		timerCall := regexp.MustCompile(`^` + b + `\.(Stop|Start)Timer\(\)$`)
		mark := func(at token.Pos, kind harness.EventKind) {
			plan.Insert(file, at, fmt.Sprintf("%s.Mark(%d);", inputs.HarnessName, kind))
		}
		loop := func(stmt ast.Stmt, parent ast.Node, body *ast.BlockStmt) {
			if header := file.Content[file.Offset(stmt.Pos()):file.Offset(body.Pos())]; benchmarkLoop.Match(header) {
				if _, labeled := parent.(*ast.LabeledStmt); !labeled {
					parent = stmt
				}
				mark(parent.Pos(), harness.Looping)
				mark(body.Lbrace+1, harness.Lapping)
			}
		}
		ast.PreorderStack(file.Syntax, nil, func(n ast.Node, stack []ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				if n.Body != nil && n.Recv == nil && testName.MatchString(n.Name.Name) {
					mark(n.Body.Lbrace+1, harness.Began)
				}
			case *ast.BlockStmt:
				for _, stmt := range n.List {
					if match := timerCall.FindSubmatch(file.Content[file.Offset(stmt.Pos()):file.Offset(stmt.End())]); match != nil {
						mark(stmt.Pos(), timerMarks[string(match[1])])
					}
				}
			case *ast.ForStmt:
				loop(n, stack[len(stack)-1], n.Body)
			case *ast.RangeStmt:
				loop(n, stack[len(stack)-1], n.Body)
			}
			return true
		})
	}
	return plan
}

var (
	testName           = regexp.MustCompile(`^(Test|Benchmark|Example|Fuzz)`)
	benchmarkParameter = regexp.MustCompile(`(\w+) \*testing\.P?B\b`)
	timerMarks         = map[string]harness.EventKind{"Stop": harness.StoppedTimer, "Start": harness.StartedTimer}
)

// benchmarkNames returns a pattern for whatever a file calls its *testing.B and *testing.PB.
func benchmarkNames(file *source.File) string {
	names := "b"
	for _, match := range benchmarkParameter.FindAllSubmatch(file.Content, -1) {
		if name := string(match[1]); !slices.Contains(strings.Split(names, "|"), name) {
			names += "|" + name
		}
	}
	return "(?:" + names + ")"
}
