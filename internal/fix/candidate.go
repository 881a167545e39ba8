package fix

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/propose"
	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
)

// A candidate is a proposal, and the entry that the report will have for it.
type candidate struct {
	*propose.Proposal
	change report.Change
	// hotIn are the benchmarks in which its cost is high.
	hotIn []prove.Benchmark
	// own measures this candidate alone, once that is known.
	own *prove.Answer
	// joint says that it gains only together with the rest of its batch.
	joint bool
}

// newCandidate returns the candidate for p, whose edits are those of parts.
func (r *round) newCandidate(p *propose.Proposal, parts ...*propose.Proposal) (*candidate, error) {
	c := &candidate{Proposal: p}
	file, err := filepath.Rel(r.base.Dir(), p.File)
	if err != nil {
		file = p.File
	}
	c.change = report.Change{
		Author: p.Author, Rule: p.Rule, Function: p.Function, Summary: p.Summary, Round: r.number,
		File: filepath.ToSlash(file), Line: r.sources.originalLine(r.base, p.File, p.Line),
	}
	for _, w := range p.Workloads {
		// A saved benchmark may be gone by now.
		if w.Origin == record.FromBenchmark && r.repeatable() {
			c.hotIn = append(c.hotIn, prove.Benchmark{Package: w.Package, Name: w.Name})
		}
	}
	c.change.Diff, err = r.diff(parts...)
	return c, err
}

func proposalsOf(candidates []*candidate) (proposals []*propose.Proposal) {
	for _, c := range candidates {
		proposals = append(proposals, c.Proposal)
	}
	return proposals
}

// diff returns what some proposals change in the code that the round began with.
func (r *round) diff(proposals ...*propose.Proposal) (string, error) {
	files, err := r.offer.Edits(proposals)
	if err != nil {
		return "", err
	}
	patch, err := newPatch(r.root, r.base, r.base.With(files))
	return patch.Diff(), err
}

// pin holds the files that an offer edits to what they were when hone began.
func (s *search) pin(offer *propose.Offer) error {
	files, err := offer.Edits(offer.Proposals)
	if err != nil {
		return err
	}
	fresh, err := s.sources.pin(slices.Sorted(maps.Keys(files)))
	if len(fresh) > 0 && len(s.steps) > 0 {
		s.steps[len(s.steps)-1].after = s.current().With(fresh)
	}
	return err
}
