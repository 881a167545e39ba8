package report

import (
	"fmt"
	"strings"

	"golang.org/x/perf/benchunit"
)

// A Shift is how a finding's cost differs between two profiles.
type Shift struct {
	// Delta is After less Before, as a part of the metric's old total. It is negative for a cost that shrank.
	Delta  float64 `json:"delta"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// Unit is that of a [Cost], followed by "/s", "/op" or "/run" unless it is a level or a plain total.
	Unit string `json:"unit"`
}

// A Total is the whole of a metric in two profiles.
type Total struct {
	Workload string  `json:"workload,omitempty"` // the benchmark, if it is one
	Metric   Metric  `json:"metric"`
	Before   float64 `json:"before"`
	After    float64 `json:"after"`
	Unit     string  `json:"unit"` // as in a [Shift]
}

// Amount spells a value in the unit of a [Shift] for people, such as "12.50ms/s" or "3 objects/op".
func Amount(value float64, unit string) string {
	if rest, ok := strings.CutPrefix(unit, "sec"); ok {
		return benchunit.Scale(value, benchunit.Decimal) + "s" + rest
	}
	if strings.HasPrefix(unit, "B") && value >= 1024 {
		return benchunit.Scale(value, benchunit.Binary) + unit
	}
	if value < 1000 {
		return fmt.Sprintf("%.3g %s", value, unit)
	}
	return benchunit.Scale(value, benchunit.Decimal) + " " + unit
}
