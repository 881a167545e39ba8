package prove

import (
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/source"
)

const benchmarks = `package p

var size = 5000

func input() []int { return make([]int, size) }

func BenchmarkTotal(b *testing.B) {
	lines := input()
	for i := 0; i < b.N; i++ {
		sink = total(lines, "EUR")
	}
}

func spread(b *testing.B) { b.RunParallel(nil) }

func BenchmarkSpread(b *testing.B) { spread(b) }
`

func edited(pairs ...string) testCode {
	return readTestCode(source.ParseFile("p_test.go", []byte(strings.NewReplacer(pairs...).Replace(benchmarks))))
}

func TestSameWork(t *testing.T) {
	api := []string{"total", "appendTotal"}
	for _, test := range []struct {
		edits  []string
		same   bool
		shrunk string
	}{
		{[]string{"sink = total(", "buf = appendTotal(buf[:0], "}, true, ""},
		{[]string{"total(", "appendTotal(nil, ", "i := 0; i < b.N; i++", "b.Loop()"}, true, ""},
		{[]string{"5000", "200"}, false, "5000 became 200"},
		{[]string{"5000", "9000"}, false, ""},
		{[]string{"total(lines", "total(lines[:10]"}, false, ""},
		{[]string{"lines := input()", "lines := input(); lines = lines[:10]"}, false, ""},
		{[]string{`"EUR"`, `""`}, false, ""},
	} {
		same, shrunk := edited().work("BenchmarkTotal", api).keptIn(edited(test.edits...).work("BenchmarkTotal", api))
		if same != test.same || shrunk != test.shrunk {
			t.Errorf("%q: got %v, %q", test.edits, same, shrunk)
		}
	}
}

func TestBenchmarksAreReadWithTheirHelpers(t *testing.T) {
	if got := edited().parallelBenchmarks(); !slices.Equal(got, []string{"BenchmarkSpread"}) {
		t.Errorf("the parallel ones are %v", got)
	}
	if code := edited("5000", "batch"); !code.uses("BenchmarkTotal", "batch") || code.uses("BenchmarkSpread", "batch") || code.uses("BenchmarkTotal", "lines") {
		t.Error("only BenchmarkTotal uses batch, and lines is its own")
	}
	old, updated := edited(), edited("5000", "200", "spread(b)", "spread(b) /* at once */")
	if old.text("BenchmarkTotal") == updated.text("BenchmarkTotal") || old.text("BenchmarkSpread") != updated.text("BenchmarkSpread") {
		t.Error("only BenchmarkTotal is edited")
	}
}
