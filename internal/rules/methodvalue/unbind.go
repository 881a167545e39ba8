package methodvalue

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

// A machine is a function type whose values are all methods of one struct.
//
// Each function that handles such values has one owner, the variable that they are all bound to.
// That holds throughout if values enter and leave a function only by its owner's methods and fields.
type machine struct {
	*rule.Pass
	e        *rule.Edit
	spec     *ast.TypeSpec
	typ      *types.Named
	receiver *types.Named
	owners   map[rule.Cursor]*types.Var // by declaration
}

func unbind(p *rule.Pass, at rule.Cursor) {
	spec := at.Node().(*ast.TypeSpec)
	typ, ok := p.TypesInfo.Defs[spec.Name].Type().(*types.Named)
	if !ok || rule.Function(at).Valid() {
		return
	}
	m := machine{Pass: p, spec: spec, typ: typ, owners: map[rule.Cursor]*types.Var{}}
	var bound []rule.Cursor
	for c := range rule.Nodes[*ast.SelectorExpr](p.Root()) {
		if boundReceiver(p, c) != nil && rule.Function(c).Valid() && m.isState(m.wanted(c)) {
			bound = append(bound, c)
		}
	}
	if len(bound) == 0 {
		return
	}
	method := p.TypesInfo.Selections[bound[0].Node().(*ast.SelectorExpr)].Obj().(*types.Func)
	if m.receiver, ok = types.Unalias(method.Signature().Recv().Type().(*types.Pointer).Elem()).(*types.Named); !ok {
		return
	}
	m.e = p.Edit(bound[0])
	visible := typ.Obj().Exported() || typ.NumMethods() > 0 || p.UsedElsewhere(spec.Name.Name) // to code that cannot be changed with it
	m.e.BlockIf(visible || m.receiver.TypeParams().Len() > 0 || m.receiver.Obj().Pkg() != p.Types,
		"the type "+spec.Name.Name+" is not known to be private to this file and to one plain receiver")
	for _, use := range p.Uses(typ.Obj()) {
		m.checkMention(use)
	}
	for c := range p.Root().Preorder() {
		if x, ok := c.Node().(ast.Expr); ok && !slices.Contains(bound, c) {
			m.visit(c, x)
		}
	}
	for _, c := range bound {
		selector := c.Node().(*ast.SelectorExpr)
		m.checkOwner(c, selector.X)
		m.checkDestination(c)
		m.e.Cost(selector)
		m.e.Replace(selector.X, "(*"+m.receiver.Obj().Name()+")")
		m.e.BlockIf(!p.Visible(m.receiver.Obj(), selector.Pos()), "the receiver's type is shadowed")
	}
	m.addParameter()
	m.e.Done("pass the receiver to %s instead of binding it", spec.Name.Name)
}

// isState reports whether t is the type, or a signature that returns it and so can only be meant as one.
func (m *machine) isState(t types.Type) bool {
	if t == nil || types.Identical(t, m.typ) {
		return t != nil
	}
	sig, ok := t.(*types.Signature)
	return ok && types.Identical(sig, m.typ.Underlying()) &&
		slices.ContainsFunc(slices.Collect(sig.Results().Variables()), func(v *types.Var) bool { return types.Identical(v.Type(), m.typ) })
}

// wanted returns the type that the expression at the cursor is assigned to or returned as, or else its own.
func (m *machine) wanted(at rule.Cursor) types.Type {
	i := at.ParentEdgeIndex()
	switch parent := at.Parent().Node().(type) {
	case *ast.AssignStmt:
		if at.ParentEdgeKind() == edge.AssignStmt_Rhs && len(parent.Lhs) == len(parent.Rhs) && m.isState(m.TypeOf(parent.Lhs[i])) {
			return m.typ
		}
	case *ast.ValueSpec:
		if at.ParentEdgeKind() == edge.ValueSpec_Values && m.isState(m.TypeOf(parent.Names[i])) {
			return m.typ
		}
	case *ast.ReturnStmt:
		if results := m.resultsOf(at); results.Len() == len(parent.Results) && m.isState(results.At(i).Type()) {
			return m.typ
		}
	}
	return m.TypeOf(at.Node().(ast.Expr))
}

func (m *machine) resultsOf(at rule.Cursor) *types.Tuple {
	if decl, ok := rule.Function(at).Node().(*ast.FuncDecl); ok {
		return m.TypesInfo.Defs[decl.Name].Type().(*types.Signature).Results()
	}
	return m.TypeOf(rule.Function(at).Node().(ast.Expr)).(*types.Signature).Results()
}

func (m *machine) leaks(at rule.Cursor, what string) {
	m.e.Block("a " + m.spec.Name.Name + " is not known to stay with one receiver: " + what + " in " + rule.FunctionName(at))
}

// checkMention allows the type's name for its own result, a local variable, and the receiver's results and fields.
func (m *machine) checkMention(use rule.Cursor) {
	switch decl := rule.Declaration(use).Node().(type) {
	case *ast.FuncDecl:
		isResult := use.ParentEdgeKind() == edge.Field_Type && decl.Type.Results == use.Parent().Parent().Node()
		privateMethod := decl.Recv != nil && !decl.Name.IsExported()
		if isResult && privateMethod && m.onlyTested(decl.Name.Name) {
			m.checkOwner(use, m.receiverOf(decl))
			m.checkMethodUses(decl)
			return
		}
		if use.ParentEdgeKind() == edge.ValueSpec_Type {
			return
		}
	case *ast.GenDecl:
		field, isField := use.Parent().Node().(*ast.Field)
		if isField && (m.spec.Type.(*ast.FuncType).Results == use.Parent().Parent().Node() || m.isOwnField(field)) {
			return
		}
	}
	m.e.Block("the type " + m.spec.Name.Name + " has a use that is not known to be private to the receiver")
}

func (m *machine) receiverOf(decl *ast.FuncDecl) ast.Expr {
	if names := decl.Recv.List[0].Names; len(names) > 0 && !rule.IsBlank(names[0]) {
		return names[0]
	}
	return nil
}

// checkMethodUses requires that a method which returns states is only called on an owner, or is a state itself.
func (m *machine) checkMethodUses(decl *ast.FuncDecl) {
	if !types.Identical(m.TypeOf(decl.Recv.List[0].Type), types.NewPointer(m.receiver)) {
		m.leaks(m.definition(decl), "it is returned by another type")
	}
	for _, use := range m.Uses(m.TypesInfo.Defs[decl.Name]) {
		selector := use.Parent()
		if selector.ParentEdgeKind() != edge.CallExpr_Fun && !m.isState(m.wanted(selector)) {
			m.leaks(use, decl.Name.Name+" is used as a value")
		}
		m.checkOwner(use, selector.Node().(*ast.SelectorExpr).X)
	}
}

func (m *machine) definition(decl *ast.FuncDecl) rule.Cursor {
	def, _ := m.Def(m.TypesInfo.Defs[decl.Name])
	return def
}

// isOwnField reports whether field is a private field of a receiver that nobody can copy.
func (m *machine) isOwnField(field *ast.Field) bool {
	fields, ok := m.receiver.Underlying().(*types.Struct)
	private := len(field.Names) == 1 && !field.Names[0].IsExported() && !m.SelectedElsewhere(field.Names[0].Name)
	if !ok || !private || m.receiver.Obj().Exported() {
		return false
	}
	for c := range m.Root().Preorder() {
		x, isExpr := c.Node().(ast.Expr)
		if isExpr && m.copiesUnseen(x) {
			return false
		}
		if !m.TypesInfo.Types[x].IsValue() || !m.holdsReceiver(m.TypeOf(x)) {
			continue
		}
		literal, isLiteral := x.(*ast.CompositeLit)
		unkeyed := isLiteral && len(literal.Elts) > 0 && !rule.Has[*ast.KeyValueExpr](literal.Elts[0])
		copied := !isLiteral && !rule.Under(c, edge.SelectorExpr_X, edge.UnaryExpr_X) // its states would still be bound to the original
		if unkeyed || copied {
			return false
		}
	}
	return slices.Contains(slices.Collect(fields.Fields()), m.Var(field.Names[0]))
}

func (m *machine) holdsReceiver(t types.Type) bool {
	return effects.Contains(t, m.receiver) && !effects.IsGeneric(t)
}

// copiesUnseen reports whether x lets append, copy or generic code copy a receiver.
func (m *machine) copiesUnseen(x ast.Expr) bool {
	if id, ok := x.(*ast.Ident); ok && slices.ContainsFunc(slices.Collect(m.TypesInfo.Instances[id].TypeArgs.Types()), m.holdsReceiver) {
		return true
	}
	array, ok := x.(*ast.ArrayType)
	return ok && m.holdsReceiver(m.TypeOf(array.Elt))
}

// checkOwner requires that x is the one owner in its function, and is the same receiver throughout.
func (m *machine) checkOwner(at rule.Cursor, x ast.Expr) {
	if x == nil {
		return // a receiver without a name
	}
	decl, v := rule.Declaration(at), m.Var(x)
	if v == nil || v.Kind() == types.PackageVar || !rule.OneOf(m.owners[decl], nil, v) {
		m.leaks(at, "the receiver is not one local variable")
		return
	}
	m.owners[decl] = v
	def, _ := m.Def(v)
	steady := types.Identical(v.Type(), m.receiver) || types.Identical(v.Type(), types.NewPointer(m.receiver)) && m.Fixed(v)
	fn, isFunc := decl.Node().(*ast.FuncDecl)
	once := rule.Function(def) == decl && !rule.Inside(def, (*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) // a pass or a call of a closure has a variable of its own
	if !isFunc || !once || !steady {
		m.leaks(at, v.Name()+" is not known to stay the same")
		return
	}
	returnsState := slices.ContainsFunc(slices.Collect(m.resultsOf(def).Variables()), func(r *types.Var) bool { return m.isState(r.Type()) })
	if returnsState && (fn.Recv == nil || v.Kind() != types.RecvVar) {
		m.leaks(at, v.Name()+" is not the receiver")
	}
}

// visit checks an expression that is, or becomes, a state, and passes the owner where one is called.
func (m *machine) visit(at rule.Cursor, x ast.Expr) {
	tv := m.TypesInfo.Types[x]
	if tuple, ok := tv.Type.(*types.Tuple); ok {
		m.visitResults(at, tuple)
		return
	}
	if field := m.Var(x); field != nil && rule.Under(at, edge.KeyValueExpr_Key) && m.isState(field.Type()) {
		m.leaks(at, "it is set in a literal")
	}
	if !tv.IsValue() || tv.IsNil() || !m.isState(m.wanted(at)) {
		return
	}
	selector, isSelector := x.(*ast.SelectorExpr)
	_, isCall := x.(*ast.CallExpr)
	switch v := m.Var(x); {
	case isSelector && m.Var(selector.Sel) != nil && types.Identical(tv.Type, m.typ):
		m.checkOwner(at, selector.X)
	case isSelector && at.ParentEdgeKind() == edge.CallExpr_Fun && m.Var(selector.Sel) == nil:
		return // a plain call of a method
	case v != nil && rule.OneOf(v.Kind(), types.LocalVar, types.ResultVar) && m.isState(v.Type()):
	case isCall && types.Identical(tv.Type, m.typ):
	default:
		m.leaks(at, types.ExprString(x)+" is not plainly a method of the receiver")
	}
	m.checkDestination(at)
}

func (m *machine) visitResults(at rule.Cursor, results *types.Tuple) {
	for i := range results.Len() {
		if !m.isState(results.At(i).Type()) {
			continue
		}
		switch parent := at.Parent().Node().(type) {
		case *ast.AssignStmt:
			if !rule.IsBlank(parent.Lhs[i]) && !m.isState(m.TypeOf(parent.Lhs[i])) {
				m.leaks(at, "it is converted")
			}
		case *ast.ReturnStmt:
			if !m.isState(m.resultsOf(at).At(i).Type()) {
				m.leaks(at, "it is converted")
			}
		case *ast.ExprStmt:
		default:
			m.leaks(at, "it is passed on")
		}
	}
}

// checkDestination requires that a state is only called, tested for nil, assigned or returned.
func (m *machine) checkDestination(at rule.Cursor) {
	parent, i := at.Parent().Node(), at.ParentEdgeIndex()
	switch at.ParentEdgeKind() {
	case edge.CallExpr_Fun:
		m.passOwner(at, parent.(*ast.CallExpr))
		return
	case edge.AssignStmt_Lhs, edge.ExprStmt_X, edge.BinaryExpr_X, edge.BinaryExpr_Y:
		return
	case edge.AssignStmt_Rhs:
		if left := parent.(*ast.AssignStmt).Lhs[i]; rule.IsBlank(left) || m.isState(m.TypeOf(left)) {
			return
		}
	case edge.ValueSpec_Values:
		if spec := parent.(*ast.ValueSpec); spec.Type == nil || types.Identical(m.TypeOf(spec.Type), m.typ) {
			return
		}
	case edge.ReturnStmt_Results:
		if types.Identical(m.resultsOf(at).At(i).Type(), m.typ) {
			return
		}
	}
	m.leaks(at, "it is passed on")
}

func (m *machine) passOwner(at rule.Cursor, call *ast.CallExpr) {
	owner := m.ownerIn(rule.Declaration(at))
	spreads := len(call.Args) == 1 && effects.Is[*types.Tuple](m.TypeOf(call.Args[0])) // f(g()) has no room for another argument
	if owner == nil || !m.Visible(owner, call.Pos()) || spreads {
		m.leaks(at, "its receiver cannot be named where it is called")
		return
	}
	text := owner.Name()
	if types.Identical(owner.Type(), m.receiver) {
		text = "&" + text
	}
	if len(call.Args) > 0 {
		text += ", "
	}
	m.e.ReplaceRange(call.Lparen+1, call.Lparen+1, text)
}

// ownerIn returns the variable that a declaration gets its states from. That there is only one is checked elsewhere.
func (m *machine) ownerIn(decl rule.Cursor) *types.Var {
	for at, selector := range rule.Nodes[*ast.SelectorExpr](decl) {
		if s := m.TypesInfo.Selections[selector]; s != nil && (m.isState(m.wanted(at)) || m.returnsState(s.Type())) {
			return m.Var(selector.X)
		}
	}
	return nil
}

func (m *machine) returnsState(t types.Type) bool {
	sig, ok := t.(*types.Signature)
	return ok && slices.ContainsFunc(slices.Collect(sig.Results().Variables()), func(v *types.Var) bool { return m.isState(v.Type()) })
}

func (m *machine) addParameter() {
	params := m.spec.Type.(*ast.FuncType).Params
	text := "*" + m.receiver.Obj().Name()
	if len(params.List) > 0 {
		if len(params.List[0].Names) > 0 {
			text = "_ " + text
		}
		text += ", "
	}
	m.e.ReplaceRange(params.Opening+1, params.Opening+1, text)
}
