package atomiccounter

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"strings"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

// translate returns what a section does as one atomic operation. A section is an optional read,
// an optional write, and an optional read, where only one of the reads is present.
func (c *counter) translate(s section) (string, bool) {
	body, tail := s.body, ""
	ret, returns := body[len(body)-1].(*ast.ReturnStmt)
	if returns && len(body) > 1 && c.isIndependent(ret, s) {
		body, tail = body[:len(body)-1], "\n"+c.e.Text(ret)
	}
	switch first := c.write(body[0], s); {
	case len(body) == 1 && first != nil:
		return first.call() + tail, true
	case len(body) == 1:
		text, ok := c.read(body[0], s, func(variable string) string { return variable + ".Load()" })
		return text + tail, ok
	case len(body) > 2:
		return "", false
	case first != nil:
		text, ok := c.read(body[1], s, func(string) string { return first.call() })
		return text + tail, ok && first.method == "Add"
	}
	second := c.write(body[1], s)
	assign, isAssign := body[0].(*ast.AssignStmt)
	// In "old := n; n = old + 1" the write needs the read, so the two are no Swap.
	if second == nil || !isAssign || c.Mentions(body[1], c.Var(assign.Lhs[0])) {
		return "", false
	}
	text, ok := c.read(body[0], s, func(string) string { return second.previous() })
	return text + tail, ok
}

var shortCircuit = regexp.MustCompile(`&&|\|\|`)

// isIndependent reports whether n may as well be evaluated outside the lock.
func (c *counter) isIndependent(n ast.Node, s section) bool {
	return len(c.mentions(n, s)) == 0 && c.allLocal(n, s)
}

// An update is an atomic Add or Store.
type update struct{ variable, method, operand string }

func (u *update) call() string { return fmt.Sprintf("%s.%s(%s)", u.variable, u.method, u.operand) }

// previous performs the update and yields the value before it.
func (u *update) previous() string {
	if u.method == "Store" {
		return fmt.Sprintf("%s.Swap(%s)", u.variable, u.operand)
	}
	if strings.ContainsAny(u.operand, " -^") {
		return u.call() + " - (" + u.operand + ")"
	}
	return u.call() + " - " + u.operand
}

// write recognizes n++, n--, n += x, n -= x and n = x.
func (c *counter) write(stmt ast.Stmt, s section) *update {
	left := target(stmt)
	if left == nil || c.besideMutex(left, s) != c.integer {
		return nil
	}
	u := &update{variable: c.e.Text(left), method: "Add", operand: "1"}
	negate, constant := false, true
	switch stmt := stmt.(type) {
	case *ast.IncDecStmt:
		negate = stmt.Tok == token.DEC
	case *ast.AssignStmt:
		value := stmt.Rhs[0]
		// n = n*2 and n *= 2 are no single atomic operation.
		if !c.isIndependent(value, s) || !rule.OneOf(stmt.Tok, token.ASSIGN, token.ADD_ASSIGN, token.SUB_ASSIGN) {
			return nil
		}
		if stmt.Tok == token.ASSIGN {
			u.method = "Store"
		}
		_, literal := value.(*ast.BasicLit)
		negate, constant = stmt.Tok == token.SUB_ASSIGN, c.IsConst(value)
		if u.operand = c.e.Operand(value, token.UnaryPrec); !literal && !c.isAtomicType() {
			u.operand = types.Typ[c.atomic].Name() + "(" + c.e.Text(value) + ")"
		} else if !negate {
			u.operand = c.e.Text(value)
		}
	}
	overflows := constant && effects.HasInfo(types.Typ[c.atomic], types.IsUnsigned) // when negated
	switch {
	case negate && overflows && u.operand == "1":
		u.operand = "^" + types.Typ[c.atomic].Name() + "(0)"
	case negate && (overflows || strings.HasPrefix(u.operand, "-")):
		return nil
	case negate:
		u.operand = "-" + u.operand
	}
	return u
}

func (c *counter) isAtomicType() bool { return types.Identical(c.integer.Type(), types.Typ[c.atomic]) }

// read rewrites an assignment to local variables, or a return, that reads the integer once.
func (c *counter) read(stmt ast.Stmt, s section, operation func(variable string) string) (string, bool) {
	var values []ast.Expr
	prefix := "return "
	switch stmt := stmt.(type) {
	case *ast.ReturnStmt:
		values = stmt.Results
	case *ast.AssignStmt:
		if len(stmt.Lhs) != 1 || c.Var(stmt.Lhs[0]) == nil || !c.Stable(stmt.Lhs[0]) {
			return "", false
		}
		values, prefix = stmt.Rhs, c.e.Text(stmt.Lhs[0])+" "+stmt.Tok.String()+" "
	}
	mentions := c.mentions(stmt, s)
	if len(values) == 0 || len(mentions) != 1 || !c.allLocal(stmt, s) {
		return "", false
	}
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = c.e.Text(value)
	}
	text, variable := strings.Join(texts, ", "), c.e.Text(mentions[0])
	result := operation(variable)
	if !c.isAtomicType() {
		result = c.e.Type(c.integer.Type()) + "(" + result + ")"
	} else if text != variable && strings.Contains(result, " - ") {
		result = "(" + result + ")"
	}
	// An operation behind && or || might not run.
	once := strings.Count(text, variable) == 1 && !shortCircuit.MatchString(text)
	return prefix + strings.Replace(text, variable, result, 1), once
}

func (c *counter) mentions(n ast.Node, s section) (found []ast.Node) {
	for n := range ast.Preorder(n) {
		if c.besideMutex(n, s) == c.integer {
			found = append(found, n)
		}
	}
	return found
}

// allLocal reports whether, but for the integer, n reads only what no other goroutine can change, and cannot panic.
func (c *counter) allLocal(n ast.Node, s section) bool {
	ok := true
	ast.Inspect(n, func(n ast.Node) bool {
		x, isExpr := n.(ast.Expr)
		switch {
		case !isExpr:
			return ok
		case c.besideMutex(x, s) == c.integer, c.TypesInfo.Types[x].IsType():
			return false
		case len(c.mentions(x, s)) == 0:
			ok = ok && c.Settled(x)
			return false
		}
		switch x := x.(type) {
		case *ast.ParenExpr:
		case *ast.BinaryExpr:
			ok = ok && !c.MayFault(x)
		default:
			_, conversion := c.Conversion(x)
			ok = ok && conversion
		}
		return ok
	})
	return ok
}
