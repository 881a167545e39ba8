package report

// A Change is one rewrite, or one attempt by an agent, that fix tried.
type Change struct {
	Author Author `json:"author"`
	// Rule is empty for an agent's change.
	Rule     string `json:"rule"`
	Function string `json:"function"`
	// File and Line locate the change in the source as it was before fix ran.
	File    string       `json:"file"`
	Line    int          `json:"line"`
	Summary string       `json:"summary,omitempty"`
	Status  ChangeStatus `json:"status"`
	Reason  string       `json:"reason"`
	// Passed names the checks that a change in the patch passed: tests, race detector and behavior.
	Passed []string `json:"passed,omitempty"`
	// Diff is the change alone, against the source as its round found it.
	Diff  string `json:"diff"`
	Round int    `json:"round,omitempty"`
	// Measurements are the effect of the change. For one of a set that gained nothing, or only as a whole,
	// they are of the set, and Together counts its other changes.
	Measurements []Measurement `json:"measurements,omitempty"`
	Together     int           `json:"together,omitempty"`
}

// Author says who proposed a change.
type Author string

// The authors.
const (
	ByRule  Author = "rule"
	ByAgent Author = "agent"
)

// ChangeStatus says what became of a change.
type ChangeStatus string

// The statuses of a change.
const (
	ChangeKept       ChangeStatus = "kept"
	ChangeRejected   ChangeStatus = "rejected"
	ChangeUnmeasured ChangeStatus = "unmeasured" // safe and hot, but nothing timed it
)

// A Patch is the sum of the changes that fix chose.
type Patch struct {
	Diff string `json:"diff"`
	// Path is where the diff was saved, and Root the folder to apply it in.
	Path string `json:"path"`
	Root string `json:"root"`
	// Written reports whether the user's files were changed.
	Written bool `json:"written"`
}
