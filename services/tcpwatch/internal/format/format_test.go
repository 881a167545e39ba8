package format

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/hone/hone/services/tcpwatch/internal/record"
	"github.com/hone/hone/services/tcpwatch/internal/record/recordtest"
)

func newBatch(rows ...*record.Row) *record.Envelope { return &record.Envelope{Row: rows} }

func typical(n int) *record.Envelope {
	var rows []*record.Row
	for i := range n {
		rows = append(rows, recordtest.Fill(new(record.Row), i))
	}
	return newBatch(rows...)
}

// awkward returns a blank row, and rows whose fields are zero, extreme, or in need of escaping.
func awkward() *record.Envelope {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", " ", ",", "\t", `"`, `\`, `\.`, "\n", "\r", "\x00", "\x1f", "\x7f", "é", "\u2028", "\u00a0", "😀", "<&>", "'"}
	rows := []*record.Row{{}}
	for range 200 {
		row := new(record.Row)
		fields := row.ProtoReflect().Descriptor().Fields()
		for i := range fields.Len() {
			n := []uint64{0, math.MaxUint64, random.Uint64() >> random.IntN(64)}[random.IntN(3)]
			var text string
			for range random.IntN(4) {
				text += pieces[random.IntN(len(pieces))]
			}
			row.ProtoReflect().Set(fields.Get(i), protoreflect.ValueOf(map[protoreflect.Kind]any{
				protoreflect.Uint32Kind: uint32(n), protoreflect.Uint64Kind: n, protoreflect.Int64Kind: int64(n),
				protoreflect.EnumKind: protoreflect.EnumNumber(random.IntN(11) - 1), protoreflect.StringKind: text,
				protoreflect.BytesKind: []byte{byte(n), 0xfe, 15: byte(n >> 8)},
			}[fields.Get(i).Kind()]))
		}
		rows = append(rows, row)
	}
	return newBatch(rows...)
}

func mustNew(t testing.TB, name, columns string) *Format {
	t.Helper()
	f, err := New(name, columns)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func encode(t *testing.T, name, columns string, b *record.Envelope) []byte {
	t.Helper()
	f := mustNew(t, name, columns)
	return slices.Concat(f.Header, f.Seal(appendRows(f, make([]byte, Headroom), b)))
}

func appendRows(f *Format, buf []byte, b *record.Envelope) []byte {
	for _, row := range b.Row {
		buf = f.AppendRow(buf, row)
	}
	return buf
}

func checkAgainstProtojson(t *testing.T, got []byte, m proto.Message) {
	t.Helper()
	want, err := protojson.Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	var ours, theirs any
	if json.Unmarshal(got, &ours) != nil || json.Unmarshal(want, &theirs) != nil || !reflect.DeepEqual(ours, theirs) {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
}

func TestProtobufListMatchesTheLibrary(t *testing.T) {
	b := awkward()
	b.Row = append(b.Row, &record.Row{Label: strings.Repeat("x", 1<<14)}) // a length of three bytes
	var want bytes.Buffer
	if _, err := protodelim.MarshalTo(&want, b); err != nil {
		t.Fatal(err)
	}
	if got := encode(t, ProtobufList, "", b); !bytes.Equal(got, want.Bytes()) {
		t.Error("the frame differs from protodelim's")
	}
	// The length, field 10, the row's length, field 1.
	if got := encode(t, ProtobufList, "", newBatch(&record.Row{SchemaVersion: 1})); !bytes.Equal(got, []byte{4, 0x52, 2, 0x08, 1}) {
		t.Errorf("got %x", got)
	}
}

func TestJSONMatchesProtojson(t *testing.T) {
	b := awkward()
	lines := slices.Collect(bytes.Lines(encode(t, "jsonl", "", b)))
	if len(lines) != len(b.Row) {
		t.Fatalf("got %d lines for %d rows", len(lines), len(b.Row))
	}
	for i, line := range lines {
		checkAgainstProtojson(t, line, b.Row[i])
	}
	envelope := encode(t, "protoJson", "", b)
	if bytes.IndexByte(envelope, '\n') != len(envelope)-1 {
		t.Error("the envelope is not one line")
	}
	checkAgainstProtojson(t, envelope, b)
	for line := range bytes.Lines(encode(t, ReadableJSON, "", b)) {
		if !json.Valid(line) {
			t.Fatalf("not JSON: %s", line)
		}
	}
}

func TestProtoTextReadsBack(t *testing.T) {
	b, back := awkward(), new(record.Envelope)
	if err := prototext.Unmarshal(encode(t, "protoText", "", b), back); err != nil || !proto.Equal(back, b) {
		t.Errorf("the envelope did not survive: %v", err)
	}
}

func TestSeparatedMatchesEncodingCSV(t *testing.T) {
	b := awkward()
	records := make([][]string, 1+len(b.Row))
	fields := b.Row[0].ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		records[0] = append(records[0], field.JSONName())
		for n, row := range b.Row {
			cell := row.ProtoReflect().Get(field).String()
			if text := readable[string(field.Name())]; text != nil {
				cell = string(text(nil, row)) // TestReadable checks these
			}
			records[n+1] = append(records[n+1], cell)
		}
	}
	for name, comma := range map[string]rune{"csv": ',', "tsv": '\t'} {
		var want bytes.Buffer
		w := csv.NewWriter(&want)
		w.Comma = comma
		if err := w.WriteAll(records); err != nil {
			t.Fatal(err)
		}
		if got := encode(t, name, "", b); !bytes.Equal(got, want.Bytes()) {
			t.Errorf("%s differs from what encoding/csv writes", name)
		}
	}
}

func TestReadable(t *testing.T) {
	b := typical(2)
	v6 := b.Row[1]
	v6.InetDiagMsgFamily, v6.InetDiagMsgState, v6.Netns = record.FamilyIPv6, 10, "a\x1b[2Jb"
	v6.InetDiagMsgSocketSource, v6.InetDiagMsgSocketDestination = []byte{0x20, 1, 0xd, 0xb8, 15: 1}, make([]byte, 16)
	v6.CongestionAlgorithmEnum, v6.CongestionAlgorithmString = 0, "reno"
	const columns = "inetDiagMsgSocketSource, inet_diag_msg_state,timestampNs,congestionAlgorithmEnum"
	for _, tc := range []struct{ name, columns, want string }{
		{"csv", columns, `inetDiagMsgSocketSource,inetDiagMsgState,timestampNs,congestionAlgorithmEnum
127.1.0.0,ESTABLISHED,2026-12-25T10:01:32.129908991Z,BBR1
2001:db8::1,LISTEN,2026-12-25T10:01:32.129908991Z,
`},
		{"csv", "tag", "tag\n\"\"\n\"\"\n"},
		{ReadableJSON, columns, `{"inetDiagMsgSocketSource":"127.1.0.0","inetDiagMsgState":"ESTABLISHED","timestampNs":"2026-12-25T10:01:32.129908991Z","congestionAlgorithmEnum":"BBR1"}
{"inetDiagMsgSocketSource":"2001:db8::1","inetDiagMsgState":"LISTEN","timestampNs":"2026-12-25T10:01:32.129908991Z"}
`},
		{Table, "", `TIME      NETNS        STATE       LOCAL                 PEER                  CC    RTT_US  CWND  RETRANS ACKED       RECEIVED
10:01:32Z default      ESTABLISHED 127.1.0.0:32768       127.0.0.1:443         BBR1  19      11    0       2           1
10:01:32Z a�[2Jb       LISTEN      [2001:db8::1]:32769   [::]:443              reno  19      11    0       2           1
`},
	} {
		if got := string(encode(t, tc.name, tc.columns, b)); got != tc.want {
			t.Errorf("%s: got\n%s\nwant\n%s", tc.name, got, tc.want)
		}
	}
}

func TestBadChoices(t *testing.T) {
	for _, tc := range [][3]string{
		{"xml", "", "want one of protobufList"},
		{"csv", "cwnd", "did you mean tcpInfoSndCwnd"},
		{"csv", "tag,", `unknown column ""`},
		{"csv", "tag,tag", "twice"},
		{"jsonl", "tag", "not for jsonl"},
	} {
		if _, err := New(tc[0], tc[1]); err == nil || !strings.Contains(err.Error(), tc[2]) {
			t.Errorf("%q: got %v", tc, err)
		}
	}
}

func TestEncodingDoesNotAllocate(t *testing.T) {
	recordtest.SkipIfRacing(t)
	b := typical(64)
	for _, name := range Names {
		f := mustNew(t, name, "")
		buf := make([]byte, Headroom, 1<<20)
		if n := testing.AllocsPerRun(10, func() { f.Seal(appendRows(f, buf, b)) }); n != 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	for _, name := range Names {
		for _, n := range []int{1, 64} {
			b.Run(fmt.Sprintf("format=%s/rows=%d", name, n), func(b *testing.B) {
				f, rows := mustNew(b, name, ""), typical(n)
				buf := make([]byte, Headroom, 1<<20)
				b.ReportAllocs()
				for b.Loop() {
					buf = appendRows(f, buf[:Headroom], rows)
				}
				b.SetBytes(int64(len(buf)))
			})
		}
	}
}

func BenchmarkParquet(b *testing.B) {
	const rows = 2000
	f := mustNew(b, Parquet, "")
	message := f.Seal(appendRows(f, make([]byte, Headroom), typical(rows)))
	file := f.NewFile(new(bytes.Buffer))
	for b.Loop() {
		if err := file.Add(message); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
}
