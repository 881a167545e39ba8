package report

// Behavior is the result of calling the old and the new code with the same inputs.
type Behavior struct {
	Status      BehaviorStatus `json:"status"`
	Reason      string         `json:"reason,omitempty"` // why nothing was checked
	Checked     []string       `json:"checked"`
	Unchecked   []Unchecked    `json:"unchecked"`
	Differences []Difference   `json:"differences"`

	Calls        int        `json:"calls,omitempty"` // compared
	ChangedLines int        `json:"changed_lines,omitempty"`
	ReachedLines int        `json:"reached_lines,omitempty"` // of those, the ones that a compared call ran
	Unreached    []Location `json:"unreached,omitempty"`
}

// BehaviorStatus sums up a [Behavior].
type BehaviorStatus string

// The statuses of a comparison of behavior.
const (
	BehaviorSame      BehaviorStatus = "same" // no difference found
	BehaviorDiffers   BehaviorStatus = "differs"
	BehaviorPartial   BehaviorStatus = "partial" // the same, but some changed functions are unchecked
	BehaviorUnchecked BehaviorStatus = "unchecked"
)

// Unchecked is a changed function whose behavior could not be compared.
type Unchecked struct {
	Function string `json:"function"`
	Reason   string `json:"reason"`
	// Hangs says that the new code does not finish on a small input, and the old code does.
	Hangs bool `json:"hangs,omitempty"`
	// Slow says that it does finish, but takes hundreds of times as long in each call.
	Slow bool `json:"slow,omitempty"`
}

// A Difference is an input on which the old and the new code disagree.
type Difference struct {
	Function string `json:"function"`
	Input    string `json:"input"`
	Before   string `json:"before"`
	After    string `json:"after"`
	// Test is a Go test that passes before the patch and fails after it.
	Test string `json:"test,omitempty"`
}
