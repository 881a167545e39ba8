package report

// A Proof says whether a patch is still correct, and whether it is faster.
type Proof struct {
	Outcome  Outcome   `json:"outcome"`
	Summary  string    `json:"summary,omitempty"`
	Tests    *Check    `json:"tests,omitempty"`
	Race     *Check    `json:"race,omitempty"`
	Behavior *Behavior `json:"behavior,omitempty"`
	// Doubts are the signs that the gain is false, allowed ones too.
	Doubts []Doubt `json:"doubts,omitempty"`
	// PoolMisuse lists the misuses of a sync.Pool that the patch adds.
	PoolMisuse []Finding `json:"pool_misuse,omitempty"`
	// Untested lists the changed lines that no test executes.
	Untested []Location `json:"untested,omitempty"`
	// Gaps say what the chosen checks left unchecked or inconclusive. With -strict, any is a failure.
	Gaps []string `json:"gaps,omitempty"`
}

// Outcome is the result of a measurement or of a whole proof.
type Outcome string

// The outcomes. Only a proof can be broken, suspect or unmeasured.
const (
	Better       Outcome = "better"
	Worse        Outcome = "worse"
	Same         Outcome = "same" // the interval lies within the threshold
	Inconclusive Outcome = "inconclusive"
	Broken       Outcome = "broken"
	Suspect      Outcome = "suspect" // there is a doubt that was not allowed
	Unmeasured   Outcome = "unmeasured"
)

// Fails reports whether the outcome refuses the patch.
func (o Outcome) Fails() bool { return o == Broken || o == Worse || o == Suspect }

// A Check is the result of running the tests, with or without the race detector.
type Check struct {
	Status CheckStatus `json:"status"`
	Reason string      `json:"reason,omitempty"` // why it was skipped
	Ran    int         `json:"ran,omitempty"`    // top-level tests and benchmarks run
	// NewFailures fail only with the patch. Each is "package.Test", or a package alone.
	NewFailures []string `json:"new_failures"`
	// OldFailures fail without the patch too, and Flaky ones only sometimes. Neither counts.
	OldFailures []string `json:"old_failures,omitempty"`
	Flaky       []string `json:"flaky,omitempty"`
	// Output is what the new failures printed.
	Output string `json:"output,omitempty"`
}

// CheckStatus says how a check ended.
type CheckStatus string

// The statuses of a check.
const (
	Passed  CheckStatus = "passed"
	Failed  CheckStatus = "failed"
	Skipped CheckStatus = "skipped"
)

// A Measurement compares one figure of one workload before and after.
type Measurement struct {
	Package string `json:"package"`
	Name    string `json:"name"`
	Unit    string `json:"unit"`
	// Before and After are medians.
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// Ratio is after over before; Low and High bound its interval. Where
	// Before is zero, it is 1 plus After.
	Ratio   float64 `json:"ratio"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
	Outcome Outcome `json:"outcome"`
	// Generated marks a benchmark that hone made from generated inputs.
	Generated bool `json:"generated,omitempty"`

	// The samples are drawn on the HTML page, and saved by -samples.
	BeforeSamples []float64 `json:"-"`
	AfterSamples  []float64 `json:"-"`
}

// Unbounded is the upper end of an interval that too few samples leave open.
const Unbounded = 1e9

// The units that every benchmark has.
const (
	UnitTime   = "sec/op"
	UnitCPU    = "cpu-sec/op"
	UnitBytes  = "B/op"
	UnitAllocs = "allocs/op"
)
