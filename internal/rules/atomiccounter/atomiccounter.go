package atomiccounter

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the atomic-counter rule.
var Rule = rule.New("atomic-counter", report.Contention, run)

// A counter is a mutex and the integer that it guards.
type counter struct {
	*rule.Pass
	e              *rule.Edit
	mutex, integer *types.Var
	sections       []section
	atomic         types.BasicKind // the type that the atomic holds
}

// A section is the code from a Lock to its Unlock.
type section struct {
	owner        ast.Expr // the struct of the mutex; nil for a variable
	lock, unlock rule.Cursor
	body         []ast.Stmt
}

func run(p *rule.Pass) {
	locks := map[*types.Var][]rule.Cursor{}
	var mutexes []*types.Var
	for at := range p.Calls("(*sync.Mutex).Lock", "(*sync.RWMutex).Lock", "(*sync.RWMutex).RLock") {
		if mutex, _ := mutexOf(p, at.Node().(*ast.CallExpr)); mutex != nil && mutex.Pkg() == p.Types {
			if locks[mutex] == nil {
				mutexes = append(mutexes, mutex)
			}
			locks[mutex] = append(locks[mutex], at)
		}
	}
	for _, mutex := range mutexes {
		c := counter{Pass: p, e: p.Edit(locks[mutex][0]), mutex: mutex}
		if c.findSections(locks[mutex]) && c.findInteger() {
			c.rewrite()
		}
	}
}

// mutexOf returns the field or package-level variable whose method is called, and the field's struct.
func mutexOf(p *rule.Pass, call *ast.CallExpr) (mutex *types.Var, owner ast.Expr) {
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || p.TypesInfo.Selections[method] == nil {
		return nil, nil
	}
	switch path := p.TypesInfo.Selections[method].Index(); len(path) {
	case 1:
		mutex = p.Var(method.X)
		if field, ok := method.X.(*ast.SelectorExpr); ok && p.TypesInfo.Selections[field] != nil {
			mutex, owner = p.Var(field.Sel), field.X
		}
	case 2:
		mutex, owner = structOf(p.TypeOf(method.X)).Field(path[0]), method.X
	}
	if mutex == nil || !rule.OneOf(mutex.Kind(), types.FieldVar, types.PackageVar) || !isMutex(mutex.Type()) {
		return nil, nil
	}
	return mutex.Origin(), owner
}

// isMutex leaves out a pointer to one, which others may share.
func isMutex(t types.Type) bool {
	return effects.IsNamed(t, "sync.Mutex") || effects.IsNamed(t, "sync.RWMutex")
}

func structOf(t types.Type) *types.Struct {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	s, _ := t.Underlying().(*types.Struct)
	return s
}

// findSections pairs each Lock with its Unlock, and fails if one is not plainly in the same block.
func (c *counter) findSections(locks []rule.Cursor) bool {
	for _, lock := range locks {
		s := section{lock: lock.Parent()}
		_, s.owner = mutexOf(c.Pass, lock.Node().(*ast.CallExpr))
		named := s.owner == nil || c.RootVar(s.owner) != nil // shards[i] may be another struct by the time of the Unlock
		if !rule.Under(lock, edge.ExprStmt_X) || !rule.InList(s.lock) || !named {
			return false
		}
		deferred := false
		for next, ok := s.lock.NextSibling(); ok && (deferred || !s.unlock.Valid()); next, ok = next.NextSibling() {
			first := len(s.body) == 0 && !deferred
			if stmt, isDefer := next.Node().(*ast.DeferStmt); isDefer && first && c.unlocks(stmt.Call, s) {
				s.unlock, deferred = next, true
			} else if stmt, ok := next.Node().(*ast.ExprStmt); ok && !deferred && c.unlocks(stmt.X, s) {
				s.unlock = next
			} else {
				s.body = append(s.body, next.Node().(ast.Stmt))
			}
		}
		short := 1 <= len(s.body) && len(s.body) <= 3                             // one operation, a read of it, and a return
		heldBeyond := deferred && s.lock.Parent().Parent() != rule.Function(lock) // past its block, to the function's end
		if !s.unlock.Valid() || !short || heldBeyond {
			return false
		}
		c.sections = append(c.sections, s)
	}
	return true
}

func (c *counter) unlocks(x ast.Expr, s section) bool {
	if !slices.Contains([]string{"(*sync.Mutex).Unlock", "(*sync.RWMutex).Unlock", "(*sync.RWMutex).RUnlock"}, c.Callee(x)) {
		return false
	}
	mutex, owner := mutexOf(c.Pass, ast.Unparen(x).(*ast.CallExpr))
	return mutex == c.mutex && (owner == nil || c.Same(owner, s.owner))
}

// findInteger looks for the integer that a section changes, beside the mutex.
func (c *counter) findInteger() bool {
	for _, s := range c.sections {
		for _, stmt := range s.body {
			v := c.besideMutex(target(stmt), s)
			if v == nil {
				continue
			}
			basic, ok := v.Type().Underlying().(*types.Basic)
			if !ok {
				return false
			}
			c.integer = v
			c.atomic, ok = atomics[basic.Kind()]
			return ok
		}
	}
	return false
}

// atomics gives the width that holds each kind. On any platform, an int wraps as its low bits do.
var atomics = map[types.BasicKind]types.BasicKind{
	types.Int: types.Int64, types.Int64: types.Int64, types.Int32: types.Int32,
	types.Uint: types.Uint64, types.Uint64: types.Uint64, types.Uint32: types.Uint32,
}

// target returns what a statement assigns to, if that is one thing.
func target(stmt ast.Stmt) ast.Expr {
	switch stmt := stmt.(type) {
	case *ast.IncDecStmt:
		return stmt.X
	case *ast.AssignStmt:
		if len(stmt.Lhs) == 1 {
			return stmt.Lhs[0]
		}
	}
	return nil
}

// besideMutex returns the variable that x is, if it lives where the section's mutex does.
func (c *counter) besideMutex(x ast.Node, s section) *types.Var {
	switch x := x.(type) {
	case *ast.Ident:
		if v := c.Var(x); s.owner == nil && v != nil && v.Parent() == c.Types.Scope() {
			return v
		}
	case *ast.SelectorExpr:
		if v := c.Var(x.Sel); v != nil && c.Same(x.X, s.owner) && c.declaration(v).Parent() == c.declaration(c.mutex).Parent() {
			return v.Origin()
		}
	}
	return nil
}

// declaration returns the field or the specification that declares v, or the root if there is none.
func (c *counter) declaration(v *types.Var) rule.Cursor {
	def, ok := c.Def(v)
	if !ok {
		first, _ := c.Root().FirstChild()
		return first
	}
	for at := range def.Enclosing((*ast.Field)(nil), (*ast.ValueSpec)(nil)) {
		return at
	}
	return def
}

func (c *counter) rewrite() {
	c.e.Needs("go1.19", "an atomic type")
	for _, s := range c.sections {
		text, ok := c.translate(s)
		if !ok {
			return // the lock does more than guard an integer
		}
		c.e.Cost(s.lock.Node(), s.unlock.Node())
		c.e.ReplaceRange(s.lock.Node().Pos(), max(s.unlock.Node().End(), s.body[len(s.body)-1].End()), text)
	}
	c.checkPrivate(c.mutex)
	c.checkPrivate(c.integer)
	if c.mutex.Embedded() {
		c.checkEmbedding()
	}
	c.checkLiterals()
	c.checkCalls()
	c.redeclare()
	c.e.Done("make %s atomic, and drop the mutex", c.integer.Name())
}

// checkPrivate requires that v is used only in the sections.
func (c *counter) checkPrivate(v *types.Var) {
	elsewhere := c.UsedElsewhere(v.Name())
	if v.IsField() {
		elsewhere = c.SelectedElsewhere(v.Name()) && !v.Embedded()
	}
	// Code that cannot be seen would still take the lock, or read a plain integer.
	c.e.BlockIf(v.Exported() && !v.Embedded() || elsewhere,
		v.Name()+" is exported, or its name appears in a file outside this build")
	for _, use := range c.Uses(v) {
		c.e.BlockIf(!c.inSection(use), v.Name()+" is also used in "+rule.FunctionName(use)+", outside the lock")
	}
}

func (c *counter) inSection(at rule.Cursor) bool {
	return slices.ContainsFunc(c.sections, func(s section) bool {
		return s.lock.Node().Pos() <= at.Node().Pos() && at.Node().End() <= max(s.unlock.Node().End(), s.body[len(s.body)-1].End())
	})
}

func (c *counter) holder() types.Type {
	return c.TypeOf(c.declaration(c.mutex).Parent().Parent().Node().(ast.Expr))
}

func (c *counter) isHolder(t types.Type) bool {
	if t == nil {
		return false
	}
	s := structOf(t)
	return s != nil && slices.ContainsFunc(slices.Collect(s.Fields()), func(f *types.Var) bool { return f.Origin() == c.mutex })
}

// checkEmbedding requires that nobody else can use the methods that the struct has from the mutex.
func (c *counter) checkEmbedding() {
	for _, method := range []string{"Lock", "Unlock", "RLock", "RUnlock", "TryLock", "TryRLock", "RLocker"} {
		c.e.BlockIf(c.SelectedElsewhere(method) && c.UsedElsewhere(rule.NameOf(c.sections[0].owner)),
			"a file outside this build is not known to leave the embedded mutex alone")
	}
	for at := range c.Root().Preorder() {
		x, ok := at.Node().(ast.Expr)
		if !ok || !c.isHolder(c.TypeOf(x)) || c.inSection(at) {
			continue
		}
		if id, ok := x.(*ast.Ident); ok && id.IsExported() || !c.staysPrivate(at) {
			c.e.Block("the methods that the struct has from its mutex are not known to be unused")
		}
	}
}

// staysPrivate reports whether the struct or its type at the cursor is only declared, or selected from.
func (c *counter) staysPrivate(at rule.Cursor) bool {
	switch parent := at.Parent().Node().(type) {
	case *ast.SelectorExpr:
		s := c.TypesInfo.Selections[parent]
		return at.ParentEdgeKind() == edge.SelectorExpr_Sel || s != nil && s.Obj().Pkg() == c.Types
	case *ast.Field:
		return len(parent.Names) > 0 && !parent.Names[0].IsExported() && at.Parent().Parent().ParentEdgeKind() != edge.FuncType_Results
	case *ast.ValueSpec:
		return parent.Type == nil || c.isHolder(c.TypeOf(parent.Type))
	case *ast.AssignStmt:
		return parent.Tok == token.DEFINE && len(parent.Lhs) == 1
	case *ast.TypeSpec, *ast.StarExpr, *ast.UnaryExpr:
		return true
	}
	return at.ParentEdgeKind() == edge.CompositeLit_Type
}

// checkLiterals refuses what depends on the struct's exact fields: unkeyed literals and conversions.
func (c *counter) checkLiterals() {
	if !c.mutex.IsField() {
		return
	}
	for at := range c.Root().Preorder((*ast.CompositeLit)(nil), (*ast.StructType)(nil)) {
		t := c.TypeOf(at.Node().(ast.Expr))
		if literal, ok := at.Node().(*ast.CompositeLit); ok {
			c.e.BlockIf(len(literal.Elts) > 0 && c.isHolder(t) && !rule.Has[*ast.KeyValueExpr](literal.Elts[0]),
				"the struct is made without field names")
		} else if unnamed := !rule.Under(at, edge.TypeSpec_Type); unnamed && !c.isHolder(t) && types.Identical(t, c.holder()) {
			c.e.Block("the struct's type is spelled out more than once")
		}
	}
}

// checkCalls refuses conversions between the struct and a twin of it, and printing that shows its fields.
func (c *counter) checkCalls() {
	for _, call := range rule.Nodes[*ast.CallExpr](c.Root()) {
		if operand, ok := c.Conversion(call); ok {
			from, to := c.TypeOf(operand), c.TypeOf(call)
			c.e.BlockIf(structOf(from) != nil && structOf(to) != nil && c.isHolder(from) != c.isHolder(to),
				"the struct is converted to or from another with the same fields")
		}
		name := c.Callee(call)
		printed := call.Args
		if strings.HasPrefix(name, "fmt.Fprint") {
			printed = printed[1:]
		}
		c.e.BlockIf((strings.HasPrefix(name, "fmt.") || strings.HasPrefix(name, "log.")) && slices.ContainsFunc(printed, c.showsFields),
			"the struct is printed with its fields")
	}
}

func (c *counter) showsFields(x ast.Expr) bool {
	t := c.TypeOf(x)
	methods := types.NewMethodSet(t)
	return c.isHolder(t) && methods.Lookup(nil, "String") == nil && methods.Lookup(nil, "Error") == nil
}

func (c *counter) redeclare() {
	mutex, integer := c.declaration(c.mutex), c.declaration(c.integer)
	mutexNames, _, mutexComments := parts(mutex)
	names, typ, comments := parts(integer)
	// An atomic can only start at zero, and "a, b int" would make both atomic.
	if mutexNames > 1 || names != 1 || typ == nil {
		c.e.Block("the mutex or the integer is declared with a value, or with others")
		return
	}
	name := map[types.BasicKind]string{types.Int32: "Int32", types.Int64: "Int64", types.Uint32: "Uint32", types.Uint64: "Uint64"}[c.atomic]
	c.e.Replace(typ, c.e.Import("sync/atomic")+"."+name)

	if decl, ok := mutex.Parent().Node().(*ast.GenDecl); ok && len(decl.Specs) == 1 {
		mutex, mutexComments = mutex.Parent(), append(mutexComments, decl.Doc)
	}
	c.e.DeleteWith(mutex.Node(), mutexComments...)
	aboutLock := regexp.MustCompile(`(?i)^(guarded|protected) by \S+\s*$`)
	for _, comment := range comments {
		if comment != nil && aboutLock.MatchString(comment.Text()) {
			c.e.DeleteWith(comment, comment)
		}
	}
}

// parts returns the number of names that a field or a variable's specification declares, its
// type unless it has a value, and its comments.
func parts(at rule.Cursor) (names int, typ ast.Expr, comments []*ast.CommentGroup) {
	switch decl := at.Node().(type) {
	case *ast.Field:
		return len(decl.Names), decl.Type, []*ast.CommentGroup{decl.Doc, decl.Comment}
	case *ast.ValueSpec:
		if decl.Values == nil {
			typ = decl.Type
		}
		return len(decl.Names), typ, []*ast.CommentGroup{decl.Doc, decl.Comment}
	}
	return 0, nil, nil
}
