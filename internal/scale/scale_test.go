package scale

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/cover"

	"github.com/hone/hone/internal/diagnose"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

var sizes = []int{1000, 2000, 4000, 8000}

type law func(n float64) float64

func once(float64) float64        { return 1 }
func linear(n float64) float64    { return n }
func nLogN(n float64) float64     { return n * math.Log2(n) }
func quadratic(n float64) float64 { return n * n / 2 }

func TestFitPower(t *testing.T) {
	fit := func(f law, samples float64) report.Fit {
		var observations []observation
		for _, size := range sizes {
			observations = append(observations, observation{size, f(float64(size)), samples})
		}
		result, _ := fitPower(observations)
		return result
	}
	if got := fit(quadratic, 0); got != (report.Fit{Exponent: 2, Low: 2, High: 2}) {
		t.Errorf("exact n²: %+v", got)
	}
	if got := fit(nLogN, 0); got.Exponent != 1.13 {
		t.Errorf("n log n: %+v", got)
	}
	if got := fit(linear, 25); got.Exponent != 1 || got.Low != 0.74 {
		t.Errorf("25 samples a size: %+v", got)
	}
	if _, ok := fitPower([]observation{{1, 1, 0}, {2, 0, 0}, {4, 4, 0}}); ok {
		t.Error("two costs were fitted")
	}
}

func TestTakeover(t *testing.T) {
	// n²/500 equals n at 500, and is four fifths of the sum at 2000.
	if got := takeover(2000, 0.8, 2); got != 500 {
		t.Errorf("got %v", got)
	}
}

func TestSeriesByName(t *testing.T) {
	var got []string
	for _, s := range seriesByName(strings.Fields(`
		BenchmarkA/n=100/fast BenchmarkA/n=10/fast BenchmarkA/n=1e3/fast BenchmarkA/n=10/slow
		BenchmarkSHA256/512B BenchmarkSHA256/4KB BenchmarkSHA256/1MiB
		BenchmarkSort1k BenchmarkSort10k BenchmarkSort100k
		BenchmarkLevel/7 BenchmarkLevel/8 BenchmarkLevel/9
		BenchmarkSame/x#01 BenchmarkSame/x#02 BenchmarkSame/x#04`)) {
		got = append(got, fmt.Sprint(s.name, s.sizes()))
	}
	want := []string{"BenchmarkA/n=*/fast[10 100 1000]", "BenchmarkSHA256/*[512 4096 1048576]", "BenchmarkSort*[1000 10000 100000]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

const code = `package p
func Add() {
	for range items { size() } }
func size() int {
	for range items {
		n++ } }
func Push() {
	for range items {
		n++ } }
`

func TestWhoIsBlamed(t *testing.T) {
	file := source.ParseFile("p.go", []byte(code))
	step := func(line int) diagnose.Step {
		at := report.Location{Function: file.DeclAt(line).Name.Name, File: "p.go", Line: line}
		return diagnose.Step{Location: at, Package: "p", Syntax: file}
	}
	for name, test := range map[string]struct {
		lines  []int
		callee string
		counts map[int]law // by line
		time   law
		want   string
	}{
		"the caller of a question":    {[]int{6, 3}, "", map[int]law{2: once, 3: linear, 4: linear, 6: quadratic}, quadratic, "Add"},
		"an action itself":            {[]int{9, 3}, "", map[int]law{2: once, 3: linear, 7: linear, 9: quadratic}, quadratic, "Push"},
		"loops in one function":       {[]int{6, 2}, "", map[int]law{2: once, 4: once, 6: quadratic}, quadratic, "size"},
		"a repeated library call":     {[]int{3}, "strings.Count", map[int]law{2: once, 3: linear}, quadratic, "Add"},
		"own n log n that looks slow": {[]int{6}, "", map[int]law{4: once, 6: nLogN}, quadratic, ""},
		"one sort that looks slow":    {[]int{2}, "slices.Sort", map[int]law{2: once}, quadratic, ""},
		"cache misses in a map":       {[]int{3}, "runtime.mapaccess1", map[int]law{2: once, 3: linear}, quadratic, ""},
		"a linear library call":       {[]int{3}, "strings.Count", map[int]law{2: once, 3: linear}, linear, ""},
	} {
		s := &series{}
		for _, size := range sizes {
			path := diagnose.Path{Share: 0.9, Samples: 100, Callee: profile.ParseSymbol(test.callee)}
			for _, line := range test.lines {
				path.Steps = append(path.Steps, step(line))
			}
			var blocks []cover.ProfileBlock
			for line := range 10 {
				if count := test.counts[line]; count != nil {
					blocks = append(blocks, cover.ProfileBlock{StartLine: line, EndLine: line, Count: int(count(float64(size)))})
				}
			}
			s.points = append(s.points, &point{
				size: size, counts: counts{"p/p.go": blocks}, paths: map[report.Metric][]diagnose.Path{report.CPU: {path}},
				workload: &record.Workload{Wall: time.Second, CPU: time.Second, PerOp: map[string]float64{"ns/op": test.time(float64(size))}},
			})
		}
		got := ""
		for _, f := range s.findings(nil) {
			if got += f.Function; f.Exponent != 2 || f.Cause != report.Quadratic || f.Takeover == 0 {
				t.Errorf("%s: got %+v", name, f)
			}
		}
		if got != test.want {
			t.Errorf("%s: blamed %q, want %q", name, got, test.want)
		}
	}
}
