package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
)

const (
	// manyRows is how many items of a report's main lists are shown.
	manyRows = 20
	// outputLines is how much is shown of what failing tests printed.
	outputLines = 60
)

var outcomeWords = map[report.Outcome]span{
	report.Better:       good.of("Better"),
	report.Worse:        bad.of("Worse"),
	report.Same:         strong.of("The same"),
	report.Inconclusive: unsure.of("Inconclusive"),
	report.Broken:       bad.of("Broken"),
	report.Suspect:      bad.of("Suspect"),
	report.Unmeasured:   unsure.of("Unmeasured"),
}

// outcome is the conclusion of a report's proof.
func outcome(r *report.Report) line {
	p := r.Proof
	if p == nil {
		return nil
	}
	word, summary := cmp.Or(outcomeWords[p.Outcome], strong.of(string(p.Outcome))), p.Summary
	if isAccepted(r) {
		word = unsure.of("Slower, as accepted")
	}
	if p.Behavior != nil && len(p.Behavior.Differences) > 0 {
		summary = shortening(summary, p.Behavior.Differences[0].Function)
	}
	if len(p.PoolMisuse) > 0 {
		summary = shortening(summary, p.PoolMisuse[0].Function)
	}
	if d := p.Doubt(); d != nil && d.Function != "" {
		summary = shortening(summary, d.Function)
	}
	if summary == "" {
		return line{word, plain.of(".")}
	}
	return line{word, plain.of(": " + stop(summary))}
}

// isAccepted reports whether a check passes only because its slowdowns are meant.
func isAccepted(r *report.Report) bool {
	return r.Proof != nil && r.Proof.Outcome == report.Worse && !r.Fails()
}

// checks returns what a proof checked, and what it did not.
func checks(p *report.Proof) (done, undone list) {
	if p == nil {
		return done, undone
	}
	testCheck("Tests", p.Tests, &done, &undone)
	testCheck("Race detector", p.Race, &done, &undone)
	behaviorCheck(p.Behavior, &done, &undone)
	doubtChecks(p.Doubts, &done)
	if n := len(p.PoolMisuse); n > 0 {
		done.add(crossMark, "Pooled objects", fmt.Sprintf("the patch adds %s", report.Count(n, "misuse")), ranked(p.PoolMisuse, inFull))
	}
	if n := len(p.Untested); n > 0 {
		undone.add(queryMark, "Coverage", fmt.Sprintf("no test executes %s", report.Count(n, "changed line")), bullets(p.Untested, fewRows, located))
	}
	for _, text := range p.Gaps {
		if !isBehaviorGap(p.Behavior, text) {
			undone.entries = append(undone.entries, entry{marker: queryMark, title: say("%s", sentence(text))})
		}
	}
	return done, undone
}

func (l *list) add(mark span, name, result string, body ...block) {
	l.entries = append(l.entries, entry{marker: mark, title: line{strong.of(name + ":"), plain.of(" " + stop(result))}, body: body})
}

func testCheck(name string, c *report.Check, done, undone *list) {
	if c == nil {
		return
	}
	var notes blocks
	if len(c.OldFailures) > 0 {
		notes = append(notes, say("Not counted, as they fail without the patch too: %s.", report.Some(c.OldFailures)))
	}
	if len(c.Flaky) > 0 {
		notes = append(notes, say("Not counted, as they fail only sometimes: %s.", report.Some(c.Flaky)))
	}
	switch c.Status {
	case report.Skipped:
		undone.add(queryMark, name, strings.TrimSuffix("skipped; "+c.Reason, "; "), notes)
	case report.Failed:
		failures := bullets(c.NewFailures, manyRows, func(test string) line { return line{symbol.of(test)} })
		done.add(crossMark, name, report.Count(len(c.NewFailures), "new failure"), failures, notes, verbatim{text: firstLines(c.Output)})
	default:
		result := "passed"
		if len(notes) > 0 {
			result = "no new failure"
		}
		if c.Ran > 0 {
			result += fmt.Sprintf(" (%d ran)", c.Ran)
		}
		done.add(checkMark, name, strings.TrimSuffix(result+"; "+c.Reason, "; "), notes)
	}
}

func firstLines(output string) string {
	lines := slices.Collect(strings.Lines(output))
	if len(lines) <= outputLines {
		return output
	}
	return strings.Join(lines[:outputLines], "") + fmt.Sprintf("... and %s, which -format json has", report.Count(len(lines)-outputLines, "more line"))
}

func behaviorCheck(b *report.Behavior, done, undone *list) {
	const name = "Behavior"
	if b == nil {
		return
	}
	switch {
	case b.Status == report.BehaviorDiffers:
		done.add(crossMark, name, "old and new code differ", differences(b.Differences))
	case len(b.Checked) > 0:
		done.add(checkMark, name, sameBehavior(b))
	case b.Status == report.BehaviorSame:
		done.add(bullet, name, "no function had to be compared")
	}
	if n := len(b.Unchecked); n > 0 {
		undone.add(queryMark, name, report.Count(n, "changed function")+" could not be compared", bullets(b.Unchecked, manyRows, func(u report.Unchecked) line {
			return line{function(u.Function), plain.of(": " + u.Reason)}
		}))
	} else if b.Status == report.BehaviorUnchecked || b.Status == report.BehaviorPartial {
		undone.add(queryMark, name, strings.TrimSuffix("unchecked; "+b.Reason, "; "))
	}
	if n := len(b.Unreached); n > 0 && b.Status != report.BehaviorDiffers {
		undone.add(queryMark, name, "no generated input reached "+report.Count(n, "changed line"), bullets(b.Unreached, fewRows, located))
	}
}

func sameBehavior(b *report.Behavior) string {
	text := "no difference found in " + report.Count(len(b.Checked), "function")
	if b.Calls > 1 {
		text += fmt.Sprintf(", over %s calls with generated inputs", report.Digits(float64(b.Calls)))
	}
	if b.ChangedLines > 0 {
		text += fmt.Sprintf(" (%d of %s reached)", b.ReachedLines, report.Count(b.ChangedLines, "changed line"))
	}
	return text
}

func differences(all []report.Difference) list {
	l := list{loose: true}
	for _, d := range all {
		input := blocks{line{plain.of("input:  "), symbol.of(d.Input)}}
		if strings.Contains(d.Input, "\n") {
			input = blocks{say("input:"), verbatim{"go", d.Input}}
		}
		e := entry{marker: bullet, title: line{function(d.Function)}, body: append(input,
			line{plain.of("before: "), symbol.of(d.Before)},
			line{plain.of("after:  "), symbol.of(d.After)},
		)}
		if d.Test != "" {
			e.body = append(e.body, say("This test passes before the patch, and fails after it:"), verbatim{"go", d.Test})
		}
		l.entries = append(l.entries, e)
	}
	return l
}

// isBehaviorGap reports whether a gap repeats what the check of behavior says.
func isBehaviorGap(b *report.Behavior, text string) bool {
	if b == nil || !strings.Contains(text, "behavior") {
		return false
	}
	gives := func(u report.Unchecked) bool { return u.Reason != "" && strings.HasSuffix(text, u.Reason) }
	return slices.ContainsFunc(b.Unchecked, gives) || len(b.Unchecked) == 0 && gives(report.Unchecked{Reason: b.Reason})
}

// warnings lists the warnings that are not already among a proof's gaps.
func warnings(r *report.Report) list {
	var l list
	for _, w := range r.Warnings {
		if r.Proof != nil && slices.Contains(r.Proof.Gaps, w.Message) {
			continue
		}
		first, rest, _ := strings.Cut(w.Message, "\n")
		l.entries = append(l.entries, entry{marker: unsure.of("!"), title: say("%s", sentence(first)), body: blocks{verbatim{text: rest}}})
	}
	return l
}

// unfinished says that a report is only a part of the answer.
func unfinished(r *report.Report) line {
	if r.Error == nil {
		return nil
	}
	return line{bad.of("The run did not finish:"), plain.of(" " + stop(r.Error.Message))}
}
