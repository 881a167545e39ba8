package dropconversion

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/parts"
	"github.com/hone/hone/internal/rules/rule"
)

// The functions that strings and bytes share. For each argument after the first, t means text in
// the package's own form and - anything else.
var (
	transformers = map[string]string{
		"TrimSpace": "", "Trim": "-", "TrimLeft": "-", "TrimRight": "-", "TrimPrefix": "t", "TrimSuffix": "t",
		"ToLower": "", "ToUpper": "", "ReplaceAll": "tt", "Replace": "tt-",
	}
	inspectors = map[string]string{
		"Contains": "t", "HasPrefix": "t", "HasSuffix": "t", "Index": "t", "LastIndex": "t", "Count": "t", "EqualFold": "t", "Compare": "t",
		"IndexByte": "-", "LastIndexByte": "-", "IndexRune": "-", "ContainsRune": "-", "IndexAny": "-", "ContainsAny": "-",
	}
)

// forString maps a function or method for bytes to the one for a string.
var forString = map[string]string{
	"(*strings.Builder).Write": "WriteString", "(*bytes.Buffer).Write": "WriteString",
	"(*bufio.Writer).Write": "WriteString", "(*os.File).Write": "WriteString",
	"(*regexp.Regexp).Match": "MatchString", "(*regexp.Regexp).FindIndex": "FindStringIndex",
	"unicode/utf8.Valid": "ValidString", "unicode/utf8.RuneCount": "RuneCountInString",
	"unicode/utf8.DecodeRune": "DecodeRuneInString", "unicode/utf8.DecodeLastRune": "DecodeLastRuneInString",
}

// streamReaders only call Read on what they are given.
var streamReaders = []string{"bufio.NewScanner", "io.ReadAll", "encoding/json.NewDecoder", "encoding/csv.NewReader"}

// twin returns the call as one of the other package, with the view as its first argument.
func (c *conversion) twin(v view, call *ast.CallExpr, functions map[string]string) (string, bool) {
	pkg, name, _ := strings.Cut(c.Callee(call), ".")
	kinds, ok := functions[name]
	if other := map[string]string{"strings": "bytes", "bytes": "strings"}[pkg]; !ok || other != v.pkg() || !c.othersPure(call, v.at) {
		return "", false
	}
	args := []string{v.text}
	for i, arg := range call.Args[1:] {
		text := c.e.Text(arg)
		if kinds[i] == 't' {
			if text, ok = c.inForm(arg, v.bytes); !ok {
				return "", false
			}
		}
		args = append(args, text)
	}
	return c.e.Import(v.pkg()) + "." + name + "(" + strings.Join(args, ", ") + ")", true
}

// inForm returns a lesser argument as bytes or as a string. It is short as a rule, and then its
// conversion is on the stack.
func (c *conversion) inForm(x ast.Expr, bytes bool) (string, bool) {
	if operand, ok := c.Conversion(x); ok {
		if isWanted := map[bool]func(types.Type) bool{true: rule.IsBytes, false: rule.IsString}[bytes]; isWanted(c.TypeOf(operand)) {
			c.done[ast.Unparen(x)] = true
			return c.e.Text(operand), true
		}
	}
	if bytes {
		return "[]byte(" + c.e.Text(x) + ")", true
	}
	return "string(" + c.e.Text(x) + ")", !c.IsNil(x)
}

// othersPure reports whether nothing else in the expression can change the text before it is read.
func (c *conversion) othersPure(x ast.Node, own rule.Cursor) bool {
	for operand := range own.Parent().Children() {
		if operand != own && operand.Node().Pos() < x.End() && !c.Pure(operand.Node()) {
			return false
		}
	}
	return true
}

// consume rewrites the code around the view, if that only reads the text.
func (c *conversion) consume(v view) bool {
	call, ok := v.at.Parent().Node().(*ast.CallExpr)
	if !ok {
		return c.compare(v)
	}
	// The copy was made at once. Without it the text is read later, and must be the same then.
	readInTime := c.Sequenced(call) || c.NothingFollows(v.at.Parent())
	if rule.IsDelayed(v.at.Parent()) || !c.othersPure(call, v.at) || !readInTime {
		return false
	}
	name, first := c.Callee(call), v.at.ParentEdgeIndex() == 0
	copies := name == "copy" || name == "append" && call.Ellipsis.IsValid()
	switch {
	case name == "len" && !c.isBare(v), copies && !first && rule.IsBytes(c.TypeOf(call.Args[0])):
		c.e.Replace(v.at.Node(), v.text)
		return true
	case !first:
		return false
	case v.flipped:
		// The callee takes the original form already, and only the round trip goes.
		pkg, function, _ := strings.Cut(name, ".")
		_, inspects := inspectors[function]
		reads := inspects && pkg == v.pkg() || forString[name] != ""
		if reads && !c.writesItself(call, v) {
			c.e.Replace(v.at.Node(), v.text)
			return true
		}
		return false
	}
	if text, ok := c.twin(v, call, inspectors); ok {
		c.e.Replace(call, text)
		return true
	}
	return c.otherMethod(v, call) || c.equal(v, call) || c.reader(v, call)
}

// otherMethod turns Write into WriteString and the like, or the reverse.
func (c *conversion) otherMethod(v view, call *ast.CallExpr) bool {
	sel, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || c.writesItself(call, v) {
		return false
	}
	if s := c.TypesInfo.Selections[sel]; s != nil && len(s.Index()) > 1 {
		return false // the outer type may have a method of its own by the other name
	}
	name := c.Callee(call)
	if name == "(*bufio.Writer).Write" && !v.bytes {
		return c.throughBuffer(v, sel.X)
	}
	if name == "(*bufio.Writer).WriteString" && v.bytes {
		c.e.Replace(call, parts.WriteAsString(c.Pass, c.e, sel.X, v.text))
		return !effects.Mentions(rule.Declaration(v.at).Node(), "Available") // as the helper itself does
	}
	for bytesName, stringMethod := range forString {
		dot := strings.LastIndex(bytesName, ".") + 1
		switch {
		case !v.bytes && name == bytesName:
			c.e.Replace(sel.Sel, stringMethod)
		case v.bytes && name == bytesName[:dot]+stringMethod:
			c.e.Replace(sel.Sel, bytesName[dot:])
		default:
			continue
		}
		c.e.Replace(v.at.Node(), v.text)
		return true
	}
	return false
}

// throughBuffer copies a string straight into a bufio.Writer. Its WriteString would not do: that
// cuts a long text into pieces, or hands it to another method of the writer below.
func (c *conversion) throughBuffer(v view, w ast.Expr) bool {
	if !c.GoAtLeast(v.at, "go1.18") || !c.Pure(w) || !c.Pure(v.at.Node()) {
		return false
	}
	c.e.Replace(v.at.Node(), "append("+c.e.Text(w)+".AvailableBuffer(), "+v.text+"...)")
	return true
}

// writesItself reports whether a buffer's bytes might be its own, which a write can move.
func (c *conversion) writesItself(call *ast.CallExpr, v view) bool {
	if !v.bytes || !strings.HasPrefix(c.Callee(call), "(*bytes.Buffer)") {
		return false
	}
	buffer := types.ExprString(ast.Unparen(call.Fun).(*ast.SelectorExpr).X)
	for at, other := range c.Calls("(*bytes.Buffer).Next", "(*bytes.Buffer).Bytes") {
		fun := types.ExprString(other.Fun)
		if strings.HasSuffix(fun, ".Next") || fun == buffer+".Bytes" && rule.Declaration(at) == rule.Declaration(v.at) {
			return !c.OnlyGrows(c.Var(ast.Unparen(call.Fun).(*ast.SelectorExpr).X))
		}
	}
	return false
}

// equal rewrites bytes.Equal([]byte(s), b) as s == string(b).
func (c *conversion) equal(v view, call *ast.CallExpr) bool {
	if c.Callee(call) != "bytes.Equal" || !c.NothingFollows(v.at.Parent()) {
		return false
	}
	other, ok := c.inForm(call.Args[1], false)
	if ok {
		c.e.ReplaceExpr(v.at.Parent(), v.text+" == "+other)
	}
	return ok
}

// reader rewrites bytes.NewReader([]byte(s)) as strings.NewReader(s), where the type does not show.
func (c *conversion) reader(v view, call *ast.CallExpr) bool {
	user, ok := v.at.Parent().Parent().Node().(*ast.CallExpr)
	if !ok || !rule.OneOf(c.Callee(call), "bytes.NewReader", "bytes.NewBuffer") || !slices.Contains(streamReaders, c.Callee(user)) {
		return false
	}
	c.e.Replace(call, c.e.Import("strings")+".NewReader("+v.text+")")
	return true
}

// isBare reports whether the view is the conversion itself, which len and == get without a copy as it is.
func (c *conversion) isBare(v view) bool { return v.steps == 0 && c.Var(v.at.Node().(ast.Expr)) == nil }

// compare moves the conversion of bytes outwards, to where the compiler does it without a copy.
func (c *conversion) compare(v view) bool {
	if !v.bytes || v.flipped || c.isBare(v) {
		return false
	}
	test := rule.Binary(v.at.Parent().Node(), rule.Comparisons...)
	compared := test != nil && c.othersPure(test, v.at)
	free := compared || c.IsMapLookup(v.at) || rule.Under(v.at, edge.SwitchStmt_Tag)
	if !free || !c.NothingFollows(v.at) {
		return false
	}
	c.e.Replace(v.at.Node(), "string("+v.text+")")
	return true
}
