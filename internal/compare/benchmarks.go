// Package compare says what differs between two profiles, two saved benchmark
// outputs, or two commands.
package compare

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
)

// enoughRuns is the -count below which an interval is seldom narrow enough to tell.
const enoughRuns = 6

// Results are the runs in one saved output of "go test -bench".
type Results struct {
	Name string // of the file

	order   []benchmark
	samples map[benchmark]map[string][]float64 // by unit
	cpu     string
	failed  bool
}

type benchmark struct{ pkg, name string }

// ReadResults finds the benchmark results in a file as people save it: from -v or
// -json, in any encoding, with log lines between and CI timestamps before them.
// It returns nil if there are none.
func ReadResults(name string, data []byte) *Results {
	r := &Results{Name: name, samples: map[benchmark]map[string][]float64{}}
	text := unwrapJSON(escapes.ReplaceAll(record.PlainText(data), nil))
	r.failed = failure.Match(text)
	for reader := benchfmt.NewReader(bytes.NewReader(resultLines(text)), name); reader.Scan(); {
		if result, ok := reader.Result().(*benchfmt.Result); ok {
			r.add(result)
		}
	}
	if len(r.order) == 0 {
		return nil
	}
	return r
}

func (r *Results) add(result *benchfmt.Result) {
	b := benchmark{result.GetConfig("pkg"), "Benchmark" + result.Name.String()}
	if r.samples[b] == nil {
		r.samples[b], r.order = map[string][]float64{}, append(r.order, b)
	}
	for _, v := range result.Values {
		if !math.IsNaN(v.Value) && !math.IsInf(v.Value, 0) {
			r.samples[b][v.Unit] = append(r.samples[b][v.Unit], v.Value)
		}
	}
	r.cpu = result.GetConfig("cpu")
}

var (
	escapes    = regexp.MustCompile("\x1b\\[[0-9;]*[a-zA-Z]|\x16")
	failure    = regexp.MustCompile(`(?m)(^|\s)(--- FAIL: |FAIL\s*$|panic: )`)
	configLine = regexp.MustCompile(`(?:^|\s)((?:pkg: \S+|cpu: .*\S))\s*$`)
	// A benchmark that prints leaves its name on one line, and its figures on a later one.
	nameField = regexp.MustCompile(`(?:^|\s)(Benchmark[^\sa-z]\S*|Benchmark)(?:\s*\t| +\d+ +\d)`)
	figures   = regexp.MustCompile(`(?:^|\s)(\d+(?:\s+[-+\d.eE]+ \S+)+)\s*$`)
)

// unwrapJSON turns the events of "go test -json" back into text. Packages are
// tested at once, and a line may come in pieces, so each is pieced together apart.
func unwrapJSON(text []byte) []byte {
	var plain []byte
	byPackage := map[string][]byte{}
	for line := range bytes.Lines(text) {
		var event struct{ Action, Package, Output string }
		if i := bytes.Index(line, []byte(`{"`)); i < 0 || json.Unmarshal(line[i:], &event) != nil || event.Action == "" {
			plain = append(plain, line...)
			continue
		}
		byPackage[event.Package] = append(byPackage[event.Package], event.Output...)
	}
	for _, pkg := range slices.Sorted(maps.Keys(byPackage)) {
		plain = append(append(plain, '\n'), byPackage[pkg]...)
	}
	return plain
}

// resultLines keeps only what benchfmt should read, each result whole and at the start of a line.
func resultLines(text []byte) []byte {
	var out bytes.Buffer
	name := ""
	for line := range strings.Lines(string(text)) {
		if m := configLine.FindStringSubmatch(line); m != nil && name == "" {
			out.WriteString(m[1] + "\n")
			continue
		}
		whole := false
		if at := nameField.FindStringSubmatchIndex(line); at != nil {
			name, line, whole = line[at[2]:at[3]], line[at[3]:], true
		}
		if m := figures.FindStringSubmatch(line); m != nil && name != "" && (whole || strings.Contains(m[1], "/op")) {
			out.WriteString(name + " " + m[1] + "\n")
			name = ""
		} else if failure.MatchString(line) || strings.Contains(line, "--- SKIP") {
			name = ""
		}
	}
	return out.Bytes()
}

var procsSuffix = regexp.MustCompile(`-\d+$`)

// Benchmarks compares two saved outputs.
func Benchmarks(before, after *Results, threshold float64) (*report.Report, error) {
	r := &report.Report{}
	pairs, alone := match(before, after)
	if len(pairs) == 0 {
		return nil, nothingInCommon(before, after)
	}
	fewest := math.MaxInt
	var outcomes []report.Outcome
	for _, pair := range pairs {
		old, updated := before.samples[pair[0]], after.samples[pair[1]]
		units := slices.DeleteFunc(slices.Collect(maps.Keys(old)), func(unit string) bool { return updated[unit] == nil })
		measure.SortUnits(units)
		var figures measure.Figures
		for _, unit := range units {
			m := measure.Unpaired(unit, old[unit], updated[unit], threshold, len(pairs))
			m.Package, m.Name = pair[1].pkg, displayName(pair[1], after)
			figures, fewest = append(figures, m), min(fewest, len(old[unit]), len(updated[unit]))
		}
		if figures != nil {
			r.Measurements, outcomes = append(r.Measurements, figures...), append(outcomes, figures.Outcome(threshold))
		}
	}
	outcome := measure.Overall(outcomes)
	r.Proof = &report.Proof{Outcome: outcome, Summary: measure.Describe(outcome, r.Measurements, threshold)}
	r.Warnings = append(alone, caveats(before, after, fewest)...)
	return r, nil
}

func nothingInCommon(before, after *Results) error {
	old, updated := before.order[0], after.order[0]
	why := "the first of each is " + old.name + " and " + updated.name
	if old.pkg != "" && updated.pkg != "" && !slices.ContainsFunc(after.order, func(b benchmark) bool { return b.pkg == old.pkg }) {
		why = "their packages differ, " + old.pkg + " and " + updated.pkg + "; to compare by name alone, delete the pkg: lines of one file"
	}
	return report.Errorf("nothing-in-common", "%s and %s have no benchmark in common: %s", before.Name, after.Name, why)
}

// match pairs the benchmarks by name. Failing that, it overlooks the suffix for
// GOMAXPROCS, and then the package, where that leaves one candidate.
func match(before, after *Results) (pairs [][2]benchmark, warnings []report.Warning) {
	olds, news := slices.Clone(before.order), slices.Clone(after.order)
	for _, key := range []func(benchmark) benchmark{
		func(b benchmark) benchmark { return b },
		func(b benchmark) benchmark { return benchmark{b.pkg, withoutProcs(b, before, after)} },
		func(b benchmark) benchmark { return benchmark{name: b.name} },
	} {
		oldsBy, newsBy := groupBy(olds, key), groupBy(news, key)
		for _, old := range slices.Clone(olds) {
			if k := key(old); len(oldsBy[k]) == 1 && len(newsBy[k]) == 1 && (k.pkg != "" || old.pkg == "" || newsBy[k][0].pkg == "") {
				pairs = append(pairs, [2]benchmark{old, newsBy[k][0]})
				olds = slices.DeleteFunc(olds, func(b benchmark) bool { return b == old })
				news = slices.DeleteFunc(news, func(b benchmark) bool { return b == newsBy[k][0] })
			}
		}
	}
	for i, alone := range [][]benchmark{olds, news} {
		var names []string
		for _, b := range alone {
			names = append(names, b.name)
		}
		if names != nil {
			warnings = append(warnings, report.Warningf("one-sided-benchmark", "only in %s, so not compared: %s", []*Results{before, after}[i].Name, report.Some(names)))
		}
	}
	return pairs, warnings
}

func groupBy(benchmarks []benchmark, key func(benchmark) benchmark) map[benchmark][]benchmark {
	groups := map[benchmark][]benchmark{}
	for _, b := range benchmarks {
		groups[key(b)] = append(groups[key(b)], b)
	}
	return groups
}

// procs returns the suffix that all of a file's names share, which is that for GOMAXPROCS.
func (r *Results) procs() string {
	suffix := procsSuffix.FindString(r.order[0].name)
	if slices.ContainsFunc(r.order, func(b benchmark) bool { return !strings.HasSuffix(b.name, suffix) }) {
		return ""
	}
	return suffix
}

func displayName(b benchmark, in *Results) string { return strings.TrimSuffix(b.name, in.procs()) }

func withoutProcs(b benchmark, before, after *Results) string {
	if before.samples[b] != nil {
		return displayName(b, before)
	}
	return displayName(b, after)
}

func caveats(before, after *Results, fewest int) []report.Warning {
	var warnings []report.Warning
	for _, r := range []*Results{before, after} {
		if r.failed {
			warnings = append(warnings, report.Warningf("benchmark-failed", "%s holds a failure, so its results may be incomplete", r.Name))
		}
	}
	if before.cpu != after.cpu && before.cpu != "" && after.cpu != "" || before.procs() != after.procs() {
		warnings = append(warnings, report.Warningf("different-machines", "the two runs had different processors or GOMAXPROCS, so the code is not all that differs"))
	}
	if fewest < enoughRuns {
		warnings = append(warnings, report.Warningf("few-samples", "a benchmark has only %s on one side: use -count=10", report.Count(fewest, "run")))
	}
	return append(warnings, report.Warningf("unpaired",
		"the two sides did not run in pairs, so a machine that drifted between them looks like a change in time; 'hone prove' pairs them"))
}
