package report

// PGO describes a profile for profile-guided optimization.
type PGO struct {
	// Matched is the share of the profile's hot call weight that still matches a call in the source.
	Matched *float64 `json:"matched,omitempty"`
}
