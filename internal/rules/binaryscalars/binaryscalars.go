package binaryscalars

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the binary-scalars rule.
var Rule = rule.New("binary-scalars", report.Reflection, run)

// A transfer is a call that reads or writes one number.
type transfer struct {
	at      rule.Cursor
	call    *ast.CallExpr
	value   ast.Expr // the number, without any &
	typ     types.Type
	bytes   int64
	float   bool
	boolean bool
	reads   bool
}

// One site takes all the calls of a function, since they share their scratch space.
func run(p *rule.Pass) {
	var functions []rule.Cursor
	transfers := map[rule.Cursor][]transfer{}
	for at := range p.Calls("encoding/binary.Read", "encoding/binary.Write") {
		t, ok := recognize(p, at)
		fn := rule.Function(at)
		if !ok || !fn.Valid() {
			continue
		}
		if transfers[fn] == nil {
			functions = append(functions, fn)
		}
		transfers[fn] = append(transfers[fn], t)
	}
	for _, fn := range functions {
		rewrite(p, fn, transfers[fn])
	}
}

func recognize(p *rule.Pass, at rule.Cursor) (transfer, bool) {
	call := at.Node().(*ast.CallExpr)
	t := transfer{at: at, call: call, value: ast.Unparen(call.Args[2]), reads: p.Callee(call) == "encoding/binary.Read"}
	addressed := rule.Pointee(t.value) != t.value
	t.value = rule.Pointee(t.value)
	t.typ = types.Default(p.TypeOf(t.value))
	basic, ok := t.typ.Underlying().(*types.Basic)
	// A delayed call would use the scratch space while another does.
	if notAVariable := t.reads && !addressed; !ok || notAVariable || rule.IsDelayed(at) {
		return t, false
	}
	switch basic.Kind() {
	case types.Int8, types.Uint8, types.Int16, types.Uint16, types.Int32, types.Uint32, types.Int64, types.Uint64:
	case types.Bool:
		t.boolean = true
	case types.Float32, types.Float64:
		if t.float = true; !types.Identical(t.typ, basic) {
			return t, false // reflection converts it, which may change a NaN
		}
	default:
		return t, false
	}
	t.bytes = p.TypesSizes.Sizeof(basic)
	return t, p.Pure(call.Args[0]) && p.Pure(call.Args[1]) && !p.IsNil(call.Args[0])
}

func rewrite(p *rule.Pass, fn rule.Cursor, transfers []transfer) {
	e := p.Edit(transfers[0].at)
	scratch := ""
	for _, t := range transfers {
		e.Cost(t.call)
		if v := p.Var(t.value); t.reads && v != nil && v.Kind() == types.LocalVar {
			e.Cost(&ast.Ident{NamePos: v.Pos()}) // a variable whose address went to reflection is on the heap
		}
		if t.appendToBuffer(p, e) {
			continue
		}
		if scratch == "" {
			scratch = e.Local("scratch", "buf")
			e.InsertBefore(topStatement(fn, t.at), "var "+scratch+" [8]byte")
		}
		e.Needs("go1.18", "the helper")
		if keeper := t.keeper(p); keeper != "" {
			e.Block(keeper + " is not known to only borrow the bytes, which the calls would share")
		}
		t.useHelper(e, scratch)
	}
	e.Done("read and write numbers without reflection")
}

// keeper names a method that the bytes might reach, and that does not only borrow them.
func (t transfer) keeper(p *rule.Pass) string {
	switch stream := p.TypeOf(t.call.Args[0]); {
	case effects.IsNamed(stream, "*bytes.Buffer"), effects.IsNamed(stream, "*bytes.Reader"):
		return ""
	case t.reads:
		return p.Breach(effects.LendsToRead)
	}
	return p.Breach(effects.LendsToWrite)
}

// topStatement returns the statement of the function's own body that holds the cursor.
func topStatement(fn, at rule.Cursor) ast.Node {
	for at.Parent().Parent() != fn {
		at = at.Parent()
	}
	return at.Node()
}

func (t transfer) useHelper(e *rule.Edit, scratch string) {
	bits, value := t.bytes*8, e.Text(t.call.Args[2])
	var helper string
	switch {
	case t.reads && t.boolean:
		helper = e.Helper("readBool", readBool, "io", "encoding/binary")
	case t.boolean:
		helper, value = e.Helper("writeBool", writeBool, "io", "encoding/binary"), e.Text(t.value)
	case t.reads && t.float:
		helper = e.Helper(fmt.Sprint("readFloat", bits), fmt.Sprintf(readFloat, bits, t.bytes), "io", "math", "encoding/binary")
	case t.reads:
		helper = e.Helper("readInteger", readInteger, "io", "encoding/binary")
	default:
		helper, value = e.Helper("writeInteger", writeInteger, "io", "encoding/binary"), t.integer(e)
	}
	e.Replace(t.call, fmt.Sprintf("%s(%s, %s, %s, %s[:%d])", helper, e.Text(t.call.Args[0]), e.Text(t.call.Args[1]), value, scratch, t.bytes))
}

// integer returns the value to write, as an integer of its own size.
func (t transfer) integer(e *rule.Edit) string {
	if t.float {
		return fmt.Sprintf("%s.Float%dbits(%s)", e.Import("math"), t.bytes*8, e.Text(t.value))
	}
	return e.Text(t.value)
}

// appendToBuffer rewrites a write to a bytes.Buffer, which needs no scratch space, and reports whether it could.
func (t transfer) appendToBuffer(p *rule.Pass, e *rule.Edit) bool {
	writer, order := ast.Unparen(t.call.Args[0]), t.call.Args[1]
	standard := effects.IsNamed(p.TypeOf(order), "encoding/binary.bigEndian") || effects.IsNamed(p.TypeOf(order), "encoding/binary.littleEndian")
	constant := p.TypesInfo.Types[t.value].Value
	negative := constant != nil && !t.float && constant.String()[0] == '-' // uint16(-1) does not compile
	number := !t.reads && !t.boolean && !negative
	toBuffer := effects.IsNamed(p.TypeOf(writer), "*bytes.Buffer") && p.GoAtLeast(t.at, "go1.21")
	if !number || !toBuffer || !standard {
		return false
	}
	// The buffer is named twice, and the value is now read after its AvailableBuffer.
	writer = rule.Pointee(writer)
	if p.RootVar(writer) == nil || !p.Pure(t.value) {
		return false
	}
	buf, value := e.Operand(writer, token.HighestPrec), t.integer(e)
	if unsigned := fmt.Sprint("uint", t.bytes*8); !t.float && !types.Identical(t.typ, types.Universe.Lookup(unsigned).Type()) {
		value = unsigned + "(" + value + ")"
	}
	if t.bytes == 1 {
		e.Replace(t.call, buf+".WriteByte("+value+")")
		return true
	}
	write := fmt.Sprintf("%s.Write(%s.AppendUint%d(%[1]s.AvailableBuffer(), %[4]s))", buf, e.Text(order), t.bytes*8, value)
	switch parent := t.at.Parent().Node().(type) {
	case *ast.ExprStmt:
		e.Replace(t.call, write)
	case *ast.AssignStmt:
		if len(parent.Lhs) != 1 {
			return false
		}
		e.Replace(parent, "_, "+e.Text(parent.Lhs[0])+" "+parent.Tok.String()+" "+write)
	case *ast.ReturnStmt:
		if len(parent.Results) != 1 || !rule.InList(t.at.Parent()) {
			return false
		}
		e.Replace(parent, write+"\nreturn nil") // a Buffer's Write has no error
	default:
		return false
	}
	return true
}
