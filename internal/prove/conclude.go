package prove

import (
	"slices"
	"strings"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
)

func notChecked() *report.Proof {
	const reason = "not among the checks"
	return &report.Proof{
		Outcome: report.Unmeasured, Tests: skipped(reason), Race: skipped(reason),
		Behavior: behaviorOf(report.BehaviorUnchecked, reason),
	}
}

func behaviorOf(status report.BehaviorStatus, reason string) *report.Behavior {
	return &report.Behavior{Status: status, Reason: reason, Checked: []string{}, Unchecked: []report.Unchecked{}, Differences: []report.Difference{}}
}

func (t *trial) concludeUnchanged() {
	reason := "nothing changed"
	if n := len(t.change.Files); n > 0 {
		reason = report.Count(n, "file") + " changed, but nothing that these packages build or test on this system"
	}
	t.Proof = &report.Proof{
		Outcome: report.Same, Summary: reason, Tests: skipped(reason), Race: skipped(reason),
		Behavior: behaviorOf(report.BehaviorSame, ""),
	}
	t.warn("no-change", "%s, so there is nothing to prove; for a change that is committed, name the revision before it with -base", reason)
}

func (t *trial) broken() bool { return t.fault() != "" }

// fault names the first thing that the patch breaks.
func (t *trial) fault() string {
	switch p := t.Proof; {
	case t.unbuildable != "":
		return "it does not compile: " + firstError(t.unbuildable)
	case p.Tests.Status == report.Failed:
		return "it fails " + report.Some(p.Tests.NewFailures)
	case t.racy != "":
		return shortName(t.racy) + " has a data race when it is called from two goroutines"
	case p.Race.Status == report.Failed:
		return "under the race detector it fails " + report.Some(p.Race.NewFailures)
	case p.Behavior.Status == report.BehaviorDiffers && strings.HasPrefix(p.Behavior.Differences[0].Input, inBase):
		return "it fails " + p.Behavior.Differences[0].Input
	case p.Behavior.Status == report.BehaviorDiffers:
		return "it changes the behavior of " + p.Behavior.Differences[0].Function
	case len(p.PoolMisuse) > 0:
		return "it misuses a pooled object in " + p.PoolMisuse[0].Function
	}
	return ""
}

func firstError(output string) string {
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "#") && strings.TrimSpace(line) != "" {
			return strings.TrimSpace(line)
		}
	}
	return output
}

func (t *trial) conclude() {
	for _, v := range t.temporary {
		t.Forget(v)
	}
	if t.unbuildable != "" {
		const reason = "the new code does not compile"
		t.Proof.Race, t.Proof.Behavior = skipped(reason), behaviorOf(report.BehaviorUnchecked, reason)
	}
	t.weighFailures()
	t.addDifferences()
	if fault := t.fault(); fault != "" {
		t.Proof.Outcome, t.Proof.Summary = report.Broken, fault
		return
	}
	t.Proof.Outcome, t.Proof.Summary = t.speed, t.describeSpeed()
	if t.Checks.Speed && !t.editsCode() && len(t.change.Unversioned) == 0 && t.opts.Program == nil {
		t.Proof.Outcome, t.Proof.Summary = report.Same, "only tests changed"
	}
	// A limit proves nothing, so this is no alarm; but nor may the patch pass for a gain.
	if hang := t.Hang(); hang != nil {
		summary := hang.Function + " may hang: " + hang.Reason
		if t.speed == report.Worse {
			t.Proof.Summary += ", and " + summary
		} else {
			t.Proof.Outcome, t.Proof.Summary = report.Inconclusive, summary
		}
	}
}

// addDifferences adds what the base's tests and the whole program showed to what generated calls did.
func (t *trial) addDifferences() {
	b := t.Proof.Behavior
	if t.ranProgram {
		b.Checked = append(b.Checked, t.opts.Program.Package.ImportPath)
		if b.Status == report.BehaviorUnchecked {
			b.Status = report.BehaviorPartial
		}
	}
	if b.Differences = append(b.Differences, t.differences...); len(t.differences) > 0 {
		b.Status, b.Reason = report.BehaviorDiffers, ""
	}
}

func (t *trial) describeSpeed() string {
	if own := t.figures(false); len(own) > 0 || t.speed == report.Unmeasured {
		return measure.Describe(t.speed, own, t.opts.Threshold)
	}
	return measure.Describe(t.speed, t.Measurements, t.opts.Threshold) + ", on generated inputs"
}

// unchecked says in a few words what each kind of gap leaves unknown.
var unchecked = map[string]string{
	"base-tests":          "some of the base's tests",
	"benchmark-failed":    "some benchmarks",
	"budget":              "what did not fit in -budget",
	"generated-slower":    "a slowdown that only generated inputs show",
	"inconclusive":        "benchmarks that were too noisy",
	"never-concurrent":    "concurrent use",
	"no-benchmark":        "the speed of code that no benchmark reaches",
	"no-doubts":           "the gain on other inputs",
	"one-sided-benchmark": "some benchmarks",
	"program":             "some of the program's output",
	"unversioned":         "files that git does not track",
}

// qualify adds all that is unchecked to a summary which would otherwise pass for a clean bill.
func (t *trial) qualify() {
	p := t.Proof
	if t.Quick || p.Outcome.Fails() {
		return
	}
	var parts, functions []string
	for _, u := range p.Behavior.Unchecked {
		functions = append(functions, shortName(u.Function))
	}
	add := func(missing bool, part string) {
		if missing && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	add(p.Tests.Status == report.Skipped, "tests")
	add(p.Race.Status == report.Skipped, "data races")
	add(len(functions) > 0, "the behavior of "+report.Some(functions))
	add(len(functions) == 0 && p.Behavior.Status != report.BehaviorSame, "behavior")
	for _, code := range t.gaps {
		// An outcome that is no answer says as much itself.
		said := p.Outcome == report.Inconclusive && code == "inconclusive" || p.Outcome == report.Unmeasured && code == "no-benchmark"
		add(unchecked[code] != "" && !said, unchecked[code])
	}
	if len(parts) > 0 {
		p.Summary += ". Not checked: " + strings.Join(parts, "; ")
	}
}

// shortName returns a name without the folders of its import path.
func shortName(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }
