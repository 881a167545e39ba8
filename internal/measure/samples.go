package measure

import (
	"io"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/hone/hone/internal/report"
)

// WriteSamples writes the raw samples in Go's benchmark format. The sides are
// told apart by the key "side", so "benchstat -col side FILE" compares them.
func WriteSamples(w io.Writer, measurements []report.Measurement) error {
	writer := benchfmt.NewWriter(w)
	for _, side := range []string{"old", "new"} {
		for _, figures := range Group(measurements) {
			for _, result := range figures.results(side) {
				if err := writer.Write(result); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// Group gathers the measurements of each workload, which must be adjacent.
func Group(measurements []report.Measurement) []Figures {
	var groups []Figures
	for i, m := range measurements {
		if i == 0 || m.Package != measurements[i-1].Package || m.Name != measurements[i-1].Name {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], m)
	}
	return groups
}

func (f Figures) results(side string) []*benchfmt.Result {
	name, isBenchmark := strings.CutPrefix(f[0].Name, "Benchmark")
	if !isBenchmark {
		name = "Process"
	}
	config := []benchfmt.Config{{Key: "side", Value: []byte(side), File: true}}
	if f[0].Package != "" {
		config = append(config, benchfmt.Config{Key: "pkg", Value: []byte(f[0].Package), File: true})
	}
	var results []*benchfmt.Result
	for _, m := range f {
		samples := m.BeforeSamples
		if side == "new" {
			samples = m.AfterSamples
		}
		for i, value := range samples {
			if i == len(results) {
				results = append(results, &benchfmt.Result{Config: config, Name: benchfmt.Name(name), Iters: 1})
			}
			results[i].Values = append(results[i].Values, benchfmt.Value{Value: value, Unit: m.Unit})
		}
	}
	return results
}
