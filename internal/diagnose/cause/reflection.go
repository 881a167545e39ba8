package cause

import (
	"fmt"
	"go/types"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
)

var reflection = &Cause{Name: report.Reflection, Explain: explainReflection, Patterns: []*cost.Pattern{
	{Depth: 3, Names: "encoding/json.* encoding/json/v2.*", Boxes: true,
		Summary: "%s walks its value by reflection on every call", Advice: "Give the type generated or hand-written methods that append to a buffer (easyjson generates them), or encode once and keep the bytes if the value repeats."},
	{Depth: 3, Names: "google.golang.org/protobuf/encoding/protojson.* google.golang.org/protobuf/encoding/prototext.* github.com/golang/protobuf/jsonpb.*", Boxes: true,
		Summary: "%s walks the message by reflection on every call", Advice: "Generate JSON methods for it (protobuf-go-lite does), write an appender by hand, or send the binary form, with MarshalVT from vtprotobuf."},
	{Depth: 3, Names: "google.golang.org/protobuf/proto.Size google.golang.org/protobuf/proto.MarshalOptions.Size", Boxes: true,
		Summary: "%s walks the whole message through reflection tables on every call", Advice: "If this checks a batch that keeps growing, the work is quadratic: keep a running total of each item's size. Otherwise generate SizeVT with vtprotobuf."},
	{Depth: 3, Names: "google.golang.org/protobuf/proto.* github.com/golang/protobuf/proto.*", Boxes: true,
		Summary: "%s walks the message through reflection tables on every call", Advice: "Generate MarshalVT, UnmarshalVT and CloneVT with vtprotobuf, and call those."},
	{Depth: 3, Names: "encoding/binary.Read encoding/binary.Write encoding/binary.Size", Boxes: true,
		Summary: "%s boxes its value, and reflects on all but the plainest", Advice: "Use the byte order's own methods on a buffer, such as binary.LittleEndian.AppendUint32 and Uint32."},
	{Depth: 3, Names: "reflect.DeepEqual", Boxes: true,
		Summary: "%s compares by reflection", Advice: "Compare with ==, slices.Equal, maps.Equal or an Equal method written for the type."},
	{Depth: 3, Names: "text/template.(*Template).Execute* html/template.(*Template).Execute*", Boxes: true,
		Summary: "%s interprets a template by reflection", Advice: "Cache the output if it repeats, or use templates that compile to Go, such as templ or quicktemplate."},
	{Depth: 3, Names: "encoding/xml.Marshal* encoding/xml.Unmarshal encoding/xml.(*Encoder).Encode* encoding/xml.(*Decoder).Decode* encoding/gob.* gopkg.in/yaml* go.yaml.in/yaml* github.com/mitchellh/mapstructure.* github.com/go-viper/mapstructure*", Boxes: true,
		Summary: "%s walks its value by reflection on every call", Advice: "Write or generate the conversion for this one type, or do it once and keep the result."},
	{Names: "reflect.*", Boxes: true,
		Summary: "calls %s each time", Advice: "Work out what reflection tells you once for each type and cache it, or use a type switch or generics."},
}}

// explainReflection names the type that an encoder is given.
func explainReflection(l Line) (Explanation, bool) {
	if !l.calls(report.Reflection) || len(l.Call.Args) == 0 {
		return Explanation{}, false
	}
	value := l.Call.Args[len(l.Call.Args)-1]
	if l.Callee.Name == "MarshalIndent" || l.Callee.Package == "reflect" {
		value = l.Call.Args[0]
	}
	t := syntax.Deref(l.Info.TypeOf(value))
	if types.IsInterface(t) || syntax.IsText(t) { // a type parameter is an interface too, and its name says nothing
		return Explanation{}, false
	}
	e := Explanation{Subject: l.TypeName(t), Summary: fmt.Sprintf("%s walks %s by reflection on every call", syntax.Text(l.Call.Fun), l.TypeName(t))}
	if s, ok := t.Underlying().(*types.Struct); ok {
		for field := range s.Fields() {
			if m, ok := field.Type().Underlying().(*types.Map); ok && field.Exported() && types.IsInterface(m.Elem()) {
				e.Notes = append(e.Notes, syntax.Note{Position: l.Position(field.Pos()), Text: field.Name() + " is a map of interfaces, the slowest thing to encode: a struct would be cheaper"})
			}
		}
	}
	return e, true
}
