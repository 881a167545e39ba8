package report

// Latency is how long requests took, in seconds, and why the slowest took longer.
type Latency struct {
	// Of says what counts as a request, such as "HTTP requests".
	Of       string  `json:"of"`
	Requests int     `json:"requests"`
	P50      float64 `json:"p50"`
	P90      float64 `json:"p90"`
	P99      float64 `json:"p99"`
	Max      float64 `json:"max"`
	// Tail is what one of the slowest 1% spent beyond a typical request, on average, and Breakdown divides it.
	Tail      float64   `json:"tail,omitempty"`
	Breakdown []Portion `json:"breakdown,omitempty"`
	// Histogram and Timeline are filled in only for the HTML page. The timeline is that of one of the slowest 1%.
	Histogram []Bin     `json:"histogram,omitempty"`
	Timeline  []Stretch `json:"timeline,omitempty"`
}

// A Bin counts the requests that took between two times.
type Bin struct {
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	Count int     `json:"count"`
}

// A Stretch is a time during which a request did one thing.
type Stretch struct {
	Start   float64 `json:"start"`
	Seconds float64 `json:"seconds"`
	State   string  `json:"state"`
	In      string  `json:"in,omitempty"` // the function that the request was in
	By      string  `json:"by,omitempty"` // the function that held it up
	Region  string  `json:"region,omitempty"`
}

// Memory divides the memory of a process at the end of its run, in bytes.
type Memory struct {
	// Resident and Peak are zero where the system does not give them.
	Resident int64        `json:"resident,omitempty"`
	Peak     int64        `json:"peak,omitempty"`
	Parts    []MemoryPart `json:"parts"`
	// Untouched is how much of the parts the runtime has reserved, and the system has not had to supply.
	Untouched int64 `json:"untouched,omitempty"`
}

// A MemoryPart is one use of memory.
type MemoryPart struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
}

// A LabelCost is the part of a metric whose samples have one pprof label.
type LabelCost struct {
	Key    string  `json:"key"`
	Value  string  `json:"value"`
	Metric Metric  `json:"metric"`
	Share  float64 `json:"share"`
}
