package report

// A Tuning is the runtime settings that help a program, with the evidence.
type Tuning struct {
	// Env holds the settings that were measured to win. It is empty if none was.
	Env map[string]string `json:"env"`
	// Estimate holds those that the model alone suggests, for a service that could not be restarted.
	Estimate map[string]string `json:"estimate,omitempty"`
	Summary  string            `json:"summary"`
	// Growth says what the settings do if the live heap grows.
	Growth string `json:"growth,omitempty"`

	// Memory is the bytes within which the advice stays, and MemorySource says why so many.
	Memory       int64  `json:"memory"`
	MemorySource string `json:"memory_source"`
	// LiveHeap is the most bytes that a collection found in use.
	LiveHeap int64 `json:"live_heap"`
	// CollectorShare is the collector's part of today's CPU time.
	CollectorShare float64 `json:"collector_share"`

	// Curve is the model's CPU time against peak memory, as GOGC rises.
	Curve []Trial `json:"curve,omitempty"`
	// Trials are the settings that were run, today's first. Only the report's measurements confirm a gain.
	Trials []Trial `json:"trials,omitempty"`
	// P99Before and P99After are the latencies, in seconds, of one traced run without and with Env.
	P99Before float64 `json:"p99_before,omitempty"`
	P99After  float64 `json:"p99_after,omitempty"`
}

// A Trial is what some settings cost.
type Trial struct {
	Env map[string]string `json:"env"`
	// CPU and Time are ratios to today's. The model gives no Time.
	CPU        float64 `json:"cpu"`
	Time       float64 `json:"time,omitempty"`
	PeakMemory int64   `json:"peak_memory"`
}
