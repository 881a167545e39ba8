package compare

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hone/hone/internal/report"
)

const plain = `goos: linux
pkg: example.com/p
cpu: Some CPU
BenchmarkA-2   	    1000	      2000 ns/op	       4 allocs/op
BenchmarkA-2   	    1000	      2100 ns/op	       4 allocs/op
BenchmarkB/n=1-2   	    10	      5.5 ns/op	  12.5 MB/s
PASS
ok  	example.com/p	1.2s
`

func eachLine(edit func(line string) string) string {
	var out strings.Builder
	for line := range strings.Lines(plain) {
		out.WriteString(edit(line))
	}
	return out.String()
}

func asEvents(line string) string {
	var events []byte
	for _, piece := range strings.SplitAfterN(line, "\t", 2) {
		event, _ := json.Marshal(map[string]string{"Action": "output", "Package": "example.com/p", "Output": piece})
		events = append(append(events, event...), "\n{\"Action\":\"output\",\"Package\":\"other\",\"Output\":\"noise\\n\"}\n"...)
	}
	return string(events)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	crlf := strings.ReplaceAll(plain, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	want := ReadResults("file", []byte(plain))
	if got := want.samples[benchmark{"example.com/p", "BenchmarkA-2"}]["allocs/op"]; len(want.order) != 2 || len(got) != 2 {
		t.Fatalf("read %+v", want)
	}
	for name, text := range map[string]string{
		"CRLF":       crlf,
		"BOM":        "\ufeff" + plain,
		"UTF-16":     utf16,
		"no tabs":    strings.ReplaceAll(plain, "\t", "    "),
		"verbose":    strings.ReplaceAll(plain, "BenchmarkA-2", "BenchmarkA\n    a_test.go:9: took 3 tries\nBenchmarkA-2"),
		"prints":     strings.ReplaceAll(plain, "-2   \t", "-2   \tlistening on 8080 for 2 clients\nlevel: info\n"),
		"timestamps": eachLine(func(line string) string { return "bench\tRun tests\t2026-01-02T03:04:05.6789012Z " + line }),
		"color":      eachLine(func(line string) string { return "\x1b[0;32m" + line + "\x1b[0m" }),
		"JSON":       eachLine(asEvents),
	} {
		if got := ReadResults("file", []byte(text)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: read %+v", name, got)
		}
	}
	if got := ReadResults("file", []byte("PASS\nBenchmarking 3 things\n")); got != nil {
		t.Errorf("a file without results gave %+v", got)
	}
}

func TestBenchmarks(t *testing.T) {
	old := ReadResults("old.txt", []byte(strings.Repeat(plain, 5)))
	edit := strings.NewReplacer("-2 ", "-8 ", " 2000 ", " 1000 ", " 2100 ", " 1050 ", "BenchmarkB/", "BenchmarkC/")
	r, err := Benchmarks(old, ReadResults("new.txt", []byte(edit.Replace(strings.Repeat(plain, 5)))), 0.05)
	if err != nil {
		t.Fatal(err)
	}
	if m := r.Measurements[0]; len(r.Measurements) != 2 || m.Name != "BenchmarkA" || m.Ratio != 0.5 || r.Proof.Outcome != report.Better {
		t.Errorf("got %+v", r.Measurements)
	}
	var codes []string
	for _, w := range r.Warnings {
		codes = append(codes, w.Code)
	}
	if got := strings.Join(codes, " "); got != "one-sided-benchmark one-sided-benchmark different-machines unpaired" {
		t.Errorf("warnings: %s", got)
	}
}

func TestBenchmarksOfOtherPackages(t *testing.T) {
	const run = "BenchmarkA-2 1000 2000 ns/op\n"
	old := ReadResults("old.txt", []byte("pkg: a/shop\n"+run))
	if _, err := Benchmarks(old, ReadResults("fork.txt", []byte("pkg: b/shop\n"+run)), 0.05); err == nil || !strings.Contains(err.Error(), "packages differ, a/shop and b/shop") {
		t.Errorf("got %v, want both packages named", err)
	}
	if _, err := Benchmarks(old, ReadResults("fork.txt", []byte(run)), 0.05); err != nil {
		t.Errorf("without its pkg line: %v", err)
	}
}

func FuzzResults(f *testing.F) {
	f.Add(plain)
	f.Add(eachLine(asEvents))
	f.Fuzz(func(t *testing.T, text string) {
		results := ReadResults("file", []byte(text))
		if results == nil {
			return
		}
		r, err := Benchmarks(results, results, 0.05)
		if err != nil {
			t.Fatal(err)
		}
		if r.Proof.Outcome == report.Better || r.Proof.Outcome == report.Worse {
			t.Errorf("a file is %s than itself", r.Proof.Outcome)
		}
	})
}
