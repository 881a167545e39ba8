package report

import "slices"

// Slowdowns are the benchmarks that a branch makes slower, by whether a commit trailer accepts that.
type Slowdowns struct {
	Accepted []string `json:"accepted,omitempty"`
	Refused  []string `json:"refused,omitempty"`
}

// Fails reports whether r's proof refuses the patch, for anything but the slowdowns that are accepted.
func (r *Report) Fails() bool {
	if s := r.Slowdowns; r.Proof.Outcome == Worse && s != nil && s.Accepted != nil {
		return s.Refused != nil || r.Proof.Doubt() != nil
	}
	return r.Proof.Outcome.Fails()
}

// Accepts reports whether a finding is of a slowdown that is meant.
func (r *Report) Accepts(f Finding) bool {
	return r.Slowdowns != nil && slices.Contains(r.Slowdowns.Accepted, f.Workload)
}
