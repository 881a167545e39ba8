package parts

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/rules/rule"
)

// printMethod returns the method through which fmt prints the type, if any, or why only fmt can
// call it: fmt turns a panic in the method into text.
func (t *text) printMethod(typ types.Type, letter byte) (method, refusal string) {
	if t.MethodElsewhere(typ, "Format", "Error", "String") {
		return "", "has other methods in other builds"
	}
	methods := types.NewMethodSet(typ)
	if format := methods.Lookup(nil, "Format"); format != nil && format.Type().(*types.Signature).Params().Len() == 2 {
		return "", "has its own Format method"
	}
	if strings.IndexByte("vsxXq", letter) < 0 {
		return "", ""
	}
	for _, name := range []string{"Error", "String"} {
		sel := methods.Lookup(nil, name)
		if sel == nil {
			continue
		}
		sig := sel.Type().(*types.Signature)
		if sig.Params().Len() != 0 || sig.Results().Len() != 1 || !rule.IsString(sig.Results().At(0).Type()) {
			continue
		}
		if _, pointer := typ.Underlying().(*types.Pointer); pointer {
			return "", "may be nil, which fmt prints as <nil>"
		}
		if len(sel.Index()) > 1 || !(&prover{Pass: t.Pass}).function(sel.Obj().(*types.Func)) {
			return "", "has a method " + name + " that might panic or have effects"
		}
		return name, ""
	}
	return "", ""
}

// harmless lists the library functions that neither panic nor change anything.
var harmless = []string{
	"len", "cap", "min", "max", "strconv.Itoa", "strconv.Quote", "strconv.FormatBool", "encoding/hex.EncodeToString",
	"strings.ToLower", "strings.ToUpper", "strings.TrimSpace", "strings.TrimPrefix", "strings.TrimSuffix", "strings.Join",
	"strings.HasPrefix", "strings.HasSuffix", "strings.Contains", "strings.ReplaceAll",
	"(time.Duration).String", "(time.Month).String", "(time.Weekday).String", "(time.Time).String", "(time.Time).Format",
	"(net.IP).String", "(net.HardwareAddr).String", "(net/netip.Addr).String", "(net/netip.AddrPort).String", "(net/netip.Prefix).String",
}

// A prover shows that a function cannot panic and changes nothing.
type prover struct {
	*rule.Pass
	active []*types.Func
}

func (p *prover) function(fn *types.Func) bool {
	if slices.Contains(harmless, fn.FullName()) {
		return true
	}
	if p.Body(fn) == nil || slices.Contains(p.active, fn) {
		return false
	}
	p.active = append(p.active, fn)
	defer func() { p.active = p.active[:len(p.active)-1] }()
	def, _ := p.Def(fn)
	for at := range def.Parent().ChildAt(edge.FuncDecl_Body, -1).Preorder() {
		if !p.node(at) {
			return false
		}
	}
	return true
}

func (p *prover) node(at rule.Cursor) bool {
	switch n := at.Node().(type) {
	case *ast.BlockStmt, *ast.ReturnStmt, *ast.IfStmt, *ast.CaseClause, *ast.DeclStmt, *ast.GenDecl, *ast.ValueSpec, *ast.Ident,
		*ast.BasicLit, *ast.ParenExpr, *ast.ArrayType, *ast.MapType, *ast.KeyValueExpr, *ast.Ellipsis, *ast.CommentGroup, *ast.Comment:
		return true
	case *ast.SwitchStmt:
		return n.Tag == nil || p.isBasic(n.Tag)
	case *ast.CompositeLit:
		table, isMap := p.TypesInfo.TypeOf(n).Underlying().(*types.Map)
		return !isMap || hasInfo(table.Key(), types.IsConstType)
	case *ast.AssignStmt:
		return slices.Contains([]token.Token{token.DEFINE, token.ASSIGN, token.ADD_ASSIGN}, n.Tok) && !slices.ContainsFunc(n.Lhs, func(x ast.Expr) bool {
			return !rule.IsBlank(x) && (p.Var(x) == nil || p.Var(x).Kind() == types.PackageVar)
		})
	case *ast.UnaryExpr:
		return n.Op != token.ARROW
	case *ast.BinaryExpr:
		checked := n.Op == token.QUO || n.Op == token.REM || n.Op == token.SHL || n.Op == token.SHR
		return p.isBasic(n.X) && p.isBasic(n.Y) && (!checked || p.TypesInfo.Types[n.Y].Value != nil)
	case *ast.SelectorExpr:
		s := p.TypesInfo.Selections[n]
		return s == nil || !s.Indirect() && !types.IsInterface(s.Recv())
	case *ast.SliceExpr:
		_, pointer := p.TypesInfo.TypeOf(n.X).Underlying().(*types.Pointer)
		return n.Low == nil && n.High == nil && !pointer
	case *ast.IndexExpr:
		if table, ok := p.TypesInfo.TypeOf(n.X).Underlying().(*types.Map); ok {
			return hasInfo(table.Key(), types.IsConstType)
		}
		return p.inBounds(at, n)
	case *ast.CallExpr:
		return p.call(n)
	}
	return false
}

func (p *prover) isBasic(x ast.Expr) bool { return hasInfo(p.TypesInfo.TypeOf(x), types.IsConstType) }

func (p *prover) call(call *ast.CallExpr) bool {
	if operand, ok := p.Conversion(call); ok {
		return p.isBasic(call) || p.isBasic(operand)
	}
	switch name := p.Callee(call); name {
	case "fmt.Sprintf", "fmt.Sprint":
		return !slices.ContainsFunc(call.Args, func(x ast.Expr) bool {
			return !p.isBasic(x) || types.NewMethodSet(p.TypesInfo.TypeOf(x)).Len() > 0
		})
	case "strconv.FormatInt", "strconv.FormatUint":
		base, _ := p.ConstInt(call.Args[1])
		return 2 <= base && base <= 36
	case "":
		return false
	default:
		id, _ := ast.Unparen(call.Fun).(*ast.Ident)
		if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
			id = sel.Sel
		}
		fn, ok := p.TypesInfo.Uses[id].(*types.Func)
		return slices.Contains(harmless, name) || ok && p.function(fn)
	}
}
