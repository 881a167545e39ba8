package diagnose

import (
	"fmt"
	"strings"
	"time"

	"github.com/hone/hone/internal/report"
)

var metricNames = map[report.Metric]string{
	report.CPU:          "the CPU time",
	report.Wall:         "the waiting",
	report.AllocObjects: "the objects allocated",
	report.AllocSpace:   "the bytes allocated",
	report.InuseSpace:   "the live heap",
	report.Mutex:        "the waiting for locks",
	report.Block:        "the waiting",
	report.Goroutines:   "the goroutines",
}

func percent(share float64) string {
	if share > 0 && share < 0.0095 {
		return fmt.Sprintf("%.1g%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func formatSeconds(seconds float64) string {
	d := time.Duration(seconds * float64(time.Second))
	unit := time.Nanosecond
	for d >= 100*unit && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit).String()
}

func formatBytes(n float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for n >= 1000 && len(units) > 1 {
		n, units = n/1024, units[1:]
	}
	return fmt.Sprintf("%.3g %s", n, units[0])
}

// formatSeries lists up to five values, evenly chosen.
func formatSeries(values []float64, format func(float64) string) string {
	n := min(len(values), 5)
	var words []string
	for i := range n {
		words = append(words, format(values[i*(len(values)-1)/(n-1)]))
	}
	return strings.Join(words, " → ")
}

// sentence makes a sentence of a phrase.
func sentence(phrase string) string {
	if phrase == "" {
		return ""
	}
	return strings.ToUpper(phrase[:1]) + strings.TrimSuffix(phrase[1:], ".") + "."
}
