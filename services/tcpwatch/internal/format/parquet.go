package format

import (
	"fmt"
	"io"
	"reflect"

	"github.com/parquet-go/parquet-go"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/hone/hone/services/tcpwatch/internal/record"
)

const (
	// parquetBuffer is small because each of 130 columns has two.
	parquetBuffer = 16 << 10
	rowsPerGroup  = 100_000
)

// parquetFile turns protobufList messages into a Parquet file, with the readable text of csv and a real timestamp.
type parquetFile struct {
	*parquet.Writer
	columns []column
	row     record.Row
	values  []parquet.Value
	text    []byte
}

func newParquetFile(out io.Writer, columns []column) *parquetFile {
	// A schema that is made from a struct keeps its columns in order.
	fields := make([]reflect.StructField, len(columns))
	for i, c := range columns {
		typ, options := c.parquetType()
		fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: typ, Tag: reflect.StructTag(fmt.Sprintf(`parquet:"%s"`, c.Name+options))}
	}
	schema := parquet.NewSchema("tcpwatch", parquet.SchemaOf(reflect.New(reflect.StructOf(fields)).Interface()))
	return &parquetFile{columns: columns, values: make([]parquet.Value, len(columns)), Writer: parquet.NewWriter(out, schema,
		parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(rowsPerGroup),
		parquet.PageBufferSize(parquetBuffer), parquet.ColumnPageBuffers(parquetPages))}
}

var parquetPages = parquet.NewChunkBufferPool(parquetBuffer)

// parquetType returns a Go type, and the options of its struct tag. The schema's only Int64 is the time.
func (c *column) parquetType() (reflect.Type, string) {
	switch {
	case c.Kind == record.Int64:
		return reflect.TypeFor[int64](), ",timestamp(nanosecond)"
	case c.text != nil, c.Kind == record.String:
		return reflect.TypeFor[string](), ",dict"
	case c.Kind == record.Uint32:
		return reflect.TypeFor[uint32](), ""
	}
	return reflect.TypeFor[uint64](), ""
}

func (p *parquetFile) value(c *column) parquet.Value {
	start := len(p.text)
	switch {
	case c.Kind == record.Int64:
		return parquet.Int64Value(int64(c.Number(&p.row)))
	case c.text != nil:
		p.text = c.text(p.text, &p.row)
	case c.Kind == record.String:
		p.text = append(p.text, c.String(&p.row)...)
	case c.Kind == record.Uint32:
		return parquet.Int32Value(int32(c.Number(&p.row)))
	default:
		return parquet.Int64Value(int64(c.Number(&p.row)))
	}
	return parquet.ByteArrayValue(p.text[start:])
}

func (p *parquetFile) Add(message []byte) error {
	rest, _ := protowire.ConsumeBytes(message)
	rows := []parquet.Row{p.values}
	for len(rest) > 0 {
		row, n := protowire.ConsumeBytes(rest[1:])
		if n < 0 {
			return protowire.ParseError(n)
		}
		if err := proto.Unmarshal(row, &p.row); err != nil {
			return err
		}
		rest, p.text = rest[1+n:], p.text[:0]
		for i := range p.columns {
			p.values[i] = p.value(&p.columns[i]).Level(0, 0, i)
		}
		if _, err := p.WriteRows(rows); err != nil {
			return err
		}
	}
	return nil
}
