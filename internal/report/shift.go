package report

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
