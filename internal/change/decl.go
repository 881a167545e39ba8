package change

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/scanner"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// Keys of declarations that stand for several things.
const (
	initKey    = "init"
	foreignKey = "C" // cgo preambles, and C and assembly files
)

// implicit lists the methods that the standard library calls on values that it is handed.
var implicit = []string{
	"String", "Error", "Format", "GoString", "Is", "Unwrap", "LogValue", "Len", "Less", "Swap", "Push", "Pop", "Read", "Write",
	"MarshalJSON", "UnmarshalJSON", "MarshalText", "UnmarshalText", "MarshalBinary", "UnmarshalBinary",
}

// A decl is a function, method, variable, constant, type or struct field.
// Its key is its name, after its type's and a dot for a method or a field.
type decl struct {
	object   types.Object
	text     string          // without comments or layout
	uses     map[string]bool // keys, and the qualified names of other packages' objects
	foreign  []string        // the methods of other packages' types that it calls, each after a dot
	writes   map[string]bool // the fields that it may alter
	sets     map[string]bool // those of them to which it may give anything but zero
	literals []constant.Value
	nilTests map[int]bool        // the parameters, from the receiver on, that it compares with nil
	locks    []*ast.SelectorExpr // where it takes a mutex
	getter   bool                // it only returns an expression with no calls
	bodies   []body
}

// A body is a function as the user wrote it, which with cgo is not what was type-checked.
type body struct {
	file *source.File
	fn   *ast.FuncDecl
}

// A Side is one version of a package.
type Side struct {
	*packages.Package
	variant *variant.Variant
	decls   map[string]*decl
	keys    map[types.Object]string
	methods map[string][]string // keys, by method name
}

func newSide(v *variant.Variant, pkg *packages.Package) (*Side, error) {
	s := &Side{Package: pkg, variant: v, decls: map[string]*decl{}, keys: map[types.Object]string{}, methods: map[string][]string{}}
	s.declareObjects()
	for _, syntax := range pkg.Syntax {
		for _, d := range syntax.Decls {
			s.readUses(d)
		}
	}
	for used := range s.decl(initKey).uses {
		if d := s.decls[used]; d != nil && isVariable(d.object) {
			d.uses[initKey] = true
		}
	}
	for _, path := range pkg.GoFiles {
		if err := s.readText(path); err != nil {
			return nil, err
		}
	}
	for _, path := range pkg.OtherFiles {
		text, err := v.ReadFile(path)
		if err != nil {
			return nil, err
		}
		s.decl(foreignKey).text += string(text)
	}
	return s, nil
}

func isVariable(object types.Object) bool {
	v, ok := object.(*types.Var)
	return ok && !v.IsField()
}

func (s *Side) decl(key string) *decl {
	if s.decls[key] == nil {
		s.decls[key] = &decl{uses: map[string]bool{}, writes: map[string]bool{}, sets: map[string]bool{}, nilTests: map[int]bool{}}
	}
	return s.decls[key]
}

func (s *Side) declare(key string, object types.Object) *decl {
	s.keys[object] = key
	d := s.decl(key)
	d.object = object
	return d
}

func (s *Side) declareObjects() {
	scope := s.Types.Scope()
	for _, name := range scope.Names() {
		if strings.HasPrefix(name, "_C") || strings.HasPrefix(name, "_cgo") {
			s.keys[scope.Lookup(name)] = foreignKey
			continue
		}
		d := s.declare(name, scope.Lookup(name))
		switch object := d.object.(type) {
		case *types.Const:
			d.text = object.Type().String() + " = " + object.Val().ExactString()
			d.literals = append(d.literals, object.Val())
		case *types.TypeName:
			d.text = object.Type().Underlying().String()
			if named, ok := object.Type().(*types.Named); ok {
				s.declareMembers(d, named)
			}
		}
	}
}

func (s *Side) declareMembers(d *decl, t *types.Named) {
	for method := range t.Methods() {
		key := source.FuncIDOf(method).Selector()
		s.declare(key, method)
		s.methods[method.Name()] = append(s.methods[method.Name()], key)
		if slices.Contains(implicit, method.Name()) {
			d.uses[key] = true
		}
	}
	if fields, ok := t.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if s.keys[field] == "" && field.Pkg() == s.Types {
				s.declare(t.Obj().Name()+"."+field.Name(), field).text = field.Type().String()
			}
		}
	}
}

// key returns the key of an object of this package, or "".
func (s *Side) key(object types.Object) string {
	switch o := object.(type) {
	case *types.Func:
		object = o.Origin()
	case *types.Var:
		object = o.Origin()
	}
	return s.keys[object]
}

func (s *Side) readUses(node ast.Decl) {
	read := func(name *ast.Ident, node ast.Node) *decl {
		key := s.key(s.TypesInfo.Defs[name])
		if _, isFunc := node.(*ast.FuncDecl); key == "" && isFunc && name.Name == initKey {
			key = initKey
		}
		if key == "" || key == foreignKey {
			return nil
		}
		d := s.decl(key)
		ast.Inspect(node, func(n ast.Node) bool { s.note(d, n); return true })
		return d
	}
	switch node := node.(type) {
	case *ast.FuncDecl:
		if d := read(node.Name, node); d != nil && node.Body == nil {
			d.uses[foreignKey] = true
		} else if d != nil {
			d.getter = s.isGetter(node)
		}
	case *ast.GenDecl:
		for _, spec := range node.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				read(spec.Name, spec)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					read(name, spec)
				}
			}
		}
	}
}

func (s *Side) note(d *decl, n ast.Node) {
	switch n := n.(type) {
	case *ast.Ident:
		s.noteUse(d, s.TypesInfo.Uses[n])
	case *ast.BasicLit:
		d.literals = append(d.literals, constant.MakeFromLiteral(n.Value, n.Kind, 0))
	case *ast.AssignStmt:
		for i, target := range n.Lhs {
			if field, ok := target.(*ast.SelectorExpr); ok && len(n.Lhs) == len(n.Rhs) && n.Tok == token.ASSIGN && s.isZero(n.Rhs[i]) {
				s.noteReset(d, field)
			} else {
				s.noteWrite(d, target)
			}
		}
	case *ast.UnaryExpr:
		if _, ok := n.X.(*ast.SelectorExpr); ok && n.Op == token.AND {
			s.noteWrite(d, n.X)
		}
	case *ast.SelectorExpr:
		// A method with a pointer receiver may alter the field that it is called on.
		if selection := s.TypesInfo.Selections[n]; selection != nil && selection.Kind() == types.MethodVal {
			if selection.Obj().Pkg() != nil && selection.Obj().Pkg().Path() == "sync" && (n.Sel.Name == "Lock" || n.Sel.Name == "RLock") {
				d.locks = append(d.locks, n)
			}
			_, takesPointer := selection.Obj().(*types.Func).Signature().Recv().Type().(*types.Pointer)
			if _, isPointer := selection.Recv().(*types.Pointer); takesPointer && !isPointer {
				s.noteWrite(d, n.X)
			}
		}
	case *ast.CallExpr:
		if name, ok := n.Fun.(*ast.Ident); ok && len(n.Args) > 0 && slices.Contains([]string{"copy", "clear", "delete"}, name.Name) {
			s.noteWrite(d, n.Args[0])
		}
	case *ast.IncDecStmt:
		s.noteWrite(d, n.X)
	case *ast.BinaryExpr:
		if value := s.TypesInfo.Types[n].Value; value != nil {
			d.literals = append(d.literals, value)
		}
		if name, ok := n.X.(*ast.Ident); ok && s.TypesInfo.Types[n.Y].IsNil() {
			if fn, ok := d.object.(*types.Func); ok {
				d.nilTests[slices.IndexFunc(Parameters(fn.Signature()), func(p *types.Var) bool { return p == s.TypesInfo.Uses[name] })] = true
			}
		}
	}
}

func (s *Side) noteUse(d *decl, object types.Object) {
	if key := s.key(object); key != "" {
		d.uses[key] = true
		return
	}
	if object == nil || object.Pkg() == nil {
		return
	}
	if fn, ok := object.(*types.Func); ok && fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type()) {
		d.uses["."+fn.Name()] = true
		return
	}
	if fn, ok := object.(*types.Func); ok && fn.Signature().Recv() != nil {
		d.foreign = append(d.foreign, "."+fn.Name())
	}
	if object.Pkg() == s.Types || object.Parent() != object.Pkg().Scope() {
		return
	}
	name := object.Pkg().Path() + " " + object.Name()
	if c, ok := object.(*types.Const); ok {
		name += " = " + c.Val().ExactString()
		d.literals = append(d.literals, c.Val())
	}
	d.uses[name] = true
}

func (s *Side) noteWrite(d *decl, target ast.Expr) {
	switch target := ast.Unparen(target).(type) {
	case *ast.SelectorExpr:
		if key := s.key(s.TypesInfo.Uses[target.Sel]); key != "" {
			d.writes[key], d.sets[key] = true, true
		}
		s.noteWrite(d, target.X)
	case *ast.IndexExpr:
		s.noteWrite(d, target.X)
	case *ast.SliceExpr:
		s.noteWrite(d, target.X)
	}
}

func (s *Side) isZero(e ast.Expr) bool {
	value := s.TypesInfo.Types[e].Value
	return value != nil && value.Kind() == constant.Int && constant.Sign(value) == 0
}

func (s *Side) noteReset(d *decl, field *ast.SelectorExpr) {
	if key := s.key(s.TypesInfo.Uses[field.Sel]); key != "" {
		d.writes[key] = true
	}
	s.noteWrite(d, field.X)
}

func (s *Side) isGetter(fn *ast.FuncDecl) bool {
	if len(fn.Body.List) != 1 {
		return false
	}
	for n := range ast.Preorder(fn.Body) {
		if call, ok := n.(*ast.CallExpr); ok && !s.TypesInfo.Types[call.Fun].IsType() && types.ExprString(call.Fun) != "len" {
			return false
		}
	}
	return true
}

// Parameters returns a function's receiver, if it has one, and its parameters.
func Parameters(sig *types.Signature) []*types.Var {
	params := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		return slices.Insert(params, 0, sig.Recv())
	}
	return params
}

func (s *Side) readText(path string) error {
	content, err := s.variant.ReadFile(path)
	if err != nil {
		return err
	}
	f := source.ParseFile(path, content)
	for _, node := range f.Syntax.Decls {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if d := s.decls[source.FuncIDOfDecl(s.PkgPath, node).Selector()]; d != nil {
				d.text += directives(node.Doc) + Tokens(f.Source(node))
				d.bodies = append(d.bodies, body{f, node})
			}
		case *ast.GenDecl:
			if err := s.readSpecs(f, node); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Side) readSpecs(f *source.File, node *ast.GenDecl) error {
	for _, spec := range node.Specs {
		if spec, ok := spec.(*ast.ImportSpec); ok && spec.Path.Value == `"C"` {
			s.decl(foreignKey).text += node.Doc.Text() + spec.Doc.Text()
		}
		spec, ok := spec.(*ast.ValueSpec)
		if !ok || node.Tok != token.VAR {
			continue
		}
		text := directives(node.Doc) + directives(spec.Doc) + Tokens(f.Source(spec))
		if strings.HasPrefix(text, "//go:embed") {
			for _, path := range s.EmbedFiles {
				content, err := s.variant.ReadFile(path)
				if err != nil {
					return err
				}
				text += string(content)
			}
		}
		for _, name := range spec.Names {
			if d := s.decls[name.Name]; d != nil {
				d.text = text
			}
		}
	}
	return nil
}

// directives returns the comments that the compiler heeds, such as //go:noinline.
func directives(doc *ast.CommentGroup) (text string) {
	for _, comment := range cmp.Or(doc, &ast.CommentGroup{}).List {
		if strings.HasPrefix(comment.Text, "//go:") {
			text += comment.Text
		}
	}
	return text
}

// Tokens returns source text without its comments and layout.
func Tokens(text []byte) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, 0)
	var out strings.Builder
	var pending token.Token // a separator, which means nothing before a closing bracket
	for {
		_, tok, literal := s.Scan()
		switch tok {
		case token.EOF:
			return out.String()
		case token.SEMICOLON, token.COMMA:
			pending = tok
			continue
		case token.RPAREN, token.RBRACE, token.RBRACK:
			pending = token.ILLEGAL
		}
		if pending != token.ILLEGAL {
			out.WriteString(pending.String())
			pending = token.ILLEGAL
		}
		if literal == "" {
			literal = tok.String()
		}
		out.WriteString(literal + " ")
	}
}

// edges returns the keys that a declaration depends on, in order.
func (s *Side) edges(key string) []string {
	d := s.decls[key]
	if d == nil {
		return nil
	}
	var keys []string
	for _, used := range slices.Sorted(maps.Keys(d.uses)) {
		if method, dynamic := strings.CutPrefix(used, "."); dynamic {
			keys = append(keys, s.methods[method]...)
		} else if s.decls[used] != nil {
			keys = append(keys, used)
		}
	}
	return keys
}

// Object returns the object that has a key, or nil.
func (s *Side) Object(key string) types.Object {
	if d := s.decls[key]; d != nil {
		return d.object
	}
	return nil
}
