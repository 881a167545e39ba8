package format

import (
	"cmp"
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
	// rowsAtOnce spreads the cost of visiting every column, and still fits the processor's cache.
	rowsAtOnce = 128
)

// parquetFile turns protobufList messages into a Parquet file, with the readable text of csv and a real timestamp.
type parquetFile struct {
	*parquet.Writer
	columns []column
	rows    [rowsAtOnce]record.Row
	values  [rowsAtOnce]parquet.Value
	text    []byte
	inGroup int
}

func newParquetFile(out io.Writer, columns []column) *parquetFile {
	// A schema that is made from a struct keeps its columns in order.
	fields := make([]reflect.StructField, len(columns))
	for i, c := range columns {
		typ, options := c.parquetType()
		fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: typ, Tag: reflect.StructTag(fmt.Sprintf(`parquet:"%s"`, c.Name+options))}
	}
	schema := parquet.NewSchema("tcpwatch", parquet.SchemaOf(reflect.New(reflect.StructOf(fields)).Interface()))
	return &parquetFile{columns: columns, Writer: parquet.NewWriter(out, schema,
		parquet.Compression(&parquet.Zstd),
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

func (p *parquetFile) value(c *column, r *record.Row) parquet.Value {
	start := len(p.text)
	switch {
	case c.Kind == record.Int64:
		return parquet.Int64Value(int64(c.Number(r)))
	case c.text != nil:
		p.text = c.text(p.text, r)
	case c.Kind == record.String:
		p.text = append(p.text, c.String(r)...)
	case c.Kind == record.Uint32:
		return parquet.Int32Value(int32(c.Number(r)))
	default:
		return parquet.Int64Value(int64(c.Number(r)))
	}
	return parquet.ByteArrayValue(p.text[start:])
}

func (p *parquetFile) Add(message []byte) error {
	envelope, _ := protowire.ConsumeBytes(message)
	for len(envelope) > 0 {
		n := 0
		for ; n < rowsAtOnce && len(envelope) > 0; n++ {
			row, size := protowire.ConsumeBytes(envelope[1:])
			if err := cmp.Or(protowire.ParseError(size), proto.Unmarshal(row, &p.rows[n])); err != nil {
				return err
			}
			envelope = envelope[1+size:]
		}
		if err := p.write(p.rows[:n]); err != nil {
			return err
		}
	}
	return nil
}

func (p *parquetFile) write(rows []record.Row) error {
	for i, writer := range p.ColumnWriters() {
		p.text = p.text[:0]
		for j := range rows {
			p.values[j] = p.value(&p.columns[i], &rows[j])
		}
		if _, err := writer.WriteRowValues(p.values[:len(rows)]); err != nil {
			return err
		}
	}
	if p.inGroup += len(rows); p.inGroup < rowsPerGroup {
		return nil
	}
	p.inGroup = 0
	return p.Flush()
}
