package hoistregexp

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp/syntax"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the hoist-regexp rule.
var Rule = rule.New("hoist-regexp", report.RepeatedSetup, run)

func run(p *rule.Pass) {
	for at, call := range p.Calls("regexp.Match", "regexp.MatchString", "regexp.MatchReader",
		"regexp.Compile", "regexp.CompilePOSIX", "regexp.MustCompile", "regexp.MustCompilePOSIX") {
		s := site{Pass: p, e: p.Edit(at), at: at, call: call, function: strings.TrimPrefix(p.Callee(call), "regexp.")}
		if unused := rule.Under(at.UnparenEnclosing(), edge.ExprStmt_X); unused || rule.IsDelayed(at) || p.RunsOnce(at) {
			continue
		}
		switch {
		case strings.HasPrefix(s.function, "Match"):
			s.match()
		case strings.HasPrefix(s.function, "Must"):
			s.mustCompile()
		default:
			s.compile()
		}
		s.e.Done("compile the regular expression once")
	}
}

type site struct {
	*rule.Pass
	e        *rule.Edit
	at       rule.Cursor
	call     *ast.CallExpr
	function string
}

// hoist declares the compiled pattern, and returns the expression for it.
func (s site) hoist(words ...string) string {
	if element := s.hoistList(); element != "" {
		return element
	}
	value := s.compiled(s.call.Args[0])
	if value == "" {
		return ""
	}
	return s.e.Hoist(rule.Hoisted{
		Names:  rule.Wishes(s.at, "Pattern", words...),
		Type:   "*" + s.e.Import("regexp") + ".Regexp",
		Value:  value,
		Costly: true,
	})
}

// compiled returns source that compiles the pattern x at package level.
func (s site) compiled(x ast.Expr) string {
	source, pattern, ok := s.e.Constant(x)
	if !ok {
		s.e.Block("the pattern is not known to be constant")
		return ""
	}
	flags, compile := syntax.Perl, ".MustCompile("
	if strings.HasSuffix(s.function, "POSIX") {
		flags, compile = syntax.POSIX, ".MustCompilePOSIX("
	}
	// MustCompile would panic where Match and Compile return an error.
	if _, err := syntax.Parse(pattern, flags); err != nil {
		s.e.Block("the pattern does not compile: " + err.Error())
	}
	s.e.BlockIf(strings.Contains(pattern, "(?<") && !s.GoAtLeast(s.at, "go1.22"),
		"the pattern has (?<, and so is not known to compile before Go 1.22")
	return s.e.Import("regexp") + compile + source + ")"
}

func (s site) match() {
	subject := s.call.Args[1]
	s.dropError(s.hoist(rule.NameOf(subject)) + "." + s.function + "(" + s.e.Text(subject) + ")")
}

func (s site) mustCompile() {
	v, def := s.Defines(s.at)
	s.e.Rename(v, def, s.call, s.hoistValue(v))
}

func (s site) compile() {
	assign, ok := s.at.Parent().Node().(*ast.AssignStmt)
	if !ok || assign.Tok != token.DEFINE || s.TypesInfo.Defs[assign.Lhs[0].(*ast.Ident)] == nil {
		s.e.Block("the compiled expression gets no new variable, and so is not known to stay unchanged")
		return
	}
	v := s.Var(assign.Lhs[0])
	hoisted := s.hoistValue(v)
	if check, dead := s.deadError(assign); dead && !rule.IsBlank(assign.Lhs[0]) {
		s.e.Rename(v, s.at.Parent(), s.call, hoisted)
		if !rule.InList(s.at.Parent()) || strings.HasSuffix(hoisted, "()") {
			s.e.ReplaceRange(assign.Lhs[0].End(), assign.Lhs[1].End(), "")
		}
		if check != nil {
			s.e.Delete(check)
		}
		return
	}
	s.dropError(hoisted)
}

// hoistValue is hoist for a compiled expression that the code holds, in v if that is not nil.
func (s site) hoistValue(v *types.Var) string {
	selectors, _ := s.Receivers(s.at, v)
	words := []string{rule.Subject(selectors)}
	if v != nil {
		words = []string{rule.PatternSubject(v.Name()), words[0]}
	}
	hoisted := s.hoist(words...)
	pattern := s.Var(s.call.Args[0])
	if listed := pattern != nil && hoisted == pattern.Name(); listed && v != nil && !s.standsFor(pattern, v) {
		s.e.Block("the compiled expression is used where the loop's variable is hidden, or in a closure")
	}
	if changed := s.SharedFate(s.at, v).Changed; changed != "" {
		s.e.Block("the compiled expression " + changed)
	}
	return hoisted
}

// dropError replaces the call, which also gave an error, by a value that cannot fail.
func (s site) dropError(value string) {
	assign, ok := s.at.Parent().Node().(*ast.AssignStmt)
	if !ok {
		switch s.at.ParentEdgeKind() {
		case edge.ReturnStmt_Results:
			s.e.Replace(s.call, value+", nil")
		case edge.CallExpr_Args, edge.ValueSpec_Values:
			s.e.Replace(s.call, value+", error(nil)")
		default:
			s.e.Block("the call is in parentheses")
		}
		return
	}
	check, dead := s.deadError(assign)
	dead = dead || !rule.IsBlank(assign.Lhs[0]) && s.dropTests(assign)
	switch {
	case dead && !rule.IsBlank(assign.Lhs[0]):
		op := assign.Tok.String()
		if id, ok := assign.Lhs[0].(*ast.Ident); ok && s.TypesInfo.Defs[id] == nil {
			op = "="
		}
		s.e.ReplaceRange(assign.Lhs[0].End(), s.call.End(), " "+op+" "+value)
		if check != nil {
			s.e.Delete(check)
		}
	case assign.Tok == token.ASSIGN && !rule.IsBlank(assign.Lhs[1]):
		s.e.Replace(s.call, value+", nil")
	default:
		s.e.Replace(s.call, value+", error(nil)")
	}
}

// dropTests removes the uses of a new error, if each is the first half of "err != nil || x" or "err == nil && x".
func (s site) dropTests(assign *ast.AssignStmt) bool {
	id, _ := assign.Lhs[1].(*ast.Ident)
	if s.TypesInfo.Defs[id] == nil {
		return false
	}
	var conditions []*ast.BinaryExpr
	for _, use := range s.Uses(s.TypesInfo.Defs[id]) {
		condition, ok := use.Parent().Parent().Node().(*ast.BinaryExpr)
		if !ok || condition.X != use.Parent().Node() {
			return false
		}
		if test := types.ExprString(condition.X) + " " + condition.Op.String(); !rule.OneOf(test, id.Name+" != nil ||", id.Name+" == nil &&") {
			return false
		}
		conditions = append(conditions, condition)
	}
	for _, condition := range conditions {
		s.e.ReplaceRange(condition.Pos(), condition.Y.Pos(), "")
	}
	return true
}

// deadError reports whether the error that the assignment receives can go: it is discarded, or
// it is new and used only by the "if err != nil" that follows, which is returned.
func (s site) deadError(assign *ast.AssignStmt) (check *ast.IfStmt, dead bool) {
	if rule.IsBlank(assign.Lhs[1]) {
		return nil, true
	}
	id, _ := assign.Lhs[1].(*ast.Ident)
	err := s.TypesInfo.Defs[id]
	next, ok := s.at.Parent().NextSibling()
	if err == nil || !ok || !rule.InList(next) {
		return nil, false
	}
	check, ok = next.Node().(*ast.IfStmt)
	plain := ok && check.Init == nil && check.Else == nil
	if !plain || types.ExprString(check.Cond) != id.Name+" != nil" || s.HasComments(next) {
		return nil, false
	}
	// The check must hold the only uses of the error, and no use of another variable or a label,
	// which might be the last.
	for _, used := range rule.Nodes[*ast.Ident](next) {
		switch obj := s.TypesInfo.Uses[used].(type) {
		case *types.Label:
			return nil, false
		case *types.Var:
			if obj != err && obj.Kind() == types.LocalVar {
				return nil, false
			}
		case *types.PkgName:
			if !slices.Contains([]string{"fmt", "errors", "log", "os"}, obj.Imported().Path()) {
				return nil, false // dropping an import might drop its side effects
			}
		}
	}
	if !rule.All(s.Uses(err), next.Contains) {
		return nil, false
	}
	return check, true
}

// hoistList compiles the whole list, if the pattern is the variable of a loop over constants. It returns
// the name of that variable, which then holds the compiled expression, or "" for any other pattern.
func (s site) hoistList() string {
	pattern := s.Var(s.call.Args[0])
	if pattern == nil || !s.Fixed(pattern) || s.compiledTwice(pattern) {
		return ""
	}
	def, ok := s.Def(pattern)
	if !ok || def.ParentEdgeKind() != edge.RangeStmt_Value {
		return ""
	}
	loop := def.Parent().Node().(*ast.RangeStmt)
	list, declaration := s.constantList(loop.X)
	if list == nil {
		return ""
	}
	for _, use := range s.Uses(pattern) {
		if use.Node() != s.call.Args[0] {
			s.e.Replace(use.Node(), pattern.Name()+".String()")
		}
	}
	typ := "[]*" + s.e.Import("regexp") + ".Regexp"
	values := make([]string, len(list.Elts))
	for i, x := range list.Elts {
		values[i] = s.compiled(x) + ",\n"
	}
	value := typ + "{\n" + strings.Join(values, "") + "}"
	if v := s.Var(loop.X); v != nil && v.Kind() == types.PackageVar { // which stays the one place that lists them
		value = s.e.Helper("compileAll", compileAllSource, "regexp") + "(" + v.Name() + ")"
	}
	s.e.Replace(loop.X, s.e.Hoist(rule.Hoisted{
		Names:  []string{rule.Camel(rule.FunctionName(s.at), "Patterns")},
		Type:   typ,
		Value:  value,
		Costly: true,
	}))
	if declaration.Valid() {
		s.e.Delete(declaration.Node())
	}
	return pattern.Name()
}

const compileAllSource = `
// compileAll is regexp.MustCompile for a list.
func compileAll(patterns []string) []*regexp.Regexp {
	compiled := make([]*regexp.Regexp, len(patterns))
	for i, pattern := range patterns {
		compiled[i] = regexp.MustCompile(pattern)
	}
	return compiled
}`

// compiledTwice reports whether another call of package regexp takes the pattern too, or it is not
// a plain string, as the String of the compiled one is.
func (s site) compiledTwice(pattern *types.Var) bool {
	return !rule.IsString(pattern.Type()) || slices.ContainsFunc(s.Uses(pattern), func(use rule.Cursor) bool {
		call, _ := use.Parent().Node().(ast.Expr)
		return use.Node() != s.call.Args[0] && (strings.HasPrefix(s.Callee(call), "regexp.") || s.at.Contains(use))
	})
}

// packageList returns the literal of a private list of constants that nothing changes, or nil.
func (s site) packageList(v *types.Var) *ast.CompositeLit {
	list, _ := s.e.Unchanging(v).(*ast.CompositeLit)
	isStrings := types.Identical(v.Type(), types.NewSlice(types.Typ[types.String]))
	if list == nil || !isStrings || strings.HasSuffix(s.function, "POSIX") {
		return nil
	}
	onlyRead := rule.All(s.Uses(v), func(use rule.Cursor) bool { return s.Fate(use).Changed == "" })
	if !onlyRead || !rule.All(list.Elts, s.IsConst) {
		return nil
	}
	return list
}

// constantList returns the literal that x is, or that the variable x is declared with for this one use.
func (s site) constantList(x ast.Expr) (list *ast.CompositeLit, declaration rule.Cursor) {
	if v := s.Var(x); v != nil && v.Kind() == types.PackageVar {
		return s.packageList(v), declaration
	} else if v != nil {
		x, declaration = s.SoleUse(v)
	}
	list, ok := x.(*ast.CompositeLit)
	if !ok || len(list.Elts) == 0 || !rule.All(list.Elts, s.IsConst) {
		return nil, declaration
	}
	// The elements that an array leaves out are empty patterns.
	if array, ok := s.TypeOf(list).Underlying().(*types.Array); ok && array.Len() != int64(len(list.Elts)) {
		return nil, declaration
	}
	if at, _ := s.Root().FindNode(list); s.HasComments(at) {
		s.e.Block("the list of patterns has comments, which would be lost")
	}
	return list, declaration
}

// standsFor reports whether the loop's variable can take the place of v wherever that is used.
func (s site) standsFor(pattern, v *types.Var) bool {
	def, _ := s.Def(pattern)
	return !slices.ContainsFunc(s.Uses(v), func(use rule.Cursor) bool {
		return rule.Function(use) != rule.Function(def) || !s.Visible(pattern, use.Node().Pos())
	})
}
