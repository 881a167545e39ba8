package flow

import (
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/hone/hone/internal/rules/rule"
)

// argument follows the value into a call, as its i'th argument.
func (t *tracker) argument(at rule.Cursor, i int, in *frame) {
	call := at.Node().(*ast.CallExpr)
	if outlasts(at, in) {
		t.lose(at, "is passed to a call that runs later")
		return
	}
	if t.TypesInfo.Types[call.Fun].IsType() {
		if !rule.IsString(t.typeAt(at).Underlying()) { // a string is a copy
			t.value(at, in)
		}
		return
	}
	name := t.Callee(call)
	switch callee := typeutil.Callee(t.TypesInfo, call).(type) {
	case *types.Builtin:
		t.builtin(at, name, i, in)
		return
	case *types.Func:
		if name == "" {
			break
		}
		params := callee.Origin().Signature().Params()
		packed := callee.Signature().Variadic() && i >= params.Len()-1 && !call.Ellipsis.IsValid()
		if t.Body(callee) != nil && !packed {
			t.enter(at, callee.Origin(), params.At(i), in)
			return
		}
		if e, ok := t.libraryEffect(call, callee, i); ok {
			t.apply(at, e, in)
			return
		}
	}
	t.lose(at, "is passed to "+types.ExprString(call.Fun))
}

// method follows the value into a call, as its receiver.
func (t *tracker) method(at rule.Cursor, s *types.Selection, in *frame) {
	fn := s.Obj().(*types.Func)
	if types.IsInterface(s.Recv()) && !t.deep {
		// Behind an interface is the value itself, if its type has the method.
		found, _, _ := types.LookupFieldOrMethod(t.root, false, fn.Pkg(), fn.Name())
		if concrete, ok := found.(*types.Func); ok && isBuffer(t.root) {
			fn, t.fate.Escapes = concrete, true
		}
	}
	e, known := methodEffect(fn)
	known = known && (relays[fn.FullName()] == "" || !t.breaksContract(relays[fn.FullName()]))
	switch {
	case outlasts(at, in):
		t.lose(at, "is passed to a call that runs later")
	case known:
		t.apply(at, e, in)
	case t.Body(fn) != nil:
		t.enter(at, fn.Origin(), fn.Origin().Signature().Recv(), in)
	default:
		t.lose(at, "is passed to its method "+fn.Name())
	}
}

// enter follows the value into the parameter of a function of this package.
func (t *tracker) enter(call rule.Cursor, fn *types.Func, param *types.Var, in *frame) {
	if t.seenCalls[callVisit{call, param, in}] {
		return
	}
	t.seenCalls[callVisit{call, param, in}] = true
	for f := in; f != nil; f = f.caller {
		if f.fn == fn {
			t.variable(param, f)
			if fn.Signature().Results().Len() > 0 {
				t.possibleResults(call, in)
			}
			return
		}
	}
	if uses := t.Uses(param); !t.forking && len(uses) > 1 && !isBuffer(t.root) && Forks(t.Pass, uses[0].Node().(ast.Expr), uses) {
		t.note(&t.fate.Measured, call, "is appended to under two names")
	}
	def, _ := t.Def(fn)
	t.variable(param, &frame{scope: def.Parent(), fn: fn, call: call, caller: in})
}

type callVisit struct {
	call  rule.Cursor
	param *types.Var
	in    *frame
}

// possibleResults follows every result of a call that can refer to something.
func (t *tracker) possibleResults(call rule.Cursor, in *frame) {
	if mayRefer(t.typeAt(call)) {
		t.result(call, -1, in)
	}
}

func (t *tracker) builtin(at rule.Cursor, name string, i int, in *frame) {
	call := at.Node().(*ast.CallExpr)
	copiesElements := name == "copy" && i == 1 || name == "append" && i == 1 && call.Ellipsis.IsValid()
	switch {
	case name == "len":
	case name == "cap":
		t.note(&t.fate.Measured, at, "has its capacity read")
	case name == "append" && i == 0:
		t.apply(at, appends, in)
	case copiesElements && (!t.deep || !elementsHaveReferences(t.TypesInfo.TypeOf(call.Args[i]))):
	case i == 0 && (name == "copy" || name == "clear" || name == "delete"):
		t.change(at)
	default:
		t.lose(at, "is passed to "+name)
	}
}

// An effect is what a library function does with one argument.
type effect uint8

const (
	writes  effect = 1 << iota
	shares         // its first result, or all of its slices, refer to the argument
	extends        // it appends
	escapes        // the compiler cannot see that it keeps nothing
	seesNil
	seesCapacity

	reads   effect = 0
	appends        = writes | shares | extends
)

func (t *tracker) apply(call rule.Cursor, e effect, in *frame) {
	if e&writes != 0 {
		t.change(call)
	}
	if e&seesNil != 0 {
		t.note(&t.fate.NilSeen, call, "may be told from nil")
	}
	if e&seesCapacity != 0 {
		t.note(&t.fate.Measured, call, "has its capacity used")
	}
	t.fate.Appended = t.fate.Appended || e&extends != 0
	t.fate.Escapes = t.fate.Escapes || e&escapes != 0
	if e&shares == 0 {
		return
	}
	results, several := t.typeAt(call).(*types.Tuple)
	if !several {
		t.views(call, in)
		return
	}
	for i := range results.Len() {
		if _, slice := results.At(i).Type().Underlying().(*types.Slice); slice {
			t.result(call, i, in)
		}
	}
}

func (t *tracker) views(call rule.Cursor, in *frame) {
	if mayRefer(t.typeAt(call)) && call.ParentEdgeKind() != edge.DeferStmt_Call {
		t.value(call, in)
	}
}

// libraryEffect says what a function whose source is not at hand does with its i'th argument.
func (t *tracker) libraryEffect(call *ast.CallExpr, fn *types.Func, i int) (effect, bool) {
	arg := t.TypesInfo.TypeOf(call.Args[i])
	if t.deep && elementsHaveReferences(arg) {
		return 0, false
	}
	if e, ok := t.ioContract(fn, arg); ok {
		return e, true
	}
	if relay := relays[fn.FullName()]; relay != "" && rule.IsBytes(arg.Underlying()) && t.breaksContract(relay) {
		return 0, false
	}
	if fn.Pkg() == nil {
		return 0, false
	}
	if fn.FullName() == "io.Copy" && i == 1 && isBuffer(arg) { // which calls its WriteTo
		return writes | escapes, !t.breaksContract("Write")
	}
	params := fn.Signature().Params()
	if param := params.At(min(i, params.Len()-1)).Type(); i >= params.Len()-1 && fn.Signature().Variadic() || types.IsInterface(param) && !isTypeParam(param) {
		return boxedEffect(fn, i, arg, isBuffer(t.root))
	}
	return plainEffect(fn, i)
}

// ioContract applies the rule of package io that Read and Write do not retain
// their argument, unless a method in this package is seen to break it.
func (t *tracker) ioContract(fn *types.Func, arg types.Type) (effect, bool) {
	if !IsIOMethod(fn) || !rule.IsBytes(arg.Underlying()) {
		return 0, false
	}
	e, receiver := escapes, fn.Signature().Recv().Type()
	switch concrete := !types.IsInterface(receiver); {
	case concrete && (!t.IsStandard(fn.Pkg()) || fn.Pkg() == t.Pkg):
		return 0, false
	case concrete && (isBuffer(receiver) || fn.Pkg().Path() == "strings"):
		e = reads
	case t.breaksContract(fn.Name()): // a standard type may pass the bytes on, as bufio's do
		return 0, false
	}
	if strings.HasPrefix(fn.Name(), "Read") {
		e |= writes
	}
	return e, true
}

// IsIOMethod reports whether fn has the name and the signature of a method of package io. A
// store's Write(key, value []byte) promises nothing.
func IsIOMethod(fn *types.Func) bool {
	spell := func(list *types.Tuple) (text string) {
		for v := range list.Variables() {
			text += strings.ReplaceAll(types.Unalias(v.Type()).String(), "uint8", "byte") + ";"
		}
		return text
	}
	params := map[string]string{"Read": "[]byte;", "Write": "[]byte;", "ReadAt": "[]byte;int64;", "WriteAt": "[]byte;int64;"}[fn.Name()]
	sig := fn.Signature()
	return params != "" && sig.Recv() != nil && spell(sig.Params()) == params && spell(sig.Results()) == "int;error;"
}

// BreaksContract reports whether this package has a Read or Write method, by the given name, that
// may keep its argument, or a Write that may change it.
func BreaksContract(p *rule.Pass, name string) bool {
	return newTracker(p, Query{}, nil).breaksContract(name)
}

func (t *tracker) breaksContract(name string) bool {
	if t.trusting {
		return false
	}
	for at, decl := range rule.Nodes[*ast.FuncDecl](t.Root()) {
		fn, _ := t.TypesInfo.Defs[decl.Name].(*types.Func)
		if decl.Recv == nil || decl.Name.Name != name || fn == nil || !IsIOMethod(fn) {
			continue
		}
		param := fn.Signature().Params().At(0)
		method := newTracker(t.Pass, Query{Scope: at}, param.Type())
		method.trusting = true
		method.variable(param, method.top)
		if method.fate.Kept != "" || method.fate.Changed != "" && strings.HasPrefix(name, "Write") {
			return true
		}
	}
	return false
}
