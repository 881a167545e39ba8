package render

import (
	"slices"

	"github.com/hone/hone/internal/report"
)

var afterProof = map[report.Outcome]string{
	report.Better:       "The patch is better, so keep it.",
	report.Worse:        "The patch is worse, so undo it, or see where the cost went with hone record and hone compare.",
	report.Same:         "Nothing got faster, so keep the patch only for another reason.",
	report.Inconclusive: "The measurements do not settle it: raise -budget, or narrow the work with -bench.",
	report.Broken:       "The patch is broken: mend what is marked ✗, and prove it again.",
	report.Suspect:      "The gain is in doubt: mend the patch or, if you mean the trade, accept it with -allow.",
	report.Unmeasured:   "Its speed is unknown: prove it with the speed check, and a benchmark that reaches the change.",
}

// nextStep says what to do after reading a report. A patch has its own: the command that applies it.
func nextStep(r *report.Report) line {
	switch {
	case r.Error != nil, r.Patch != nil:
		return nil
	case r.History != nil:
		return afterBisecting(r)
	case r.Command == "prove" && r.Proof != nil && r.Proof.Outcome == report.Better && len(r.Proof.Gaps) > 0:
		return say("The patch is better as far as it was checked: look at what is marked ? before you keep it.")
	case r.Command == "prove" && r.Proof != nil:
		return say("%s", afterProof[r.Proof.Outcome])
	case isAccepted(r):
		return say("The check passes, as every slowdown is accepted.")
	case len(r.Findings) == 0 || r.Totals != nil:
		return nil
	case r.Command == "vet":
		return say("Next, mend each misuse, and run hone vet again.")
	}
	// Faster code elsewhere does little for a program that waits.
	waits := r.Verdict != nil && (r.Verdict.Bound == report.BoundContention || r.Verdict.Bound == report.BoundIdle)
	for i, f := range r.Findings {
		if (i == 0 || !waits) && f.Rule != "" && f.Blocked == "" && r.Changes == nil {
			return line{plain.of("Next, run "), symbol.of("hone fix"), plain.of(" on the same target: it can rewrite "), position(f.File, f.Line), plain.of(".")}
		}
	}
	first := r.Findings[max(slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.Advice != report.NoRemedy }), 0)]
	if first.File == "" {
		return nil
	}
	if first.Advice == report.NoRemedy {
		return line{plain.of("Next, let a coding agent look for a better method, with "), symbol.of("hone fix -with"), plain.of(".")}
	}
	return line{
		plain.of("Next, change "), position(first.File, first.Line), plain.of(" and check it with "), symbol.of("hone prove"),
		plain.of(", or let a coding agent try with "), symbol.of("hone fix -with"), plain.of("."),
	}
}
