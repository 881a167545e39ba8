package smallpower

import (
	"go/ast"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the small-power rule.
var Rule = rule.New("small-power", report.Compute, run)

const source = `
// setPower is z.Exp(x, big.NewInt(n), nil), without big arithmetic if the result fits in 64 bits.
func setPower(z, x *big.Int, n int64) *big.Int {
	if base := x.Uint64(); x.IsUint64() && base > 1 {
		power, left := uint64(1), n
		for limit := math.MaxUint64 / base; left > 0 && power <= limit; left-- {
			power *= base
		}
		if left == 0 {
			return z.SetUint64(power)
		}
	}
	return z.Exp(x, big.NewInt(n), nil)
}`

const newInt = "math/big.NewInt"

func run(p *rule.Pass) {
	for at, call := range p.Calls("(*math/big.Int).Exp") {
		z, x, y := ast.Unparen(call.Fun).(*ast.SelectorExpr).X, call.Args[0], call.Args[1]
		if !isNew(p, z) || p.Callee(y) != newInt || !p.IsNil(call.Args[2]) || rule.IsDelayed(at) || p.RunsOnce(at) {
			continue
		}
		n := ast.Unparen(y).(*ast.CallExpr).Args[0]
		e := p.Edit(at)
		e.Needs("go1.9", "IsUint64")
		e.BlockIf(!p.Independent(x, n), "the base and the exponent may change each other")
		name := e.Helper("setPower", source, "math", "math/big")
		e.Replace(call, name+"("+e.Text(z)+", "+e.Text(x)+", "+e.Text(n)+")")
		e.Done("compute a small power without big arithmetic")
	}
}

// isNew reports whether z makes a big.Int. Any other may share its words with a copy of the base,
// which Exp would leave alone and SetUint64 would overwrite.
func isNew(p *rule.Pass, z ast.Expr) bool {
	call, ok := ast.Unparen(z).(*ast.CallExpr)
	if !ok || !effects.IsNamed(p.TypeOf(z), "*math/big.Int") {
		return false
	}
	switch p.Callee(call) {
	case "new":
		return p.TypesInfo.Types[call.Args[0]].IsType()
	case newInt:
		return p.IsConst(call.Args[0])
	}
	return false
}
