package inputs

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hone/hone/internal/behavior/harness"
)

// A program is a case being written as Go statements.
type program struct {
	*goFile
	lines    []string
	taken    map[string]bool
	vars     map[harness.Var]local
	uses     map[harness.Var]int
	calls    string // the variable in which callbacks are recorded, if they are
	restores bool   // it puts back the package's variables that it sets
	exact    bool   // the capacity of slices matters
}

// A local is a variable, or an expression that is used just once.
type local struct {
	expr    string
	shape   *shape
	pointer bool
}

// reserved holds names that generated code has other uses for.
var reserved = strings.Fields(`t b i in inputs setUp want _ p0 p1 p2 p3 p4 p5 fmt errors io os math strings bytes time testing runtime
	context bufio big rand regexp reflect log slog net netip url http httptest iotest crc32 fnv hash`)

func (f *goFile) newProgram() *program {
	p := &program{goFile: f, taken: map[string]bool{}}
	for _, name := range reserved {
		p.taken[name] = true
	}
	for _, s := range f.c.shapes {
		if s.named != nil && s.named.Obj().Pkg() != nil && !f.c.own(s.named.Obj()) {
			p.taken[s.named.Obj().Pkg().Name()] = true
			p.taken[path.Base(s.named.Obj().Pkg().Path())] = true
		}
	}
	return p
}

// begin starts on a case.
func (p *program) begin(c harness.Case) {
	p.vars, p.uses = map[harness.Var]local{}, map[harness.Var]int{}
	for _, v := range values(c) {
		if v.Kind == harness.Ref {
			p.uses[v.Var]++
		}
	}
}

func (p *program) emit(format string, args ...any) {
	p.lines = append(p.lines, fmt.Sprintf(format, args...))
}

func (p *program) fresh(hint string) string {
	hint = cmp.Or(strings.Trim(hint, "_"), "v")
	name := hint
	for n := 2; p.taken[name] || p.c.pkg.New.Object(name) != nil || token.IsKeyword(name) || types.Universe.Lookup(name) != nil; n++ {
		name = hint + strconv.Itoa(n)
	}
	p.taken[name] = true
	return name
}

func (p *program) declare(hint, expr string) string {
	name := p.fresh(hint)
	p.emit("%s := %s", name, expr)
	return name
}

// reference returns a variable as a value of shape s.
func (p *program) reference(name harness.Var, s *shape, ctx context) string {
	v := p.vars[name]
	switch {
	case s.typ == nil || types.IsInterface(s.typ):
		if ctx == typed && s.typ != nil {
			return p.conversion(s, v.expr)
		}
	case v.pointer && s.kind != kindPointer:
		return "*" + v.expr
	case !v.pointer && s.kind == kindPointer:
		if !token.IsIdentifier(v.expr) {
			return "&" + p.declare("value", v.expr)
		}
		return "&" + v.expr
	}
	return v.expr
}

func lowerFirst(name string) string {
	runes := []rune(name)
	runes[0] = unicode.ToLower(runes[0])
	return string(runes)
}

// arguments returns the expressions for a step's arguments, after declaring those that are used again.
func (p *program) arguments(step harness.Step, fn *Func) []string {
	var args []string
	for i, arg := range step.Args {
		name, s := harness.Var{Step: step.ID, Slot: i}, p.c.shapes[arg.Shape]
		isReceiver := i == 0 && fn != nil && fn.method
		switch {
		case isReceiver && arg.Kind == harness.Ref:
			args = append(args, p.vars[arg.Var].expr)
		case p.uses[name] > 0 || isReceiver:
			hint := "arg"
			if fn != nil && i < len(fn.names) {
				hint = fn.names[i]
			}
			if isReceiver {
				hint = lowerFirst(s.target().named.Obj().Name())
			}
			p.vars[name] = local{p.declare(hint, p.expr(arg, typed)), s, s.kind == kindPointer}
			args = append(args, p.vars[name].expr)
		case fn != nil && fn.recipe != nil && arg.Kind == harness.Number && fn.recipe.role != failingSink:
			args = append(args, p.expr(arg, typed))
		default:
			args = append(args, p.expr(arg, assigned))
		}
	}
	return args
}

func (p *program) callExpr(fn *Func, args []string) string {
	switch {
	case fn.recipe != nil:
		return p.cook(fn.recipe, args)
	case fn.isVariable():
		return fn.object.Name()
	case fn.method:
		return args[0] + "." + fn.object.Name() + p.typeArguments(fn) + argumentList(args[1:], fn.variadic)
	}
	return p.name(fn) + argumentList(args, fn.variadic)
}

func argumentList(args []string, variadic bool) string {
	if variadic && args[len(args)-1] == "nil" {
		return argumentList(args[:len(args)-1], false)
	}
	if variadic {
		return "(" + strings.Join(args, ", ") + "...)"
	}
	return "(" + strings.Join(args, ", ") + ")"
}

func (p *program) step(step harness.Step) {
	switch name := step.Field; {
	case step.Func == harness.Set:
		if p.restores {
			p.emit("defer func(saved %s) { %s = saved }(%[2]s)", p.typ(p.c.shapes[step.Args[0].Shape].typ), name)
		}
		p.emit("%s = %s", name, p.expr(step.Args[0], assigned))
		return
	case step.Func == harness.Plant && strings.HasSuffix(step.Args[0].Text, "/"):
		p.emit("«os».MkdirAll(%s, 0o777)", quote(step.Args[0].Text))
		return
	case step.Func == harness.Plant:
		p.emit("«os».WriteFile(%s, []byte(%s), 0o666)", quote(step.Args[0].Text), p.expr(step.Args[1], assigned))
		return
	}
	if step.Func == harness.Scribble || step.Func == harness.Assign {
		target := p.vars[step.Args[0].Var].expr
		if s := p.c.shapes[step.Args[0].Shape]; s.contextMaker() != nil && (!token.IsExported(step.Field) || types.IsInterface(s.typ)) {
			p.emit("honeField(«reflect».ValueOf(%s), %q).Set(«reflect».ValueOf(%s))", target, step.Field, p.expr(step.Args[1], typed))
			return
		}
		if step.Field != "" {
			target += "." + step.Field
		}
		if step.Func == harness.Assign {
			p.emit("%s = %s", target, p.expr(step.Args[1], assigned))
			return
		}
		p.language = "go1.21"
		p.emit("clear(%s)", target)
		return
	}
	if step.Func == harness.CallValue {
		args := p.arguments(step, nil)
		variadic := p.c.shapes[step.Args[0].Shape].typ.Underlying().(*types.Signature).Variadic()
		p.bind(step, args[0]+argumentList(args[1:], variadic), true)
		return
	}
	fn := p.c.Funcs[step.Func]
	call := p.callExpr(fn, p.arguments(step, fn))
	result := harness.Var{Step: step.ID, Slot: len(step.Args)}
	if fn.recipe != nil && len(fn.results) == 1 && p.uses[result] == 1 {
		p.vars[result] = local{expr: call, pointer: fn.recipe.result[0] == '*'}
		return
	}
	p.bind(step, call, fn.recipe == nil && !fn.isVariable())
}

// bind writes a call, and gives names to the results that are used.
func (p *program) bind(step harness.Step, call string, isStatement bool) {
	var names []string
	var channels []harness.Var
	for i, s := range p.c.results(step) {
		name := harness.Var{Step: step.ID, Slot: len(step.Args) + i}
		if p.uses[name] == 0 {
			names = append(names, "_")
			continue
		}
		v := local{shape: s, pointer: s.kind == kindPointer}
		switch {
		case s.typ == nil:
			r := p.c.Funcs[step.Func].recipe
			v.expr, v.pointer = p.fresh([]string{"v", "r", "w", "w"}[r.role]), strings.TrimPrefix(r.result, "(")[0] == '*'
			if r.context {
				v.expr = p.fresh("ctx")
			}
		case s.isError():
			v.expr = p.fresh("err")
		case s.target().named != nil:
			v.expr = p.fresh(lowerFirst(s.target().named.Obj().Name()))
		default:
			v.expr = p.fresh("result")
		}
		if s.kind == kindChan && s.typ.Underlying().(*types.Chan).Dir() != types.SendOnly {
			channels = append(channels, name)
		}
		p.vars[name] = v
		names = append(names, v.expr)
	}
	switch {
	case slices.ContainsFunc(names, func(name string) bool { return name != "_" }):
		p.emit("%s := %s", strings.Join(names, ", "), call)
	case isStatement && (len(names) == 0 || !strings.HasSuffix(call, ".String()") && !strings.HasSuffix(call, ".Error()")):
		p.emit("%s", call)
	default:
		p.emit("%s = %s", strings.Join(names, ", "), call)
	}
	for _, name := range channels {
		v := p.vars[name]
		received := p.declare("received", "[]"+p.typ(v.shape.elem.typ)+"{}")
		p.emit("for element := range %s {\n%s = append(%[2]s, element)\n}", v.expr, received)
		p.vars[name] = local{expr: received}
	}
}

// A Check is what a test expects of the old code at the end of a case.
type Check struct {
	Panics bool        // the last step does
	Var    harness.Var // or else, if Leaf has an Expr, that this variable has that leaf
	Leaf   harness.Leaf
}

// A Reproduction is a case in Go.
type Reproduction struct {
	Input   string // its statements
	Subject string // the name that they give to the checked variable
	Test    string // a whole file, or empty if no test can show the difference
}

// Reproduce writes a case as a test of the function called key.
func (c *Catalog) Reproduce(cs harness.Case, key string, check Check) Reproduction {
	p := c.newFile().newProgram()
	p.begin(cs)
	p.taken["got"], p.restores = true, true
	p.exact = slices.ContainsFunc(cs, func(s harness.Step) bool { return s.Func == harness.Scribble })
	checked := check.Leaf.Expr != ""
	if checked {
		p.uses[check.Var] += 2 // so that it gets a name
	}
	if checked && check.Var.Slot == harness.Callbacks {
		p.calls = p.fresh("calls")
		p.emit("var %s []string", p.calls)
		p.vars[check.Var] = local{expr: p.calls}
	}
	last := 0
	for _, step := range cs {
		p.step(step)
		last = len(p.lines) - 1
	}
	shown := slices.DeleteFunc(slices.Clone(p.lines), func(line string) bool { return strings.HasPrefix(line, "defer func(saved") })
	r := Reproduction{Input: c.plain(strings.Join(shown, "\n")), Subject: p.vars[check.Var].expr}
	if subject := map[int]string{harness.Stderr: "the log", harness.Files: "files"}[check.Var.Slot]; subject != "" || IsLong(cs) {
		r.Subject = cmp.Or(subject, r.Subject)
		return r
	}

	switch {
	case check.Panics:
		p.lines = slices.Insert(p.lines, last, "defer func() {\nif recover() == nil {\nt.Error(\"no panic\")\n}\n}()")
	case checked && check.Var.Slot == harness.Stdout:
		file, printed := p.fresh("stdout"), p.fresh("printed")
		p.lines = slices.Insert(p.lines, last, fmt.Sprintf("defer func(f *«os».File) { «os».Stdout = f }(«os».Stdout)\n"+
			"%s, _ := «os».Create(t.TempDir() + \"/stdout\")\n«os».Stdout = %[1]s", file))
		p.emit("%s, _ := «os».ReadFile(%s.Name())", printed, file)
		p.vars[check.Var] = local{expr: "string(" + printed + ")"}
		r.Subject = "standard output"
	}
	if checked {
		expr := strings.ReplaceAll(check.Leaf.Expr, harness.Root, p.vars[check.Var].expr)
		want, _ := stringExpr(check.Leaf.Want)
		p.emit("if got, want := «fmt».Sprint(%s), %s; got != want {\nt.Errorf(%s, got, want)\n}",
			expr, want, quote(strings.ReplaceAll(c.plain(expr), "%", "%%")+" = %q, want %q"))
	}
	name := c.freeName("Test" + testName(key) + "Unchanged")
	r.Test = string(p.finish(fmt.Sprintf("func %s(t *«testing».T) {\n%s\n}\n", name, strings.Join(p.lines, "\n"))))
	return r
}

// QuoteAll returns the statements of a case.
func (c *Catalog) QuoteAll(cs harness.Case) string { return c.Reproduce(cs, "", Check{}).Input }

// Quote returns the last statement of a case, on one short line.
func (c *Catalog) Quote(cs harness.Case) string {
	const most = 100
	p := c.newFile().newProgram()
	p.begin(cs)
	for _, step := range cs {
		p.lines = nil
		p.step(step)
	}
	text := strings.Join(strings.Fields(c.plain(strings.Join(p.lines[max(len(p.lines)-1, 0):], ""))), " ")
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…)"
	}
	return text
}

// testName turns a key such as "Cart.total" into CartTotal.
func testName(key string) string {
	var name string
	for part := range strings.SplitSeq(key, ".") {
		if runes := []rune(part); len(runes) > 0 {
			name += string(unicode.ToUpper(runes[0])) + string(runes[1:])
		}
	}
	return name
}
