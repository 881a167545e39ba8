package cause

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

var reflection = &Cause{Name: report.Reflection, Explain: explainReflection, Describe: describeIndirect, Patterns: []*cost.Pattern{
	{Depth: 3, Names: `encoding/json.Marshal* encoding/json.Unmarshal encoding/json.(*Encoder).Encode encoding/json.(*Decoder).Decode encoding/json/v2.Marshal* encoding/json/v2.Unmarshal*`, Boxes: true,
		Summary: "%s walks its value by reflection on every call", Advice: "If it is always of one type, give that generated or hand-written methods (easyjson generates them), and call those directly: through package json, their text is scanned again."},
	{Depth: 3, Names: "google.golang.org/protobuf/encoding/protojson.* google.golang.org/protobuf/encoding/prototext.* github.com/golang/protobuf/jsonpb.*", Boxes: true,
		Summary: "%s walks the message by reflection on every call", Advice: "Generate JSON methods for it (protobuf-go-lite does), write an appender by hand, or send the binary form, with MarshalVT from vtprotobuf."},
	{Depth: 3, Names: "google.golang.org/protobuf/proto.Size google.golang.org/protobuf/proto.MarshalOptions.Size", Boxes: true,
		Summary: "%s walks the whole message through reflection tables on every call", Advice: "If this checks a batch that keeps growing, the work is quadratic: keep a running total of each item's size. Otherwise generate SizeVT with vtprotobuf."},
	{Depth: 3, Names: `google.golang.org/protobuf/proto.Marshal* google.golang.org/protobuf/proto.Unmarshal* google.golang.org/protobuf/proto.Clone* google.golang.org/protobuf/proto.Merge google.golang.org/protobuf/proto.Equal
		github.com/golang/protobuf/proto.Marshal* github.com/golang/protobuf/proto.Unmarshal* github.com/golang/protobuf/proto.Clone github.com/golang/protobuf/proto.Size`, Boxes: true,
		Summary: "%s walks the message through reflection tables on every call", Advice: "Generate MarshalVT, UnmarshalVT and CloneVT with vtprotobuf, and call those."},
	{Depth: 3, Names: "encoding/binary.Read encoding/binary.Write encoding/binary.Size", Boxes: true,
		Summary: "%s boxes its value, and reflects on all but the plainest", Advice: "Use the byte order's own methods on a buffer, such as binary.LittleEndian.AppendUint32 and Uint32."},
	{Depth: 3, Names: "reflect.DeepEqual", Boxes: true,
		Summary: "%s compares by reflection", Advice: "If the type is known here, compare with ==, slices.Equal, maps.Equal or an Equal method written for it."},
	{Depth: 3, Names: "text/template.(*Template).Execute* html/template.(*Template).Execute*", Boxes: true,
		Summary: "%s interprets a template by reflection", Advice: "Cache the output if it repeats, or use templates that compile to Go, such as templ or quicktemplate."},
	{Depth: 3, Names: `encoding/xml.Marshal* encoding/xml.Unmarshal encoding/xml.(*Encoder).Encode* encoding/xml.(*Decoder).Decode* encoding/gob.(*Encoder).Encode* encoding/gob.(*Decoder).Decode*
		gopkg.in/yaml.v2.(*encoder).marshal* gopkg.in/yaml.v2.(*decoder).unmarshal gopkg.in/yaml.v3.(*encoder).marshal* gopkg.in/yaml.v3.(*decoder).unmarshal
		go.yaml.in/yaml/v2.(*encoder).marshal* go.yaml.in/yaml/v2.(*decoder).unmarshal go.yaml.in/yaml/v3.(*encoder).marshal* go.yaml.in/yaml/v3.(*decoder).unmarshal
		github.com/mitchellh/mapstructure.(*Decoder).Decode github.com/go-viper/mapstructure/v2.(*Decoder).Decode`, Boxes: true,
		Summary: "%s walks its value by reflection on every call", Advice: "If it is always of one type, write or generate the conversion for that. If the same value comes again, keep the result."},
	{Names: "reflect.Value.FieldByName* reflect.(*rtype).FieldByName*",
		Summary: "%s searches the struct's fields by name", Advice: "If the same types come again, look the field's Index up once for each type and name, keep it in a map, and call FieldByIndex."},
	{Names: "reflect.Value.MethodByName reflect.(*rtype).MethodByName reflect.(*rtype).Method",
		Summary: "%s looks a method up", Advice: "If the same types come again, keep the method's index for each, and call Value.Method. If its name is fixed, assert the value to an interface that has it."},
	{Names: "reflect.(*rtype).Implements reflect.(*rtype).AssignableTo reflect.(*rtype).ConvertibleTo",
		Summary: "%s compares two types, and always has the same answer for them", Advice: "If the same types come again, keep the answer in a sync.Map by reflect.Type."},
	{Names: "reflect.(*rtype).Field reflect.StructTag.*",
		Summary: "%s reads a field's description, which is the same for every value of the type", Advice: "If the same types come again, read the fields and their tags once for each struct type, and keep what you need in a sync.Map by reflect.Type."},
	{Names: "reflect.Value.MapKeys",
		Summary: "%s allocates a slice of the keys, and a copy of each", Advice: "If the map is mostly of one type, assert that first, and range over it. If no key is kept past its turn, use MapRange, and read each into one reused Value with SetIterKey."},
	{Names: "reflect.(*MapIter).Key reflect.(*MapIter).Value",
		Summary: "%s copies an entry to the heap", Advice: "If the map is mostly of one type, assert that first, and range over it. If no entry is kept past its turn, make one Value before the loop, and fill it with SetIterKey or SetIterValue."},
	{Names: "reflect.Value.MapIndex",
		Summary: "%s looks an entry up through reflection, and copies it unless it is a pointer", Advice: "If the map is mostly of one or two types, add a fast path that asserts those, and indexes it directly."},
	{Names: "reflect.Value.SetMapIndex reflect.MakeMap*",
		Summary: "%s builds a map through reflection", Advice: "If the number of entries is known, see that the map is made with reflect.MakeMapWithSize. If it is mostly of one type, assert that, and fill it directly."},
	makesValue,
	{Names: "reflect.MakeSlice reflect.Append*",
		Summary: "%s makes a slice through reflection", Advice: "If it grows item by item, make it once, with its final length, or extend it in place with Value.Grow and SetLen. If it is mostly of one type, make that directly."},
	{Names: "reflect.Value.Interface",
		Summary: "%s puts the value in an interface, which can copy it", Advice: "If only its value matters, and that is mostly a number or a text, switch on its Kind and read it with Int, String and the like. If one type is expected, use reflect.TypeAssert, from Go 1.25."},
	{Names: "reflect.Value.Call*",
		Summary: "%s builds a call's frame at run time", Advice: "If it is a plain function of a common type, assert that and call it directly. If it is a method whose name and type are fixed, assert its receiver to an interface that has it."},
	{Names: "reflect.*", Boxes: true,
		Summary: "the time is in %s", Advice: "If a few known types are common, handle those in a type switch before reflecting. If the same types come again, work out once for each what does not depend on the value."},
}}

var makesValue = &cost.Pattern{Names: "reflect.New reflect.Zero",
	Summary: "%s makes a value through reflection", Advice: "If it is only filled, and then copied before the next is made, make one value and reuse it after SetZero. If only its type is tested, ask the reflect.Type, once."}

// explainReflection says what an encoder does with the type that it is given.
func explainReflection(l Line) (Explanation, bool) {
	if l.Pattern == makesValue && l.Call != nil {
		return explainNewValue(l)
	}
	if l.calls(report.Reflection) && l.Callee.Name == "Interface" && l.IsReturned(l.callAt) {
		return Explanation{Advice: "It is this function's result. If the hot callers only ask what kind of value it is, let them test the Value's Type or Kind instead; if they call this more than once, let them keep it."}, true
	}
	if l.calls(report.Reflection) && l.Callee.Name == "Interface" && isAssertedToInterface(l.Func, l.callAt) {
		return Explanation{Advice: "It is then tested for a method. If most types do not have that, keep the answer of Type.Implements for each type, beside what else is known of it, and make this call only for those that do."}, true
	}
	if l.calls(report.Reflection) && l.Callee.Name == "ValueOf" && !types.IsInterface(l.Info.TypeOf(l.Call.Args[0])) {
		operand := syntax.Text(l.Call.Args[0])
		return Explanation{
			Subject: "boxing", Summary: "reflect.ValueOf has to put " + operand + " in an interface first",
			Advice: fmt.Sprintf("If the same %s comes again, keep its Value. If it is the key of a map that is mostly of one type, assert that, and index it directly.", operand),
		}, true
	}
	if !l.calls(report.Reflection) || len(l.Call.Args) == 0 || l.Pattern.Depth == 0 {
		return Explanation{}, false
	}
	value, call := l.Call.Args[len(l.Call.Args)-1], syntax.Text(l.Call.Fun)
	if l.Callee.Name == "MarshalIndent" {
		value = l.Call.Args[0]
	}
	t := syntax.Deref(l.Info.TypeOf(value))
	e := Explanation{Subject: l.TypeName(t), Summary: fmt.Sprintf("%s walks %s by reflection on every call", call, l.TypeName(t))}
	if l.Callee.Package == "encoding/json" && explainJSON(l, value, &e) {
		return e, true
	}
	if types.IsInterface(t) || syntax.IsText(t) { // a type parameter is an interface too, and its name says nothing
		return Explanation{}, false
	}
	if s, ok := t.Underlying().(*types.Struct); ok {
		for field := range s.Fields() {
			if field.Exported() && syntax.Is[*types.Map](field.Type().Underlying()) && holdsAny(field.Type()) {
				e.Notes = append(e.Notes, syntax.Note{Position: l.Position(field.Pos()), Text: field.Name() + " is a map of interfaces, the slowest thing to encode: a struct would be cheaper"})
			}
		}
	}
	return e, true
}

func isAssertedToInterface(fn *syntax.Func, c syntax.Cursor) bool {
	return slices.ContainsFunc(fn.UsesOf(c), func(use syntax.Cursor) bool {
		assertion, ok := use.Parent().Node().(*ast.TypeAssertExpr)
		return ok && assertion.Type != nil && types.IsInterface(fn.Info.TypeOf(assertion.Type))
	})
}

// explainNewValue words a value that is made only to be given to Set.
func explainNewValue(l Line) (Explanation, bool) {
	set, ok := l.callAt.Parent().Node().(*ast.CallExpr)
	switch {
	case !ok || source.CalledName(set) != "Set":
		return Explanation{}, false
	case l.Callee.Name == "Zero":
		return Explanation{Subject: "zero", Advice: "Call SetZero on the destination, which needs no value."}, true
	}
	return Explanation{Subject: "kept", Advice: "The destination keeps it, so it cannot be reused. If many are of one type, make them at once, with reflect.MakeSlice, and hand out the address of each."}, true
}

// explainJSON words the cases in which generated methods for the value's type are no remedy, and reports whether this is one.
func explainJSON(l Line, value ast.Expr, e *Explanation) bool {
	t, call := syntax.Deref(l.Info.TypeOf(value)), syntax.Text(l.Call.Fun)
	decodes, verb := l.Callee.Name == "Unmarshal" || l.Callee.Name == "Decode", "Marshal"
	if decodes {
		verb = "Unmarshal"
	}
	for _, method := range []string{verb + "JSON", verb + "Text"} {
		if found, _, _ := types.LookupFieldOrMethod(t, true, nil, method); found != nil {
			e.Summary = fmt.Sprintf("%s calls the %s method of %s, and scans all of the text itself too", call, method, l.TypeName(t))
			e.Advice = fmt.Sprintf("If its text needs no checking, call %s directly.", method)
			return true
		}
	}
	isTarget := syntax.Is[*types.Pointer](l.TypeOf(value)) // and not an interface that holds some pointer
	switch {
	case syntax.Is[*types.Basic](t.Underlying()):
		e.Summary = fmt.Sprintf("%s runs all of its machinery for one %s", call, l.TypeName(t))
		e.Advice = "If most values are simple, such as a text with no escapes or only plain ones, or a plain number, convert those yourself, and keep this call for the rest."
	case !holdsAny(t), decodes && !isTarget, !decodes && types.IsInterface(t):
		return false
	case decodes:
		e.Summary = fmt.Sprintf("%s decodes into %s, so it builds a map or slice for each object or array, and boxes each value", call, l.TypeName(t))
		e.Advice = "If the shape is known, and the type is yours to choose, decode into a struct, with json.RawMessage for the parts that are not read. If the same text comes again, keep its result, and hand out copies where they may be changed."
	default:
		e.Summary = fmt.Sprintf("%s finds the type of each value in %s by reflection", call, l.TypeName(t))
		e.Advice = "If the entries are known, encode a struct. If not, append them in a loop of your own, with a type switch for the commonest values."
	}
	return true
}

// holdsAny reports whether t is the empty interface, or a collection of it.
func holdsAny(t types.Type) bool {
	if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		t = container.Elem()
	}
	empty, ok := t.Underlying().(*types.Interface)
	return ok && empty.Empty() && !syntax.Is[*types.TypeParam](t)
}
