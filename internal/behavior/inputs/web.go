package inputs

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/hone/hone/internal/behavior/harness"
)

// A web framework hands its handlers a context: a struct with private state, around an
// http.ResponseWriter and an *http.Request. A case makes one as the framework's own tests
// would, from a recorder and a request, and then gives it the texts that a real one had.

const (
	requestType = "net/http.Request"
	writerType  = "net/http.ResponseWriter"
)

func isNamed(t types.Type, name string) bool {
	named := namedOf(t)
	return named != nil && qualified(named) == name
}

// methodOf returns the exported method that a variable of type t has, or nil.
func methodOf(t types.Type, name string) *types.Func {
	object, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	method, _ := object.(*types.Func)
	return method
}

// requestOf returns the type of the request in a framework's context, or nil if t is none.
func requestOf(t *types.Named) types.Type {
	var parts []types.Type
	for _, f := range fieldsOf(t) {
		parts = append(parts, f.Type())
	}
	if iface, ok := t.Underlying().(*types.Interface); ok {
		for method := range iface.Methods() {
			parts = append(parts, typesOf(method.Signature().Results())...)
		}
	}
	i := slices.IndexFunc(parts, func(part types.Type) bool { return isNamed(part, requestType) })
	if i < 0 || !slices.ContainsFunc(parts, func(part types.Type) bool { return methodOf(part, "WriteHeader") != nil }) {
		return nil
	}
	return parts[i]
}

// contextRecipe returns the recipe for another package's context, or nil if t is none.
func (c *Catalog) contextRecipe(t *types.Named) *recipe {
	request := requestOf(t)
	if request == nil || c.own(t.Obj()) || !c.nameable(t) || t.TypeArgs() != nil {
		return nil
	}
	writer := namedOf(request).Obj().Pkg().Scope().Lookup("ResponseWriter")
	spelling, made := c.newFile().typ(t), c.makeContext(t)
	if made == "" && !types.IsInterface(t) {
		made = "c := new(" + spelling + ")"
	}
	if made == "" || writer == nil {
		return nil
	}
	if !types.IsInterface(t) {
		spelling = "*" + spelling
	}
	name := "hone" + testName(t.Obj().Pkg().Name()+"."+t.Obj().Name())
	return &recipe{
		result: spelling, expr: name + "($0, $1)", params: []types.Type{writer.Type(), request}, role: sink, context: true,
		decl: fmt.Sprintf("func %s(w «net/http».ResponseWriter, r *«net/http».Request) %s {\n%s\nhoneConnect(«reflect».ValueOf(c), w, r)\nreturn c\n}\n", name, spelling, made),
	}
}

// makeContext returns a statement that declares c through the framework's own function or method for that, or "".
func (c *Catalog) makeContext(t *types.Named) string {
	f := c.newFile()
	for _, fn := range c.producers(t.Obj().Pkg()) {
		callee := f.qualifier(fn.Pkg()) + "." + fn.Name()
		if statement := declareContext(callee, fn, t); statement != "" {
			return statement
		}
		if sig := fn.Signature(); sig.Params().Len() == 0 && sig.Results().Len() == 1 {
			for method := range types.NewMethodSet(sig.Results().At(0).Type()).Methods() {
				if statement := declareContext(callee+"()."+method.Obj().Name(), method.Obj().(*types.Func), t); statement != "" {
					return statement
				}
			}
		}
	}
	return ""
}

// declareContext returns the call of fn, if that makes a t from no more than a writer and a request.
func declareContext(callee string, fn *types.Func, t *types.Named) string {
	sig := fn.Signature()
	if !fn.Exported() || isGeneric(fn) || !makes(fn, t) {
		return ""
	}
	if _, isPointer := sig.Results().At(0).Type().(*types.Pointer); !isPointer && !types.IsInterface(t) {
		return ""
	}
	var args []string
	for i, param := range typesOf(sig.Params()) {
		switch {
		case isNamed(param, writerType):
			args = append(args, "w")
		case isNamed(param, requestType):
			args = append(args, "r")
		case !sig.Variadic() || i < sig.Params().Len()-1:
			return ""
		}
	}
	if !slices.Contains(args, "w") {
		return ""
	}
	return fmt.Sprintf("c%s := %s(%s)", strings.Repeat(", _", sig.Results().Len()-1), callee, strings.Join(args, ", "))
}

// contextHelpers are declared in any file that makes a context.
const contextHelpers = `// honeField returns a field that can be set, even if it is private.
func honeField(object «reflect».Value, name string) «reflect».Value {
	field := «reflect».Indirect(object).FieldByName(name)
	return «reflect».NewAt(field.Type(), «unsafe».Pointer(field.UnsafeAddr())).Elem()
}

// honeConnect gives a context, or a wrapper of a writer in it, the writer and the request that it lacks.
func honeConnect(object «reflect».Value, w «net/http».ResponseWriter, r *«net/http».Request) {
	writer := «reflect».TypeOf(&w).Elem()
	for i, t := 0, «reflect».Indirect(object).Type(); i < t.NumField(); i++ {
		switch field := honeField(object, t.Field(i).Name); {
		case !field.IsZero():
		case field.Type() == writer:
			field.Set(«reflect».ValueOf(w))
		case field.Type() == «reflect».TypeOf(r):
			field.Set(«reflect».ValueOf(r))
		case field.Kind() == «reflect».Struct && field.Addr().Type().Implements(writer):
			honeConnect(field, w, r)
		case field.Kind() == «reflect».Ptr && field.Type().Implements(writer) && field.Type().Elem() != t:
			field.Set(«reflect».New(field.Type().Elem()))
			honeConnect(field, w, r)
		}
	}
}
`

// contextMaker returns what makes s, if that is a framework's context.
func (s *shape) contextMaker() *Func {
	if makers := s.target().makers; len(makers) == 1 && makers[0].recipe != nil && makers[0].recipe.context {
		return makers[0]
	}
	return nil
}

// adoptContext makes a context like a recorded one: its request comes first, and then its other fields.
func (r *replay) adoptContext(v harness.Value, s *shape) harness.Value {
	c, maker := r.g.catalog, s.contextMaker()
	args := []harness.Value{r.present(maker.params[0]), r.adopt(v.Elems[0], maker.params[1])}
	made := harness.Value{Kind: harness.Ref, Var: r.add(harness.Step{Func: maker.Index, Args: args}), Shape: s.id, Trust: uint8(Assumed)}
	for _, field := range v.Elems[1:] {
		if t := c.spelledType(field.Text); t != nil && !c.shape(t).target().retyped {
			r.add(harness.Step{Func: harness.Assign, Field: field.Field, Args: []harness.Value{made, r.adopt(field, c.shape(t))}})
		}
	}
	return made
}

// readRequest makes a recorded request again, from parts that can be varied one by one.
var readRequest = &recipe{
	result: "(*«net/http».Request, error)", expr: "honeReadRequest($0, $1, $2, $3)", params: slices.Concat(text, text, text, text), role: source,
	decl: `func honeReadRequest(method, target, headers, body string) (*«net/http».Request, error) {
	text := «fmt».Sprintf("%s %s HTTP/1.1\nContent-Length: %d\n%s\n%s", method, target, len(body), headers, body)
	r, err := «net/http».ReadRequest(«bufio».NewReader(«strings».NewReader(text)))
	if err == nil && r.Host == "" {
		r.Host = "` + harness.UsualHost + `"
	}
	return r, err
}
`,
}

func (r *replay) adoptRequest(v harness.Value, s *shape) harness.Value {
	f := r.g.catalog.recipe(readRequest)
	step := harness.Step{Func: f.Index, Quiet: true}
	for i, part := range v.Elems {
		step.Args = append(step.Args, r.adopt(part, f.params[i]))
	}
	return harness.Value{Kind: harness.Ref, Var: r.add(step), Shape: s.id}
}

// nextHandler is what a middleware is given. Its answer shows that it was called, and with what.
var nextHandler = &recipe{
	result: "«net/http».HandlerFunc", expr: "«net/http».HandlerFunc(honeNext)",
	decl: "func honeNext(w «net/http».ResponseWriter, r *«net/http».Request) { «fmt».Fprint(w, r.Method, r.URL, r.Header) }\n",
}

// addServe lets cases call a handler of another package's type, such as a router or what a middleware returns.
func (c *Catalog) addServe(s *shape) {
	receiver := s.typ
	if _, isStruct := receiver.Underlying().(*types.Struct); isStruct {
		receiver = types.NewPointer(receiver)
	}
	if method := methodOf(receiver, "ServeHTTP"); method != nil {
		c.addForeignMethod(s, method, receiver)
	}
}

// IsResponse reports whether a variable of a case holds the answer to an HTTP request.
func (c *Catalog) IsResponse(cs harness.Case, v harness.Var) bool {
	return slices.ContainsFunc(cs, func(step harness.Step) bool {
		f := c.Called(step)
		return step.ID == v.Step && f != nil && f.recipe != nil && (f.recipe.context || f.recipe == standard[writerType][0])
	})
}
