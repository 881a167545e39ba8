package report

// A Scaling is how one benchmark's cost grows with the size of its input.
type Scaling struct {
	Package string `json:"package"`
	Name    string `json:"name"` // with * where a sub-benchmark's name has the size
	Sizes   []int  `json:"sizes"`
	// Curves holds, for time and then for memory, the whole benchmark and each of its costly functions.
	Curves []Curve `json:"curves"`
}

// A Curve is the cost of one operation at each size, calls included.
type Curve struct {
	Function string    `json:"function,omitempty"` // empty for the whole benchmark
	Unit     string    `json:"unit"`               // UnitCPU or UnitBytes
	Values   []float64 `json:"values"`
	Fit
}

// A Fit says that a cost grows as the size to some power.
type Fit struct {
	Exponent float64 `json:"exponent"`
	// Low and High bound the exponent's 95% interval.
	Low  float64 `json:"exponent_low"`
	High float64 `json:"exponent_high"`
}
