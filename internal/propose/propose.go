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
	Recording *record.Recording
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
	// Attempt is set if the proposals are the parts of one free-form patch. Without
	// it, each is a rewrite whose preconditions were checked, and stands alone.
	Attempt *Attempt
}

// An Attempt is a patch that nothing vouches for.
type Attempt struct {
	Proposal
	// Failure says why there is no patch after all.
	Failure string
	// LeftOut describes the edits that may never be kept.
	LeftOut []string
	// Answer is told what became of it, and why, in all the detail that a next attempt needs.
	Answer func(c report.Change, why string)
}

// A Proposal is one change, with the cost that it answers.
type Proposal struct {
	Author            report.Author
	Rule              string
	Package, Function string
	File              string // absolute
	Line              int
	Summary           string
	// Workloads are those in which the cost is high, hottest first.
	Workloads []*record.Workload
}
