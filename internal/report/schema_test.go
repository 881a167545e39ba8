package report

import (
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

var update = flag.Bool("update", false, "rewrite the published schema")

const schemaFile = "../../docs/report.schema.json"

type object = map[string]any

// TestSchema holds the published schema to the types. The script tests of cmd/hone hold real reports to it.
func TestSchema(t *testing.T) {
	s := schema{defs: object{}, values: constants(t)}
	top := s.object(reflect.TypeFor[Report]())
	top["properties"].(object)["version"] = object{"const": Version}
	top["$schema"], top["title"], top["$defs"] = "https://json-schema.org/draft/2020-12/schema", "A report of hone", s.defs
	top["description"] = "reports.md says what the fields mean. A later release may add fields, and values to the enumerations."
	data, err := json.MarshalIndent(top, "", "  ")
	if err == nil && *update {
		err = os.WriteFile(schemaFile, append(data, '\n'), 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	published, err := os.ReadFile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	if diff := udiff.Unified("published", "types", strings.ReplaceAll(string(published), "\r", ""), string(data)+"\n"); diff != "" {
		t.Errorf("only additions keep the contract; publish them with go test ./internal/report -update:\n%s", diff)
	}
}

// constants returns the values of each of the package's string types.
func constants(t *testing.T) map[string][]string {
	values := map[string][]string{}
	files, _ := filepath.Glob("*.go")
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for n := range ast.Preorder(file) {
			spec, ok := n.(*ast.ValueSpec)
			if !ok || len(spec.Values) != 1 {
				continue
			}
			typ, named := spec.Type.(*ast.Ident)
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok && named {
				values[typ.Name] = append(values[typ.Name], strings.Trim(literal.Value, `"`))
			}
		}
	}
	return values
}

type schema struct {
	defs   object
	values map[string][]string
}

var scalars = map[reflect.Kind]string{
	reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer", reflect.Float64: "number",
}

func (s schema) of(t reflect.Type) object {
	switch {
	case t.Kind() == reflect.Pointer:
		return s.of(t.Elem())
	case t.Kind() == reflect.Slice:
		return object{"type": "array", "items": s.of(t.Elem())}
	case t.Kind() == reflect.Map:
		return object{"type": "object", "propertyNames": s.of(t.Key()), "additionalProperties": s.of(t.Elem())}
	case s.values[t.Name()] != nil:
		s.defs[t.Name()] = object{"enum": s.values[t.Name()]}
	case t.Kind() != reflect.Struct:
		return object{"type": scalars[t.Kind()]}
	case s.defs[t.Name()] == nil:
		s.defs[t.Name()] = object{} // a type may hold itself
		s.defs[t.Name()] = s.object(t)
	}
	return object{"$ref": "#/$defs/" + t.Name()}
}

func (s schema) object(t reflect.Type) object {
	properties, required := object{}, []string{}
	for _, field := range reflect.VisibleFields(t) {
		name, omit, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || !field.IsExported() || name == "-" {
			continue
		}
		properties[name] = s.of(field.Type)
		if behindPointer := len(field.Index) > 1 && t.Field(field.Index[0]).Type.Kind() == reflect.Pointer; omit == "" && !behindPointer {
			required = append(required, name)
		}
	}
	return object{"type": "object", "properties": properties, "required": required}
}
