package report

// A Flame is the call tree of one metric, without the branches that are too thin to draw.
type Flame struct {
	Metric   Metric     `json:"metric"`
	Unit     string     `json:"unit"`               // as in [Cost]
	Workload string     `json:"workload,omitempty"` // the benchmark, if there is one
	Root     *FlameNode `json:"root"`               // has no function; its value is the total
	// Functions has each function's whole cost, calls included, of which Root may lack the thin branches. They have no children.
	Functions []*FlameNode `json:"functions,omitempty"`
}

// A FlameNode is a function, as called by the nodes above it. Its children,
// heaviest first, may add up to less than its value.
type FlameNode struct {
	Function string  `json:"function"`
	Value    float64 `json:"value"`
	Before   float64 `json:"before,omitempty"` // in a comparison, the old side's value
	Own      bool    `json:"own,omitempty"`    // the user's code, test files aside
	// From is the line of the caller that makes the call, where the caller is the user's code.
	From     int          `json:"from,omitempty"`
	Children []*FlameNode `json:"children,omitempty"`
}

// A Listing is the source of a hot function. A long one keeps only the lines near its costs.
type Listing struct {
	Function string       `json:"function"`
	File     string       `json:"file"`
	Workload string       `json:"workload,omitempty"` // the benchmark that the shares are of
	Lines    []ListedLine `json:"lines"`
}

// A ListedLine is a line of source, with its share of each metric, calls included.
type ListedLine struct {
	Number int                `json:"number"`
	Text   string             `json:"text"`
	Shares map[Metric]float64 `json:"shares,omitempty"`
}
