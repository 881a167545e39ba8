package inputs

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/behavior/harness"
)

// A Workload is what one generated benchmark does.
type Workload struct {
	Key   string         // the function that it is for
	Func  *Func          // what it calls: that function, or one that reaches it; nil if nothing can be called
	Cases []harness.Case // each ends with a call of Func; none makes it a skeleton
	// Consumes says that a call alters its arguments, which then have to be built anew.
	Consumes bool
}

// renewal is the number of iterations after which inputs that may be growing are built anew.
const renewal = 1024

// BenchmarkName returns the name of the benchmark for a function.
func (c *Catalog) BenchmarkName(key string) string {
	name := "BenchmarkGenerated" + testName(key)
	if !c.pkg.Exported(key) && c.pkg.Kept(key[:strings.Index(key, ".")+1]+testName(key[strings.Index(key, ".")+1:])) {
		name += "Unexported"
	}
	return c.freeName(name)
}

func (c *Catalog) freeName(name string) string {
	for c.pkg.Declares(name) {
		name += "_"
	}
	return name
}

// BenchmarkFile returns a test file with a benchmark for each workload.
func (c *Catalog) BenchmarkFile(workloads []Workload) []byte {
	f := c.newFile()
	var body strings.Builder
	for _, w := range workloads {
		if len(w.Cases) == 0 {
			body.WriteString(f.skeleton(w))
		} else {
			body.WriteString(f.benchmark(w))
		}
	}
	return f.finish(body.String())
}

// invoke writes a call whose results the compiler cannot discard.
func (p *program) invoke(fn *Func, args []string) {
	var results []string
	for range fn.results {
		results = append(results, p.fresh("result"))
	}
	if len(results) == 0 {
		p.emit("%s", p.callExpr(fn, args))
		return
	}
	p.emit("%s := %s", strings.Join(results, ", "), p.callExpr(fn, args))
	for _, result := range results {
		p.emit("«runtime».KeepAlive(%s)", result)
	}
}

// inputType returns a struct type with a field for each parameter, and the arguments that read them from in.
func (f *goFile) inputType(fn *Func) (declaration string, args []string) {
	var fields, names []string
	for i, param := range fn.params {
		name := fn.names[i]
		if name == "" || name == "_" || slices.Contains(names, name) {
			name = "arg" + strconv.Itoa(i)
		}
		names = append(names, name)
		fields = append(fields, name+" "+f.typ(param.typ)+"\n")
		args = append(args, "in."+name)
	}
	return "struct {\n" + strings.Join(fields, "") + "}", args
}

// Benchmarkable reports whether a benchmark can hold the arguments of fn in variables.
func (c *Catalog) Benchmarkable(fn *Func) bool {
	return !fn.isVariable() && !slices.ContainsFunc(fn.params, func(s *shape) bool { return !c.nameable(s.typ) })
}

func (f *goFile) benchmark(w Workload) string {
	p := f.newProgram()
	input := p.fresh("input")
	var rows []string
	consumes := w.Consumes
	for _, cs := range w.Cases {
		p.begin(cs)
		for _, step := range cs[:len(cs)-1] {
			p.step(step)
		}
		var row []string
		for _, arg := range cs[len(cs)-1].Args {
			row = append(row, p.expr(arg, assigned))
		}
		rows = append(rows, "{"+strings.Join(row, ", ")+"},\n")
		consumes = consumes || f.c.consumes(cs)
	}
	p.emit("return []%s{\n%s}", input, strings.Join(rows, ""))
	setUp := strings.Join(p.lines, "\n")

	p = f.newProgram()
	switch {
	case consumes:
		p.emit("inputs = setUp() // timed too, as a call uses up its input")
	case f.c.pkg.Writes(w.Func.Key):
		p.emit("if i%%%d == %d {\ninputs = setUp() // lest their state grow without bound\n}", renewal, renewal-1)
	}
	declaration, args := f.inputType(w.Func)
	if len(args) == 0 {
		p.emit("for range inputs {")
	} else {
		p.emit("for j := range inputs {\nin := &inputs[j]")
	}
	p.invoke(w.Func, args)
	return fmt.Sprintf(`// %s calls %s on %d generated inputs. Put real ones in their place.
func %[1]s(b *«testing».B) {
type %[4]s %s
setUp := func() []%[4]s {
%[6]s
}
inputs := setUp()
b.ReportAllocs()
b.ResetTimer()
for i := 0; i < b.N; i++ {
%s
}
}
}

`, f.c.BenchmarkName(w.Key), w.Func.Key, len(rows), input, declaration, setUp, strings.Join(p.lines, "\n"))
}

func (f *goFile) skeleton(w Workload) string {
	p := f.newProgram()
	inputs := ""
	if w.Func == nil {
		p.emit("// Call %s here.", w.Key)
	} else {
		declaration, args := f.inputType(w.Func)
		if len(args) > 0 {
			inputs = "var in " + declaration + "\n"
		}
		p.invoke(w.Func, args)
	}
	return fmt.Sprintf(`// %s is a skeleton for measuring %s.
func %[1]s(b *«testing».B) {
b.Skip("give it real inputs, then remove this line")
%[3]sb.ReportAllocs()
b.ResetTimer()
for i := 0; i < b.N; i++ {
%s
}
}

`, f.c.BenchmarkName(w.Key), w.Key, inputs, strings.Join(p.lines, "\n"))
}

// GuardFile returns a test file that arms the guard before any benchmark runs.
func (c *Catalog) GuardFile(harnessPath string) []byte {
	return c.newFile().finish(fmt.Sprintf(`func TestMain(m *«testing».M) {
if err := «%s».GuardBenchmarks(); err != nil {
panic(err)
}
«log».SetOutput(«io».Discard) // which would split the lines of results
m.Run()
}
`, harnessPath))
}
