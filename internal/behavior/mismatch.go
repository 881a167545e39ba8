package behavior

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
)

// A mismatch is the first point at which two outcomes of a case disagree.
type mismatch struct {
	step   int  // the length of the case, for the state in which it ended
	abrupt bool // one side panicked or died; otherwise, see seen
	ends   [2]string
	seen   [2]harness.Observation
	place  place
}

// A place is where a mismatch shows, in terms that hold across cases.
type place struct{ caller, maker, slot int }

// Callers and slots that no step has.
const (
	atEnd  = -10
	ending = -11
)

// How much of what is seen in a place varies from run to run.
type noise int

const (
	steady noise = iota
	unordered
	erratic
)

func placeOf(c harness.Case, step int, v harness.Var) place {
	p := place{caller: atEnd, slot: v.Slot}
	if step < len(c) {
		p.caller = c[step].Func
	}
	if i := slices.IndexFunc(c, func(s harness.Step) bool { return s.ID == v.Step }); i >= 0 {
		p.maker = c[i].Func
	}
	return p
}

// ending returns how a step ended abruptly, or "". It is not known if the step could not be completed.
func (o *outcome) ending(step int) (how string, known bool) {
	switch {
	case step < len(o.steps) && o.steps[step].Status == harness.Panicked:
		return "panic: " + o.steps[step].Message, true
	case step < len(o.steps):
		return "", o.steps[step].Status != harness.Void
	case step == len(o.steps) && o.crash != nil && o.crash.kind == died:
		return o.crash.message, true
	}
	return "", false
}

// compare returns the number of steps that both outcomes completed alike, and
// the mismatch that follows them, if one does.
func (s *session) compare(c harness.Case, old, updated *outcome) (int, *mismatch) {
	fragile := false
	for i, step := range c {
		before, knownBefore := old.ending(i)
		after, knownAfter := updated.ending(i)
		where := place{caller: step.Func, slot: ending}
		lent := step.Func == harness.Scribble && (old.crash != nil || slices.Contains(old.end.Shared, step.Args[0].Var))
		if !knownBefore || !knownAfter || lent || before != "" && after != "" || s.noise[where] != steady || s.excused(c, before) {
			return i, nil
		}
		if before != after {
			return i, &mismatch{step: i, abrupt: true, ends: [2]string{before, after}, place: where}
		}
		a, b := &old.steps[i], &updated.steps[i]
		if !fragile || a.Status != b.Status {
			if m := s.compareSeen(c, i, a.Seen, b.Seen, nil); m != nil {
				return i, m
			}
		}
		if m := s.compareLogs(c, i, a.Logged, b.Logged); m != nil && !fragile {
			return i, m
		}
		if a.Status != b.Status || fragile && a.Status == harness.Failed {
			return i, nil
		}
		if !fragile && !alike(a.Seen, b.Seen) {
			return i + 1, nil // the steps to come might be fed the noise
		}
		fragile = fragile || s.catalog.Fragile(step)
	}
	if fragile || old.crash != nil || updated.crash != nil {
		return len(c), nil
	}
	return len(c), s.compareSeen(c, len(c), old.end.Seen, updated.end.Seen, old.end.Shared)
}

// compareLogs leaves a line that is no longer logged to the doubt dropped-effect, which the user can allow.
func (s *session) compareLogs(c harness.Case, step int, old, updated []string) *mismatch {
	name := harness.Var{Step: c[step].ID, Slot: harness.Stderr}
	if len(updated) < len(old) || slices.Equal(old, updated) || s.noise[placeOf(c, step, name)] != steady {
		return nil
	}
	m := &mismatch{step: step, place: placeOf(c, step, name)}
	for side, lines := range [][]string{old, updated} {
		m.seen[side] = harness.Observation{Var: name, Text: fmt.Sprintf("%q", lines)}
	}
	return m
}

var tooLarge = regexp.MustCompile(`out of range$|too large|overflow|out of memory`)

const nilDereference = "nil pointer dereference"

// excused reports whether a panic of the old code is one that no caller can have relied on.
func (s *session) excused(c harness.Case, how string) bool {
	return how != "" && (strings.Contains(how, nilDereference) || tooLarge.MatchString(how) && s.catalog.HasHugeNumber(c))
}

func (s *session) compareSeen(c harness.Case, step int, old, updated []harness.Observation, ignored []harness.Var) *mismatch {
	if alike(old, updated) {
		return nil
	}
	for _, o := range slices.Concat(old, updated) {
		m := &mismatch{step: step, place: placeOf(c, step, o.Var), seen: [2]harness.Observation{find(old, o.Var), find(updated, o.Var)}}
		switch level := s.noise[m.place]; {
		case m.seen[oldSide].Text == m.seen[newSide].Text || slices.Contains(ignored, o.Var):
		case level == erratic || level == unordered && m.seen[oldSide].Bag == m.seen[newSide].Bag:
		case s.maskLocations(c, m.seen[oldSide].Text) == s.maskLocations(c, m.seen[newSide].Text):
		default:
			return m
		}
	}
	return nil
}

func alike(a, b []harness.Observation) bool {
	return slices.EqualFunc(a, b, func(a, b harness.Observation) bool { return a.Text == b.Text })
}

func find(seen []harness.Observation, v harness.Var) harness.Observation {
	if i := slices.IndexFunc(seen, func(o harness.Observation) bool { return o.Var == v }); i >= 0 {
		return seen[i]
	}
	return harness.Observation{Var: v, Text: "nothing"}
}

var (
	sourceLine = regexp.MustCompile(`\.go:\d+( \+0x[0-9a-f]+)?`)
	address    = regexp.MustCompile(`0x[0-9a-f]{6,12}\b`)
)

// maskLocations hides what says where code and data are, as that differs between any two programs.
func (s *session) maskLocations(c harness.Case, text string) string {
	text = sourceLine.ReplaceAllString(text, ".go")
	if s.catalog.HasHugeNumber(c) {
		return text
	}
	return address.ReplaceAllString(text, "0x")
}

// called returns the functions of the package that a case calls, up to a step.
func (s *session) called(c harness.Case, step int) []*inputs.Func {
	var funcs []*inputs.Func
	for _, step := range c[:min(step+1, len(c))] {
		if step.Func >= 0 && s.catalog.Funcs[step.Func].Key != "" {
			funcs = append(funcs, s.catalog.Funcs[step.Func])
		}
	}
	return funcs
}

// blame returns the last function up to a step that the patch can have affected.
func (s *session) blame(c harness.Case, step int) *inputs.Func {
	funcs := s.called(c, step)
	for _, f := range slices.Backward(funcs) {
		if s.pkg.Affected(f.Key) {
			return f
		}
	}
	if len(funcs) > 0 {
		return funcs[len(funcs)-1]
	}
	return s.catalog.Targets[0]
}

// doubt returns why a mismatch may lie on input that the program never has, or "".
func (s *session) doubt(c harness.Case, m *mismatch) string {
	c = c[:min(m.step+1, len(c))]
	switch trust := inputs.TrustOf(c); {
	case trust == inputs.Invented, trust == inputs.Assumed && m.abrupt:
		return "it differs on a value that was not made as the package makes them, and so may be invalid"
	case trust == inputs.Disconnected && strings.Contains(m.ends[newSide], nilDereference):
		return "it now panics on a nil that stands in for a value that could not be made"
	}
	lenders := s.catalog.Lenders(c)
	answers := m.inResult(c) || s.catalog.IsResponse(c, m.seen[oldSide].Var)
	for _, f := range s.called(c, m.step) {
		switch {
		case s.renegotiated(f):
			return "it differs when called directly, but its callers changed with it"
		case s.internal(f) && m.abrupt:
			return "only one side panics when it is called directly, on input that its callers may never give it"
		case s.internal(f) && (!answers || slices.Contains(lenders, f)):
			return "it differs when called directly, in a way that its callers may not mind"
		}
	}
	return ""
}

var empties = strings.NewReplacer(`[]byte("")`, "nil", "map[]", "nil", "[]", "nil")

// inResult reports whether a call returned another value, rather than the same one in other memory.
func (m *mismatch) inResult(c harness.Case) bool {
	return m.step < len(c) && m.seen[oldSide].Var.Step == c[m.step].ID && m.seen[oldSide].Var.Slot >= len(c[m.step].Args) &&
		empties.Replace(m.seen[oldSide].Text) != empties.Replace(m.seen[newSide].Text) &&
		!slices.ContainsFunc(c, func(step harness.Step) bool { return step.Func == harness.Scribble })
}

func (s *session) renegotiated(f *inputs.Func) bool {
	return s.pkg.Edited(f.Key) && s.pkg.Renegotiated(f.Key) || s.pkg.Affected(f.Key) && s.pkg.Renumbered(f.Key)
}

// internal reports whether f works for the package's exported functions, and so may rely on them.
// An unchanged function that is no method is in a case only as a constructor.
func (s *session) internal(f *inputs.Func) bool {
	return !s.pkg.Exported(f.Key) && s.pkg.Public(f.Key) && (s.pkg.Affected(f.Key) || strings.Contains(f.Key, "."))
}

// genuine reports whether a case keeps to what the package offers its users.
func (s *session) genuine(c harness.Case) bool {
	return inputs.TrustOf(c) < inputs.Invented &&
		!slices.ContainsFunc(s.called(c, len(c)), func(f *inputs.Func) bool { return s.renegotiated(f) || s.internal(f) })
}
