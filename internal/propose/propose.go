// Package propose turns findings into edits that may remove their cost. It proves
// nothing: whoever made a proposal, package fix holds it to the prover.
package propose

import (
	"context"

	"github.com/hone/hone/internal/diagnose"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// A Proposer offers edits. It remembers what it has offered, and so runs out.
type Proposer interface {
	// Propose returns what to try next, or nil.
	Propose(context.Context, State) (*Offer, error)
}

// State is how far a search has come.
type State struct {
	// Code has all the changes that were kept.
	Code      *variant.Variant
	Diagnosis *diagnose.Result
	// Stale says that the diagnosis is of earlier code, as its profile cannot be taken again.
	Stale bool
	Warn  func(...report.Warning)
}

// An Offer is a set of proposals, hottest first, of which any may be taken together.
type Offer struct {
	Proposals []*Proposal
	// Edits returns the new contents of the files that the chosen proposals change in the state's code.
	Edits func(chosen []*Proposal) (map[string][]byte, error)
}

// A Proposal is one change, with the cost that it answers.
type Proposal struct {
	Rule              string
	Package, Function string
	File              string // absolute
	Line              int
	Summary           string
	// Workloads are those in which the cost is high, hottest first.
	Workloads []*record.Workload
}
