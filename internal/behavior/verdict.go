package behavior

import (
	"cmp"
	"fmt"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/report"
)

// record writes up a confirmed difference, and calls its function no more.
func (s *session) record(c harness.Case, m *mismatch, outcomes [2]*outcome, sometimes, testable bool) {
	c = c[:min(m.step+1, len(c))]
	blamed := s.blame(c, m.step)
	check := inputs.Check{Panics: m.ends[oldSide] != ""}
	if !m.abrupt {
		check.Var, check.Leaf = m.seen[oldSide].Var, tellingLeaf(m.seen[oldSide], m.seen[newSide])
	}
	r := s.catalog.Reproduce(c, blamed.Key, check)
	if !testable || strings.Contains(m.seen[oldSide].Text, harness.Now) {
		r.Test = ""
	}
	var sides [2]string
	for side, o := range outcomes {
		switch {
		case m.ends[side] != "":
			sides[side] = m.ends[side]
		case m.abrupt:
			sides[side] = returned(c[m.step], o.steps[m.step])
		default:
			sides[side] = r.Subject + " = " + m.seen[side].Text
		}
	}
	sides[oldSide], sides[newSide] = clipPair(sides[oldSide], sides[newSide])
	if sometimes {
		sides[newSide] += " (on some calls)"
	}
	s.differences[blamed.Key] = report.Difference{Function: blamed.Name, Input: r.Input, Before: sides[oldSide], After: sides[newSide], Test: r.Test}
	for _, reply := range outcomes[newSide].steps {
		for _, probe := range reply.Changed {
			s.reached[probe] = nothing
		}
	}
	s.ban(blamed.Key)
}

func (s *session) ban(key string) {
	for _, f := range s.catalog.Funcs {
		if f.Key == key {
			s.generator.Ban(f)
		}
	}
}

// tellingLeaf returns the first leaf of the old observation that the new one does not have.
func tellingLeaf(old, updated harness.Observation) harness.Leaf {
	texts := map[string]string{}
	for _, leaf := range updated.Leaves {
		texts[leaf.Expr] = leaf.Text
	}
	if i := slices.IndexFunc(old.Leaves, func(leaf harness.Leaf) bool {
		text, ok := texts[leaf.Expr]
		return !ok || text != leaf.Text
	}); i >= 0 {
		return old.Leaves[i]
	}
	return harness.Leaf{Expr: "len(" + harness.Root + ")", Want: "0"} // there was no output before
}

func returned(step harness.Step, reply harness.Reply) string {
	var results []string
	for _, o := range reply.Seen {
		if o.Var.Step == step.ID && o.Var.Slot >= len(step.Args) {
			results = append(results, o.Text)
		}
	}
	return strings.TrimSpace("returns " + strings.Join(results, ", "))
}

const maxShown = 240

func clip(text string) string {
	text = strings.ReplaceAll(text, "\n", "; ")
	if len(text) > maxShown {
		return strings.ToValidUTF8(text[:maxShown], "") + "…"
	}
	return text
}

// clipPair shortens two texts to where they part.
func clipPair(a, b string) (string, string) {
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	if common < maxShown*3/4 {
		return clip(a), clip(b)
	}
	start := common - maxShown/4
	for !utf8.RuneStart(a[start]) {
		start++
	}
	head := strings.ToValidUTF8(a[:maxShown/4], "") + "…"
	return clip(head + a[start:]), clip(head + b[start:])
}

// report adds the session's results. An obstacle, if there was one, is why nothing was checked.
func (s *session) report(result *report.Behavior, obstacle string) {
	for _, outer := range s.outer {
		outer.reportFindings(result)
	}
	s.reportFindings(result)
	checked := map[string]bool{}
	for key := range s.calls {
		checked[key] = s.pkg.Affected(key) && !s.pkg.Changed(key) && s.troubles[key].excusedBy < nothing && s.overruns[key] == nil
	}
	for _, f := range s.pkg.Funcs {
		reason, owed := s.whyUnchecked(f)
		_, differs := s.differences[f.Key]
		switch {
		case s.overruns[f.Key] != nil:
		case differs || owed && reason == "" && obstacle == "":
			checked[f.Key] = true
		case owed:
			result.Unchecked = append(result.Unchecked, report.Unchecked{Function: f.Name, Reason: cmp.Or(obstacle, reason)})
		}
	}
	for _, key := range s.pkg.Targets() {
		// A variable is no function.
		if len(s.pkg.Funcs) == 0 && obstacle != "" {
			result.Unchecked = append(result.Unchecked, report.Unchecked{Function: s.pkg.Name(key), Reason: obstacle})
		}
	}
	for key := range s.differences {
		checked[key] = true
	}
	for _, key := range slices.Sorted(maps.Keys(checked)) {
		if checked[key] {
			result.Checked = append(result.Checked, s.pkg.Name(key))
		}
	}
	s.reportLines(result)
}

// reportFindings adds the calls, overruns and differences. An importer that was changed itself has two sessions, which may find the same.
func (s *session) reportFindings(result *report.Behavior) {
	for _, calls := range s.calls {
		result.Calls += calls
	}
	for _, key := range slices.Sorted(maps.Keys(s.overruns)) {
		result.Unchecked = append(result.Unchecked, *s.overruns[key])
	}
	for _, key := range slices.Sorted(maps.Keys(s.differences)) {
		if d := s.differences[key]; !slices.ContainsFunc(result.Differences, func(other report.Difference) bool { return other.Function == d.Function }) {
			result.Differences = append(result.Differences, d)
		}
	}
}

func (s *session) changedProbes() []change.Site {
	if s.probes[newSide] == nil {
		return nil
	}
	return s.probes[newSide].Changed
}

// isPublic reports whether other packages can name a function. For a method of an unexported type, its callers stand.
func (s *session) isPublic(key string) bool { return s.pkg.Exported(key) && token.IsExported(key) }

// whyUnchecked returns "" for a function that was checked. None is owed for one that nothing could have called before.
func (s *session) whyUnchecked(f *change.Func) (reason string, owed bool) {
	best, weakest := unreached, nothing
	hasBody := false
	for i, probe := range s.changedProbes() {
		if hasBody = hasBody || probe.Func == f.Key; probe.Func == f.Key && s.reached[i] != unreached {
			best, weakest = max(best, s.reached[i]), min(weakest, s.reached[i])
		}
	}
	if !hasBody && s.calls[f.Key] > 0 {
		best, weakest = contrived, contrived
	}
	t := s.troubles[f.Key]
	switch {
	case f.Removed:
		return "it was removed", s.pkg.Exported(f.Key)
	case f.Retyped && s.isPublic(f.Key):
		return "its signature changed", true
	case f.Added && !s.pkg.Used(f.Key):
		return "", false
	case best == nothing:
		return "", true // it took part in a difference
	case t.excusedBy == nothing:
		return t.reason, true
	case best != unreached && weakest >= t.excusedBy:
		return s.mostlyUnreached(f.Key), true
	case t.reason != "":
		return t.reason, true
	case f.Key == "main":
		return "main is never called", true
	case f.Added || f.Retyped:
		return "it has no old version to compare with, and no call of its callers reached it" + s.callersTrouble(f.Key), true
	case s.catalog != nil && s.catalog.Skipped[f.Key] != "":
		return s.catalog.Skipped[f.Key], true
	}
	return "no generated call reached its changed lines" + s.callersTrouble(f.Key), true
}

// mostlyUnreached returns a reason if most of a function's changed lines were never run.
func (s *session) mostlyUnreached(key string) string {
	lines, reached := 0, 0
	for i, probe := range s.changedProbes() {
		if probe.Func != key {
			continue
		}
		if lines += len(probe.Lines); s.reached[i] != unreached {
			reached += len(probe.Lines)
		}
	}
	if 2*reached >= lines {
		return ""
	}
	return fmt.Sprintf("calls reached only %d of its %d changed lines", reached, lines)
}

func (s *session) callersTrouble(key string) string {
	for _, caller := range slices.Sorted(maps.Keys(s.troubles)) {
		if caller != "" && s.pkg.Reaches(caller, key) {
			return " (" + caller + ": " + s.troubles[caller].reason + ")"
		}
	}
	return ""
}

func (s *session) reportLines(result *report.Behavior) {
	for i, probe := range s.changedProbes() {
		result.ChangedLines += len(probe.Lines)
		if s.reached[i] != unreached {
			result.ReachedLines += len(probe.Lines)
			continue
		}
		file := probe.File.Path
		if rel, err := filepath.Rel(s.patch.variants[newSide].Dir(), file); err == nil {
			file = filepath.ToSlash(rel)
		}
		for _, line := range probe.Lines {
			result.Unreached = append(result.Unreached, report.Location{File: file, Line: line})
		}
	}
}
