// Command generate writes everything that is derived from the row schema: the message types, the
// encoder of a row, the table of fields and the ClickHouse table. It runs in the folder of package record.
package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/bufbuild/protocompile"
	gengo "google.golang.org/protobuf/cmd/protoc-gen-go/internal_gengo"
	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/pluginpb"
)

const schema = "xtcp_flat_record.proto"

func main() {
	files, err := generate(".")
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate compiles the schema in dir and returns the derived files, by their paths relative to dir.
func generate(dir string) (map[string]string, error) {
	plugin, err := compile(dir)
	if err != nil {
		return nil, err
	}
	file := plugin.FilesByPath[schema]
	gengo.GenerateFile(plugin, file)
	row := file.Messages[0].Fields[0].Message
	writeFields(plugin.NewGeneratedFile("fields.pb.go", file.GoImportPath), row)
	writeEncoder(plugin.NewGeneratedFile("encode.pb.go", file.GoImportPath), row)
	writeClickHouse(plugin.NewGeneratedFile("../../deploy/clickhouse.sql", ""), row)

	response := plugin.Response()
	if response.Error != nil {
		return nil, errors.New(response.GetError())
	}
	files := make(map[string]string)
	for _, f := range response.File {
		files[f.GetName()] = f.GetContent()
	}
	return files, nil
}

func compile(dir string) (*protogen.Plugin, error) {
	compiler := protocompile.Compiler{
		Resolver:       &protocompile.SourceResolver{ImportPaths: []string{dir}},
		SourceInfoMode: protocompile.SourceInfoStandard,
	}
	files, err := compiler.Compile(context.Background(), schema)
	if err != nil {
		return nil, err
	}
	return protogen.Options{}.New(&pluginpb.CodeGeneratorRequest{
		FileToGenerate: []string{schema},
		Parameter:      proto.String("paths=source_relative"),
		ProtoFile:      []*descriptorpb.FileDescriptorProto{protodesc.ToFileDescriptorProto(files[0])},
	})
}

// kinds gives, for each protobuf type in the schema, its record.Kind, its accessor and its ClickHouse type.
var kinds = map[protoreflect.Kind]struct{ name, accessor, column string }{
	protoreflect.Uint32Kind: {"Uint32", "Number: func(r *Row) uint64 { return uint64(r.%s) }", "UInt32"},
	protoreflect.Uint64Kind: {"Uint64", "Number: func(r *Row) uint64 { return r.%s }", "UInt64"},
	protoreflect.Int64Kind:  {"Int64", "Number: func(r *Row) uint64 { return uint64(r.%s) }", "Int64"},
	protoreflect.EnumKind:   {"Enum", "Number: func(r *Row) uint64 { return uint64(r.%s) }", "LowCardinality(String)"},
	protoreflect.StringKind: {"String", "String: func(r *Row) string { return r.%s }", "LowCardinality(String)"},
	protoreflect.BytesKind:  {"Bytes", "Bytes: func(r *Row) []byte { return r.%s }", "FixedString(16)"},
}

func writeFields(g *protogen.GeneratedFile, row *protogen.Message) {
	g.P("// Code generated from ", schema, ". DO NOT EDIT.\n\npackage record\n")
	g.P("// Fields lists the fields of a row, in the order of the schema.\nvar Fields = []Field{")
	for _, f := range row.Fields {
		kind := kinds[f.Desc.Kind()]
		accessor := fmt.Sprintf(kind.accessor, f.GoName)
		g.P(fmt.Sprintf("{Name: %q, JSONName: %q, Kind: %s, %s},", f.Desc.Name(), f.Desc.JSONName(), kind.name, accessor))
	}
	g.P("}")
}

// writeEncoder writes a function that, unlike the usual encoders, needs no first pass to measure the row.
func writeEncoder(g *protogen.GeneratedFile, row *protogen.Message) {
	room := fmt.Sprint(len(row.Fields), "*maxField")
	var body string
	for _, f := range row.Fields {
		wireType, code := protowire.VarintType, "if r.%[1]s != 0 {\ni = putField(b, i, %#x, %d, uint64(r.%[1]s))\n}\n"
		if kind := f.Desc.Kind(); kind == protoreflect.StringKind || kind == protoreflect.BytesKind {
			wireType, code = protowire.BytesType, "if len(r.%[1]s) > 0 {\ni = putField(b, i, %#x, %d, uint64(len(r.%[1]s)))\ni += copy(b[i:], r.%[1]s)\n}\n"
			room += "+\nlen(r." + f.GoName + ")"
		}
		var tag [4]byte
		n := len(protowire.AppendTag(tag[:0], f.Desc.Number(), wireType))
		body += fmt.Sprintf(code, f.GoName, binary.LittleEndian.Uint32(tag[:]), n)
	}
	g.P("// Code generated from ", schema, ". DO NOT EDIT.\n\npackage record\n\nimport \"slices\"\n")
	g.P("// AppendProtobuf appends a row in protobuf's wire format.\nfunc AppendProtobuf(b []byte, r *Row) []byte {")
	g.P("i := len(b)\nb = slices.Grow(b, ", room, ")\nb = b[:cap(b)]\n", body, "return b[:i]\n}")
}

func writeClickHouse(g *protogen.GeneratedFile, row *protogen.Message) {
	g.P("-- Code generated from ", schema, ". DO NOT EDIT.\n\nCREATE TABLE IF NOT EXISTS tcpwatch\n(")
	for _, f := range row.Fields {
		g.P("    ", f.Desc.Name(), " ", kinds[f.Desc.Kind()].column, ",")
	}
	g.P(`    time DateTime64(9, 'UTC') ALIAS fromUnixTimestamp64Nano(timestamp_ns, 'UTC'),`)
	g.P(`    source String ALIAS `, addressText("inet_diag_msg_socket_source"), ",")
	g.P(`    destination String ALIAS `, addressText("inet_diag_msg_socket_destination"))
	g.P(`)
ENGINE = MergeTree
PARTITION BY toDate(fromUnixTimestamp64Nano(timestamp_ns, 'UTC'))
ORDER BY (hostname, netns, inet_diag_msg_socket_cookie, timestamp_ns);`)
}

func addressText(column string) string {
	return fmt.Sprintf("if(inet_diag_msg_family = 2, IPv4NumToString(reinterpretAsUInt32(reverse(substring(%[1]s, 1, 4)))), IPv6NumToString(%[1]s))", column)
}
