package render

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
)

var changeMarks = map[report.ChangeStatus]span{
	report.ChangeKept: checkMark, report.ChangeRejected: crossMark, report.ChangeUnmeasured: queryMark,
}

// changeEntry names a change, and says what it does.
func changeEntry(c report.Change) entry {
	return entry{
		marker: changeMarks[c.Status],
		title:  fields(position(c.File, c.Line), strong.of(cmp.Or(c.Rule, string(c.Author))), function(c.Function)),
		body:   blocks{say("%s", imperative(c.Summary))},
	}
}

// fate says what was measured of a change, or why it was not kept.
func fate(c report.Change) line {
	label, reason := good.of("Measured:"), shortening(c.Reason, c.Function)
	switch {
	case c.Status == report.ChangeRejected:
		label = bad.of("Rejected:")
	case c.Status == report.ChangeUnmeasured && strings.HasPrefix(reason, "in the patch unmeasured"):
		return line{unsure.of(sentence(reason))}
	case c.Status == report.ChangeUnmeasured:
		label = unsure.of("Unmeasured:")
	}
	return line{label, plain.of(" " + stop(reason))}
}

// passed names the checks that a change went through.
func passed(c report.Change) line {
	if c.Passed == nil {
		return nil
	}
	return line{good.of("Passed:"), plain.f(" %s.", strings.Join(c.Passed, ", "))}
}

func withFate(_ int, c report.Change) block {
	e := changeEntry(c)
	e.body = append(e.body, fate(c))
	return list{entries: []entry{e}}
}

// changes describes every change: the kept, then the unmeasured, then the rejected.
func changes(r *report.Report, describe func(index int, c report.Change) block) blocks {
	var all blocks
	for _, status := range []report.ChangeStatus{report.ChangeKept, report.ChangeUnmeasured, report.ChangeRejected} {
		for i, c := range r.Changes {
			if c.Status == status {
				all = append(all, describe(i, c))
			}
		}
	}
	return all
}

func isKept(c report.Change) bool { return c.Status == report.ChangeKept }

// isRewritten reports whether a change that was kept answers a finding.
func isRewritten(r *report.Report, f report.Finding) bool {
	return slices.ContainsFunc(r.Changes, func(c report.Change) bool { return isKept(c) && answers(c, f) })
}

// changeFor returns the index of the change that best answers a finding, or -1. One that was kept comes first, and then one at its line.
func changeFor(r *report.Report, f report.Finding) int {
	best, most := -1, 0
	for i, c := range r.Changes {
		fit := 1
		if isKept(c) {
			fit += 2
		}
		if c.Line == f.Line {
			fit++
		}
		if answers(c, f) && fit > most {
			best, most = i, fit
		}
	}
	return best
}

func answers(c report.Change, f report.Finding) bool {
	if c.Author == report.ByAgent {
		return c.Function == f.Function
	}
	return c.Rule == f.Rule && (c.Function == f.Function || c.File == f.File && c.Line == f.Line)
}

// forFix describes a finding of fix. Advice is only for what is left to do by hand.
func forFix(r *report.Report) func(report.Finding) blocks {
	return func(f report.Finding) blocks {
		if isRewritten(r, f) {
			return inBrief(f)
		}
		f.Rule = "" // what became of the rule is among the changes
		return withRemedy(f)
	}
}

// tally sums up what fix did.
func tally(r *report.Report) line {
	if r.Changes == nil {
		return nil
	}
	count := map[report.ChangeStatus]int{}
	for _, c := range r.Changes {
		count[c.Status]++
	}
	var others []string
	for _, status := range []report.ChangeStatus{report.ChangeUnmeasured, report.ChangeRejected} {
		if n := count[status]; n > 0 {
			others = append(others, fmt.Sprintf("%d %s", n, status))
		}
	}
	rest := strings.Join(others, " and ")
	switch kept := count[report.ChangeKept]; {
	case kept > 0 && rest != "":
		return line{strong.f("Kept %s;", report.Count(kept, "change")), plain.f(" %s.%s", rest, caveat(r.Proof))}
	case kept > 0:
		return line{strong.f("Kept %s.", report.Count(kept, "change")), plain.of(caveat(r.Proof))}
	case r.Patch != nil:
		return line{strong.of("The patch is not known to be faster."), plain.f(" Changes: %s.", rest)}
	case rest != "":
		return line{strong.of("Nothing to keep."), plain.f(" Changes: %s. Your files are as they were.", rest)}
	case r.Error != nil || slices.ContainsFunc(r.Warnings, func(w report.Warning) bool { return w.Code == "budget" }):
		return line{strong.of("Nothing to keep."), plain.of(" The search ended before any change was proved. Your files are as they were.")}
	}
	return line{strong.of("Nothing to keep."), plain.of(" No rule can safely rewrite the hot code. Your files are as they were.")}
}

// caveat keeps the last line from claiming more than the checks above it.
func caveat(p *report.Proof) string {
	cut := func(c *report.Check) bool { return c != nil && (c.Status == report.Skipped || c.Reason != "") }
	if p != nil && (cut(p.Tests) || cut(p.Race) || p.Behavior != nil && p.Behavior.Status != report.BehaviorSame) {
		return " Not every check was carried out in full."
	}
	return ""
}

func patchDiff(r *report.Report) block {
	if r.Patch == nil {
		return nil
	}
	return verbatim{"diff", r.Patch.Diff}
}

// applying says what became of the patch, and gives the command that applies or undoes it.
func applying(r *report.Report) blocks {
	p := r.Patch
	if p == nil || p.Path == "" {
		return nil
	}
	path := p.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Dir, path) // git reads it from Root
	}
	git := []string{"git", "-C", cmp.Or(p.Root, "."), "apply"}
	if p.Written {
		return blocks{say("The patch is written to your files. To undo it:"), verbatim{"sh", report.ShellLine(append(git, "-R", path)...)}}
	}
	return blocks{say("Your files are as they were. To apply the patch:"), verbatim{"sh", report.ShellLine(append(git, path)...)}}
}

func outputs(r *report.Report) blocks {
	var all blocks
	for _, o := range r.Outputs {
		all = append(all, line{plain.f("Saved the %s: ", o.Kind), symbol.of(o.Path)})
	}
	return all
}
