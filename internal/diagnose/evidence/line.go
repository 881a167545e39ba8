package evidence

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

// An Explanation says what one line does that is costly. Empty fields add nothing to what the stack said.
type Explanation struct {
	Cause report.Cause
	// Subject is the same for lines that one fix would mend together.
	Subject         string
	Summary, Advice string
	Notes           []Note
}

// Explain adds what the source shows to the cause that a line's callee suggests.
func Explain(f Frame, cause report.Cause) Explanation {
	if e, ok := mapCopy(f); ok {
		return e
	}
	c, isCall := f.call()
	if !isCall {
		switch cause {
		case report.Growth:
			e, _ := growth(f)
			return e
		case report.StringBuilding:
			e, _ := concatenation(f)
			return e
		case report.Conversion:
			e, _ := conversion(f)
			return e
		case report.Compute:
			return search(f)
		}
		return Explanation{}
	}
	switch call := c.Node().(*ast.CallExpr); cause {
	case report.RepeatedSetup:
		return setup(f, call)
	case report.Formatting:
		return formatting(f, call)
	case report.Splitting:
		return splitting(f, c, call)
	case report.Reflection:
		return reflection(f, call)
	case report.Compute:
		if packageOf(f.Func, call) == "regexp" {
			return matching(f, call)
		}
		return search(f)
	}
	return Explanation{}
}

// mapCopy recognizes a loop that copies one map's entries into another, and the make before it.
func mapCopy(f Frame) (Explanation, bool) {
	for c := range f.Cursor.Preorder((*ast.RangeStmt)(nil)) {
		loop := c.Node().(*ast.RangeStmt)
		if len(loop.Body.List) != 1 || loop.Value == nil || !is[*types.Map](underlying(f.Info.TypeOf(loop.X))) {
			continue
		}
		assign, ok := loop.Body.List[0].(*ast.AssignStmt)
		if !ok || assign.Tok != token.ASSIGN || varOf(f.Func, assign.Rhs[0]) != varOf(f.Func, loop.Value) {
			continue
		}
		entry, ok := assign.Lhs[0].(*ast.IndexExpr)
		if !ok || varOf(f.Func, entry.Index) != varOf(f.Func, loop.Key) {
			continue
		}
		made := varOf(f.Func, entry.X)
		if f.Line(loop.Pos()) <= f.At && f.At <= f.Line(loop.End()) || made != nil && !isParam(made) && f.Line(made.Pos()) == f.At {
			return Explanation{
				Cause: report.Copying, Subject: "map copy",
				Summary: fmt.Sprintf("copies the whole map %s each time", text(loop.X)),
				Advice:  fmt.Sprintf("Share %s instead: keep only the entries that differ in a small map of their own, and look there first. If a copy is needed, maps.Clone makes it several times faster.", text(loop.X)),
			}, true
		}
	}
	return Explanation{}, false
}

// growth explains an append, or a new entry in a map.
func growth(f Frame) (Explanation, bool) {
	for _, c := range f.On(f.At) {
		var target ast.Expr
		if call := builtinCall(f.Func, c.Node(), "append"); call != nil {
			target = call.Args[0]
		} else if index, ok := c.Node().(*ast.IndexExpr); ok && is[*types.Map](underlying(f.Info.TypeOf(index.X))) && isWritten(c) && !appends(f) {
			target = index.X
		} else {
			continue
		}
		e := Explanation{Cause: report.Growth, Summary: fmt.Sprintf("%s outgrows its capacity, and is allocated again and copied", text(target))}
		p, kind, size := pathOf(f.Func, target), typeName(f.Func, f.Info.TypeOf(target)), "n"
		if loops := loopsAround(c); len(loops) > 0 && collectionOf(f.Func, loops[0]) != nil && !is[*types.Signature](underlying(f.Info.TypeOf(collectionOf(f.Func, loops[0])))) {
			size = "len(" + text(collectionOf(f.Func, loops[0])) + ")"
		}
		switch {
		case !p.valid():
			e.Cause, e.Summary = report.Copying, "append makes a new slice and copies into it"
			e.Advice = "Append to a buffer that is kept between calls, or share the original if nothing changes it."
		case is[*types.Map](underlying(f.Info.TypeOf(target))):
			e.Advice = fmt.Sprintf("Give the map its size at the start, as in make(%s, %s), or keep it between calls and clear it.", kind, size)
		case isLocal(p) && len(p.steps) == 0:
			e.Advice = fmt.Sprintf("Give it its capacity at the start, as in make(%s, 0, %s), or let the caller pass a slice to append to.", kind, size)
			if f.Line(p.root.Pos()) != f.At {
				e.Notes = []Note{{f.Pkg.PkgPath + "." + f.Name(), f.Position(p.root.Pos()), "declares " + p.root.Name()}}
			}
		default:
			e.Advice = fmt.Sprintf("Give %s enough capacity where it is made, and when it is emptied keep that capacity with [:0].", text(target))
		}
		return e, true
	}
	return Explanation{}, false
}

func appends(f Frame) bool {
	return slices.ContainsFunc(f.On(f.At), func(c cursor) bool { return builtinCall(f.Func, c.Node(), "append") != nil })
}

func isWritten(c cursor) bool {
	assign, ok := c.Parent().Node().(*ast.AssignStmt)
	return ok && slices.Contains(assign.Lhs, c.Node().(ast.Expr)) || is[*ast.IncDecStmt](c.Parent().Node())
}

func concatenation(f Frame) (Explanation, bool) {
	for _, c := range f.On(f.At) {
		switch n := c.Node().(type) {
		case *ast.AssignStmt:
			if n.Tok == token.ADD_ASSIGN && isText(f.Info.TypeOf(n.Lhs[0])) {
				return Explanation{
					Cause:   report.StringBuilding,
					Summary: fmt.Sprintf("each += allocates a new string and copies all of %s into it", text(n.Lhs[0])),
					Advice:  fmt.Sprintf("Build %s in a strings.Builder, and take its String once at the end.", text(n.Lhs[0])),
				}, true
			}
		case *ast.BinaryExpr:
			if n.Op == token.ADD && isText(f.Info.TypeOf(n)) && !isConstant(f.Func, n) {
				return Explanation{Cause: report.StringBuilding, Subject: "+", Summary: fmt.Sprintf("%s allocates a new string each time", text(n))}, true
			}
		}
	}
	return Explanation{}, false
}

func conversion(f Frame) (Explanation, bool) {
	for _, c := range f.On(f.At) {
		call, ok := c.Node().(*ast.CallExpr)
		if !ok || !f.Info.Types[call.Fun].IsType() {
			continue
		}
		from, to := f.Info.TypeOf(call.Args[0]), f.Info.TypeOf(call)
		if !isText(from) && !isText(to) || is[*types.Slice](underlying(from)) == is[*types.Slice](underlying(to)) ||
			!is[*types.Basic](underlying(from)) && !is[*types.Basic](underlying(to)) || types.IsInterface(to) {
			continue
		}
		e := Explanation{Cause: report.Conversion, Summary: fmt.Sprintf("%s copies its operand each time", text(call))}
		outer, _ := c.Parent().Node().(*ast.CallExpr)
		switch {
		case !isText(to):
			e.Advice = "Range over the string, or decode it with unicode/utf8, rather than make a slice of its runes."
		case isConstant(f.Func, call.Args[0]):
			e.Advice = "The text is constant: convert it once, in a package-level variable, if nothing changes the result."
		case outer != nil && source.CalledName(outer) == "Write":
			e.Advice = "Use io.WriteString, which needs no copy when the writer has a WriteString method."
		case outer != nil && packageOf(f.Func, outer) == "strings":
			e.Advice = fmt.Sprintf("Call bytes.%s on %s itself.", source.CalledName(outer), text(call.Args[0]))
		}
		return e, true
	}
	return Explanation{}, false
}

func setup(f Frame, call *ast.CallExpr) Explanation {
	if packageOf(f.Func, call) != "regexp" || len(call.Args) == 0 || receiverOf(f.Func, call) != nil {
		return Explanation{}
	}
	if pattern := call.Args[0]; !isConstant(f.Func, pattern) {
		return Explanation{Advice: fmt.Sprintf("The pattern %s is not constant: compile it where it is first known and keep the *regexp.Regexp, or cache it by pattern.", text(pattern))}
	}
	return Explanation{Advice: fmt.Sprintf("Compile it once, at package level: var re = regexp.MustCompile(%s).", text(call.Args[0]))}
}

var formatVerb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]`)

func formatting(f Frame, call *ast.CallExpr) Explanation {
	name := source.CalledName(call)
	at := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return isConstant(f.Func, arg) && isText(f.Info.TypeOf(arg)) })
	if packageOf(f.Func, call) != "fmt" || !strings.HasSuffix(name, "printf") || at < 0 {
		return Explanation{}
	}
	verbs := formatVerb.FindAllString(constant.StringVal(f.Info.Types[call.Args[at]].Value), -1)
	var needs []string
	for verb, need := range map[string]string{"d": "strconv.AppendInt", "f": "strconv.AppendFloat", "g": "strconv.AppendFloat", "x": "hex.AppendEncode", "q": "strconv.AppendQuote"} {
		if slices.ContainsFunc(verbs, func(v string) bool { return strings.HasSuffix(v, verb) }) && !slices.Contains(needs, need) {
			needs = append(needs, need)
		}
	}
	slices.Sort(needs)
	e := Explanation{Summary: fmt.Sprintf("fmt.%s parses %s and boxes its operands on every call", name, text(call.Args[at]))}
	switch {
	case len(needs) > 0:
		e.Advice = fmt.Sprintf("Append the parts to one []byte, with %s, and convert or write it once.", strings.Join(needs, " and "))
	case name == "Sprintf":
		e.Advice = "Join the parts with +, which allocates once and boxes nothing."
	}
	return e
}

func splitting(f Frame, c cursor, call *ast.CallExpr) Explanation {
	pkg, name := packageOf(f.Func, call), source.CalledName(call)
	if pkg != "strings" && pkg != "bytes" {
		return Explanation{}
	}
	switch c.Parent().Node().(type) {
	case *ast.RangeStmt:
		if name != "SplitN" {
			return Explanation{Advice: fmt.Sprintf("The parts are only ranged over: %s.%sSeq yields them with no slice.", pkg, name)}
		}
	case *ast.IndexExpr:
		return Explanation{Advice: fmt.Sprintf("Only one part is used: %s.Cut finds it with no slice.", pkg)}
	}
	return Explanation{}
}

// reflection names the type that an encoder is given.
func reflection(f Frame, call *ast.CallExpr) Explanation {
	if len(call.Args) == 0 {
		return Explanation{}
	}
	value := call.Args[len(call.Args)-1]
	if hasAnyPrefix(source.CalledName(call), "MarshalIndent") || packageOf(f.Func, call) == "reflect" {
		value = call.Args[0]
	}
	t := f.Info.TypeOf(value)
	name := typeName(f.Func, deref(t))
	if types.IsInterface(deref(t)) || isText(t) { // a type parameter is one too, and its name says nothing
		return Explanation{}
	}
	e := Explanation{Subject: name, Summary: fmt.Sprintf("%s walks %s by reflection on every call", text(call.Fun), name)}
	if s, ok := underlying(deref(t)).(*types.Struct); ok {
		for field := range s.Fields() {
			if m, ok := underlying(field.Type()).(*types.Map); ok && field.Exported() && types.IsInterface(m.Elem()) {
				e.Notes = append(e.Notes, Note{Position: f.Position(field.Pos()), Text: field.Name() + " is a map of interfaces, the slowest thing to encode: a struct would be cheaper"})
			}
		}
	}
	return e
}

// matching names a regular expression that was compiled once, and quotes its pattern if that is at hand.
func matching(f Frame, call *ast.CallExpr) Explanation {
	v := varOf(f.Func, receiverOf(f.Func, call))
	for _, init := range f.Info.InitOrder {
		if compile, ok := init.Rhs.(*ast.CallExpr); ok && init.Lhs[0] == v && len(compile.Args) == 1 {
			return Explanation{Summary: fmt.Sprintf("%s runs the regular expression %s", text(call.Fun), text(compile.Args[0]))}
		}
	}
	return Explanation{Summary: text(call.Fun) + " runs a regular expression"}
}

// search recognizes a linear search that no loop of the user's repeats.
func search(f Frame) Explanation {
	for _, w := range walksAt(f) {
		if w.kind == searching && !w.isText() {
			return Explanation{
				Summary: fmt.Sprintf("searches %s from the start on every call", w.path),
				Advice:  fmt.Sprintf("If %s can be long, keep a map by key beside it, or keep it sorted and use slices.BinarySearchFunc.", w.path),
			}
		}
	}
	return Explanation{}
}
