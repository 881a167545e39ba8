package profile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"runtime"
	runtimepprof "runtime/pprof"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	pprof "github.com/google/pprof/profile"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/encoding/protowire"
	"pgregory.net/rapid"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func gzipped(data []byte) []byte {
	var b bytes.Buffer
	w := must(gzip.NewWriterLevel(&b, gzip.BestSpeed))
	must(w.Write(data))
	w.Close()
	return b.Bytes()
}

func plain(p *pprof.Profile) []byte {
	var b bytes.Buffer
	must(0, p.WriteUncompressed(&b))
	return b.Bytes()
}

// build makes a profile from lines such as "leaf caller root", each with one value for every column.
func build(kind Kind, stacks map[string][]int64) *Profile {
	b := NewBuilder(NewHeader(kind))
	for text, values := range stacks {
		var stack []LocationID
		for name := range strings.FieldsSeq(text) {
			stack = append(stack, b.Line(name, "f.go", 1))
		}
		b.Add(stack, values...)
	}
	return b.Profile()
}

func small() []byte {
	p := build(CPU, map[string][]int64{"main.leaf main.main": {3, 30e6}, "main.main": {1, 10e6}})
	p.Time = time.Unix(1_700_000_000, 0)
	return plain(p.toPprof())
}

// describe prints all that the model keeps of a profile, with at most depth locations to a stack.
func describe(p *pprof.Profile, depth int) string {
	var b strings.Builder
	fmt.Fprintln(&b, p.PeriodType.Type, p.PeriodType.Unit, p.Period, p.TimeNanos, p.DurationNanos, p.Comments)
	for _, t := range p.SampleType {
		fmt.Fprintln(&b, t.Type, t.Unit)
	}
	for _, s := range p.Sample {
		fmt.Fprintln(&b, s.Value)
		for _, l := range s.Location[:min(depth, len(s.Location))] {
			fmt.Fprintf(&b, "\t%#x", l.Address)
			for _, line := range l.Line {
				fmt.Fprintf(&b, " %q %q %d %d", line.Function.Name, line.Function.Filename, line.Function.StartLine, line.Line)
			}
		}
	}
	return b.String()
}

func drawProfile(t *rapid.T) *pprof.Profile {
	text := rapid.StringN(1, 12, -1)
	ids := func(label string) []uint64 {
		if rapid.Bool().Draw(t, "in order") {
			return []uint64{1, 2, 3, 4, 5}
		}
		return rapid.SliceOfNDistinct(rapid.Uint64Min(1), 1, 8, rapid.ID).Draw(t, label)
	}
	p := &pprof.Profile{
		PeriodType: &pprof.ValueType{Type: text.Draw(t, "period type")}, Period: rapid.Int64().Draw(t, "period"),
		TimeNanos: rapid.Int64().Draw(t, "time"), DurationNanos: rapid.Int64().Draw(t, "duration"),
		Comments: rapid.SliceOfN(text, 0, 3).Draw(t, "comments"),
	}
	for range rapid.IntRange(1, 4).Draw(t, "types") {
		p.SampleType = append(p.SampleType, &pprof.ValueType{Type: text.Draw(t, "type"), Unit: text.Draw(t, "unit")})
	}
	for _, id := range ids("functions") {
		// A long file name puts a field across the decoder's buffer.
		file := strings.Repeat("x", rapid.SampledFrom([]int{0, 9, 9, 9, 9, 9, 9, bufferSize + 9}).Draw(t, "file"))
		p.Function = append(p.Function, &pprof.Function{ID: id, Name: text.Draw(t, "name"), Filename: file, StartLine: int64(rapid.Int32().Draw(t, "start"))})
	}
	for i, id := range ids("locations") {
		l := &pprof.Location{ID: id, Address: rapid.Uint64().Draw(t, "address")}
		for range rapid.IntRange(max(0, 1-i), 3).Draw(t, "lines") {
			l.Line = append(l.Line, pprof.Line{Function: rapid.SampledFrom(p.Function).Draw(t, "function"), Line: int64(rapid.Int32().Draw(t, "line"))})
		}
		p.Location = append(p.Location, l)
	}
	for range rapid.IntRange(0, 6).Draw(t, "samples") {
		p.Sample = append(p.Sample, &pprof.Sample{
			Location: rapid.SliceOfN(rapid.SampledFrom(p.Location), 0, 5).Draw(t, "stack"),
			Value:    rapid.SliceOfN(rapid.Int64(), len(p.SampleType), len(p.SampleType)).Draw(t, "values"),
			Label:    map[string][]string{"key": {text.Draw(t, "label")}},
		})
	}
	return p
}

func TestDecodeAgreesWithPprof(t *testing.T) {
	var leaves LeafDecoder
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		data := plain(drawProfile(t))
		want := must(pprof.ParseUncompressed(data))
		for range rapid.IntRange(0, 2).Draw(t, "gzip layers") {
			data = gzipped(data)
		}
		got, err := Decode(iotest.HalfReader(bytes.NewReader(data)))
		if err != nil {
			t.Fatal(err)
		}
		var encoded bytes.Buffer
		must(0, got.Encode(&encoded))
		if got, want := describe(must(pprof.Parse(&encoded)), MaxDepth), describe(want, MaxDepth); got != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
		if got, want := describe(must(leaves.Decode(bytes.NewReader(data))).toPprof(), MaxDepth), describe(want, 2); got != want {
			t.Fatalf("leaves: got\n%s\nwant\n%s", got, want)
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add(small())
	f.Add(gzipped(small()))
	f.Add([]byte("goroutine profile: total 1\n1 @ 0x1\n#\t0x1\tmain.f+0x2\tf.go:3\n"))
	f.Add([]byte("heap profile: 1: 8 [1: 8] @ heap/2\n1: 8 [1: 8] @ 0x1\n#\t0x1\tmain.f+0x2\tf.go:3\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Decode(bytes.NewReader(data))
		if err != nil {
			return
		}
		// Whatever is accepted must be safe to walk.
		for i := range p.Len() {
			p.Value(i, p.MainColumn())
			for f := range p.Frames(i) {
				ParseSymbol(f.Name)
			}
		}
		if err := p.toPprof().CheckValid(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestBadInputIsNamed(t *testing.T) {
	good := gzipped(small())
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	console := must(charmap.CodePage437.NewDecoder().Bytes(good))
	flipped := slices.Clone(good)
	flipped[len(flipped)-6] ^= 1
	field := func(number protowire.Number, body []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), body)
	}
	bare := &pprof.Location{ID: 1, Address: 0x1000}
	unsymbolized := &pprof.Profile{
		SampleType: []*pprof.ValueType{{Type: "samples"}}, Location: []*pprof.Location{bare},
		Sample: []*pprof.Sample{{Location: []*pprof.Location{bare}, Value: []int64{1}}},
	}
	tests := []struct{ name, input, want string }{
		{"nothing", "", "is empty"},
		{"a newline", "\r\n", "is empty"},
		{"gzipped nothing", string(gzipped(nil)), "is empty"},
		{"trace", "go 1.26 trace\x00\x00\x00\x01\x02", "execution trace"},
		{"gzipped trace", string(gzipped([]byte("go 1.22 trace\x00\x00\x00"))), "execution trace"},
		{"index", "<html>\n<head>\n<title>/debug/pprof/</title>", "index page"},
		{"login", "\n<!DOCTYPE html><p>Sign in", "HTML page"},
		{"error page", "404 page not found\n", `begins "404 page not found"`},
		{"JSON", `{"error": "denied"}`, "is text"},
		{"binary", "\x7fELF\x02\x01\x01", "executable binary"},
		{"benchmarks", "goos: linux\nBenchmarkX-2 \t100\t5 ns/op\n", "benchmark output"},
		{"benchmarks from PowerShell", must(utf16.String("BenchmarkX-2 \t100\t5 ns/op\r\n")), "benchmark output"},
		{"half a stack dump", "goroutine 1 [running]:\nmain.main()\n", "cut short"},
		{"coverage", "mode: set\n", "coverage"},
		{"pointer", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
		{"PowerShell 5", string(must(utf16.Bytes(console))), "PowerShell"},
		{"PowerShell 7", strings.ToValidUTF8(string(good), "\ufffd"), "PowerShell"},
		{"noise", "\xde\xad\xbe\xef\x00\x01\x02\x03", "not a pprof profile"},
		{"bad checksum", string(flipped), "damaged gzip"},
		{"two in one", string(slices.Concat(good, good)), "several profiles"},
		{"no symbols", string(plain(unsymbolized)), "no symbols"},
		{"text without symbols", "heap profile: 1: 8 [1: 8] @ heap/2\n1: 8 [1: 8] @ 0x1\n", "no symbols"},
		{"text cut short", "goroutine profile: total 9\n1 @ 0x1\n#\t0x1\tmain.f+0x2\tf.go:3\n", "cut short"},
		{"deep", string(gzipped(field(fieldSample, field(1, bytes.Repeat([]byte{1}, MaxDepth+1))))), "limit of 65536 frames"},
		{"huge entry", "\x12\xff\xff\xff\xff\x0f\x00", "limit of 16 MiB"},
		{"onion", string(gzipped(gzipped(gzipped(gzipped(good))))), "layers of gzip"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if _, err := Decode(strings.NewReader(test.input)); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want an error with %q", err, test.want)
			}
		})
	}
}

func TestBombIsRefusedEarly(t *testing.T) {
	padding := protowire.AppendBytes(protowire.AppendTag(nil, 3, protowire.BytesType), make([]byte, 1<<20))
	input := bytes.NewReader(bytes.Repeat(gzipped(padding), 2000))
	if _, err := Decode(input); err == nil || !strings.Contains(err.Error(), "past the limit") {
		t.Errorf("got %v, want a limit", err)
	}
	if input.Len() < int(input.Size())*9/10 {
		t.Errorf("left only %d of %d bytes unread", input.Len(), input.Size())
	}
}

func TestEveryCutIsCalledOne(t *testing.T) {
	for _, whole := range [][]byte{gzipped(small()), gzipped(gzipped(small())), small()[:bytes.Index(small(), []byte("f.go"))]} {
		for size := 2; size < len(whole); size++ {
			if _, err := Decode(bytes.NewReader(whole[:size])); err == nil || !strings.Contains(err.Error(), "cut short") {
				t.Errorf("%d of %d bytes: got %v", size, len(whole), err)
			}
		}
	}
}

func TestReadErrorIsNotBlamedOnTheProfile(t *testing.T) {
	failure := errors.New("disk on fire")
	_, err := Decode(io.MultiReader(bytes.NewReader(gzipped(small())[:20]), iotest.ErrReader(failure)))
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

var sink []byte

// The profiler misses an object of 4 MiB once in 3,000 times, and this one never.
//
//go:noinline
func allocate() { sink = make([]byte, 16<<20) }

// The runtime writes one state in both forms, which must then read alike.
func TestTextAgreesWithProto(t *testing.T) {
	runtime.SetBlockProfileRate(1)
	defer runtime.SetBlockProfileRate(0)
	allocate()
	for range 3 {
		<-time.After(time.Millisecond)
		runtime.GC()
	}
	tests := []struct {
		name, function, column string
		kind                   Kind
	}{
		{"heap", "profile.allocate", AllocSpace, Heap},
		{"block", "profile.TestTextAgreesWithProto", Contentions, Block},
		{"goroutine", "profile.TestTextAgreesWithProto", Goroutines, Goroutine},
	}
	for _, test := range tests {
		var binary, text bytes.Buffer
		must(0, runtimepprof.Lookup(test.name).WriteTo(&binary, 0))
		must(0, runtimepprof.Lookup(test.name).WriteTo(&text, 1))
		windows := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text.String(), "\n", "\r\n")))
		var totals []int64
		for _, input := range []string{binary.String(), text.String(), "\ufeff" + text.String(), windows} {
			p := must(Decode(strings.NewReader(input)))
			if p.Kind != test.kind {
				t.Errorf("%s: kind %s", test.name, p.Kind)
			}
			others := p.Without(func(f Function) bool { return strings.HasSuffix(f.Name, test.function) })
			totals = append(totals, p.Total(p.Column(test.column))-others.Total(p.Column(test.column)))
		}
		if slices.Min(totals) <= 0 || slices.Max(totals)-slices.Min(totals) > slices.Min(totals)/1000 {
			t.Errorf("%s: the forms give %v", test.name, totals)
		}
	}
}
