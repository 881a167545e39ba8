package report

import "cmp"

// A Verdict says what limits the program as a whole.
type Verdict struct {
	Bound   Bound  `json:"bound"`
	Summary string `json:"summary"`
	// Breakdown divides the CPU time among the runtime's activities and the program's own code.
	Breakdown []Portion `json:"breakdown,omitempty"`
	// Ceiling is the most of a workload's CPU time that mending every finding could save, from 0 to 1.
	Ceiling float64 `json:"ceiling,omitempty"`
	// Workloads holds a verdict on each workload, if their bounds differ. Bound is then the commonest.
	Workloads []WorkloadVerdict `json:"workloads,omitempty"`
}

// A WorkloadVerdict is the [Verdict] on one of several workloads.
type WorkloadVerdict struct {
	Workload  string    `json:"workload"`
	Bound     Bound     `json:"bound"`
	Summary   string    `json:"summary"`
	Breakdown []Portion `json:"breakdown,omitempty"`
	Ceiling   float64   `json:"ceiling,omitempty"`
}

// A Portion is a named part of a total.
type Portion struct {
	Name  string  `json:"name"`
	Share float64 `json:"share"`
}

// Bound names the resource that limits a program.
type Bound string

// The bounds.
const (
	BoundGC         Bound = "gc" // allocation and collection
	BoundKernel     Bound = "kernel"
	BoundContention Bound = "contention"
	BoundCPU        Bound = "cpu"
	BoundIdle       Bound = "idle"
	BoundUnknown    Bound = "unknown" // too few samples
)

// NoRemedy is the advice where nothing is known to be wasted.
const NoRemedy = "hone knows no way to make it cheaper."

// A Finding is one cause of cost, at a line of the user's own code.
type Finding struct {
	Cause    Cause  `json:"cause"`
	Function string `json:"function"`
	// File is relative to the working directory when the source is at hand.
	File   string `json:"file"`
	Line   int    `json:"line"`
	Source string `json:"source,omitempty"` // the text of that line

	Metric Metric `json:"metric,omitempty"`
	// Share is the finding's part of the metric's total, from 0 to 1.
	Share float64 `json:"share"`
	// ShareError is half the width of Share's 95% sampling interval.
	ShareError float64 `json:"share_error,omitempty"`

	// Holder is the variable that keeps the memory alive, such as "main.sessions.byUser[...]".
	Holder string `json:"holder,omitempty"`

	// Ceiling is the most of the workload's CPU time that mending it could save: its own, and the collector's for its garbage.
	Ceiling float64 `json:"ceiling,omitempty"`

	// Fit is how the cost grows with the input. Only scale sets it.
	*Fit
	// Takeover is the size from which the cost is more than all the rest.
	Takeover float64 `json:"takeover,omitempty"`

	// Shift is how the cost changed. Only compare sets it.
	*Shift

	// Workload names the benchmark that the shares are of: the one in which the finding weighs most.
	Workload string `json:"workload,omitempty"`
	// Costs holds the finding's part of every metric in which it has one, Metric first.
	Costs []Cost `json:"costs,omitempty"`

	Summary string `json:"summary"`
	Advice  string `json:"advice,omitempty"`
	// Blocked is the precondition that keeps a rule from rewriting the line.
	Blocked string `json:"blocked,omitempty"`
	// Rule names the rewrite that removes the cost, if there is one.
	Rule string `json:"rule,omitempty"`
	// Diff is that rewrite, unproved. It is filled in only for SARIF.
	Diff string `json:"-"`
	// SparePut is the line of File, if any, whose deletion ends a pool's misuse and changes nothing else.
	SparePut int      `json:"-"`
	Callers  []Caller `json:"callers,omitempty"`
	// Related are the other lines with the same cause, and the evidence for it.
	Related []Location `json:"related,omitempty"`
}

// Place puts the finding at a location.
func (f *Finding) Place(at Location) {
	f.Function, f.File, f.Line, f.Source = at.Function, at.File, at.Line, at.Source
}

// A Cost is a finding's part of one metric.
type Cost struct {
	Metric Metric  `json:"metric"`
	Share  float64 `json:"share"`
	// Value is in Unit: "sec", "B", "objects" or "goroutines". PerOp is the same for one
	// iteration of a benchmark, and zero where that is not known.
	Value float64 `json:"value"`
	PerOp float64 `json:"per_op,omitempty"`
	Unit  string  `json:"unit"`
}

// A Caller is a function through which a share of a finding's cost is reached.
type Caller struct {
	Function string  `json:"function"`
	Share    float64 `json:"share"`
}

// A Location is a line of source, with the reason it is mentioned.
type Location struct {
	Function string `json:"function,omitempty"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Note     string `json:"note,omitempty"`
	Source   string `json:"source,omitempty"` // the text of the line
	// Share is the line's part of the finding's metric, where it has one of its own.
	Share float64 `json:"share,omitempty"`
}

// Metric names what a profile counts.
type Metric string

// The metrics.
const (
	CPU          Metric = "cpu"
	Wall         Metric = "wall"
	AllocObjects Metric = "alloc_objects"
	AllocSpace   Metric = "alloc_space"
	InuseSpace   Metric = "inuse_space"
	Mutex        Metric = "mutex"
	Block        Metric = "block"
	Goroutines   Metric = "goroutines"
	Tail         Metric = "tail" // the time that the slowest 1% of requests spent beyond the median's
)

var metricNames = map[Metric]string{
	CPU:          "CPU time",
	Wall:         "wall time",
	AllocObjects: "allocations",
	AllocSpace:   "bytes allocated",
	InuseSpace:   "live heap",
	Mutex:        "lock waits",
	Block:        "blocked time",
	Goroutines:   "goroutines",
	Tail:         "the slowest requests' delay",
}

// Name returns what readers call the metric.
func (m Metric) Name() string { return cmp.Or(metricNames[m], string(m)) }

// Cause names why a line is costly.
type Cause string

// The causes.
const (
	RepeatedSetup  Cause = "repeated-setup"
	Formatting     Cause = "formatting"
	StringBuilding Cause = "string-building"
	Conversion     Cause = "conversion"
	Splitting      Cause = "splitting"
	Growth         Cause = "growth"
	Escape         Cause = "escape"
	Allocation     Cause = "allocation"
	Copying        Cause = "copying"
	Reflection     Cause = "reflection"
	Quadratic      Cause = "quadratic"
	UnusedWork     Cause = "unused-work"
	Contention     Cause = "contention"
	Syscalls       Cause = "syscalls"
	RoundTrips     Cause = "round-trips"
	Leak           Cause = "leak"
	Retention      Cause = "retention" // much memory is held, and it is not growing
	Sleep          Cause = "sleep"
	PoolMisuse     Cause = "pool-misuse"
	Compute        Cause = "compute" // hot, with no known cause
)

// Compare orders locations by file and line.
func (l Location) Compare(m Location) int {
	return cmp.Or(cmp.Compare(l.File, m.File), cmp.Compare(l.Line, m.Line))
}
