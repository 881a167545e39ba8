package report

// PGO describes a profile for profile-guided optimization. Each command fills in what it knows.
type PGO struct {
	Package string `json:"package,omitempty"` // the main package
	Profile string `json:"profile,omitempty"`

	// Inputs and Samples count what was merged. HotEdges are the call edges that the compiler treats as hot.
	Inputs   int   `json:"inputs,omitempty"`
	Samples  int64 `json:"samples,omitempty"`
	Edges    int   `json:"edges,omitempty"`
	HotEdges int   `json:"hot_edges,omitempty"`

	// Matched is the share of the profile's hot call weight that still matches a call in the source.
	Matched *float64 `json:"matched,omitempty"`
	// Own is the share of all hot weight that lies in calls written in the user's code, of which Matched is a part.
	Own float64 `json:"own,omitempty"`
	// Unchecked says that there are no such calls, so that Matched shows nothing.
	Unchecked bool `json:"unchecked,omitempty"`
	// Min is the least Matched that passes a check.
	Min float64 `json:"min,omitempty"`
	// Lost lists the hot calls that do not match, or did not before a rebase, heaviest first.
	Lost []LostCall `json:"lost,omitzero"`
	// MatchedBefore is Matched before a rebase, and Moved counts the edges that it changed.
	MatchedBefore *float64 `json:"matched_before,omitempty"`
	Moved         int      `json:"moved,omitempty"`

	// Applied says whether Binary was built with a profile.
	Binary  string `json:"binary,omitempty"`
	Applied *bool  `json:"applied,omitempty"`

	// Geomean is the geometric mean of the ratios of time, with PGO over without.
	Geomean float64 `json:"geomean,omitempty"`
	// SizeBefore and SizeAfter are the program's bytes without and with PGO.
	SizeBefore int64      `json:"size_before,omitempty"`
	SizeAfter  int64      `json:"size_after,omitempty"`
	Decisions  []Decision `json:"decisions,omitzero"`
}

// A LostCall is a hot call of a profile that the compiler no longer finds.
type LostCall struct {
	Caller string  `json:"caller"`
	Callee string  `json:"callee"`
	Share  float64 `json:"share"` // of the weight that Matched is a part of
	Fate   string  `json:"fate"`
	Detail string  `json:"detail"`
	// File and Line are where the call is now, or else its caller.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// The fates of a lost call. A rebase recovers all but the deleted.
const (
	CallShifted = "shifted"
	CallRenamed = "renamed"
	CallDeleted = "deleted"
)

// A Decision is something that the compiler did to a call only because of the profile.
type Decision struct {
	Action string `json:"action"`
	Callee string `json:"callee"`
	File   string `json:"file"`
	Line   int    `json:"line"`
}

// The actions of a decision.
const (
	Inlined       = "inlined"
	Devirtualized = "devirtualized"
)
