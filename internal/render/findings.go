package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
)

// fewRows is how many lines of evidence are listed for one thing.
const fewRows = 6

// The collector and the kernel give the verdict from about a third of the time, so their titles claim no more.
var boundTitles = map[report.Bound]string{
	report.BoundGC:         "Heavy on allocation",
	report.BoundKernel:     "Heavy on system calls",
	report.BoundContention: "Bound by contention",
	report.BoundCPU:        "Bound by CPU",
	report.BoundIdle:       "Mostly idle",
	report.BoundUnknown:    "No verdict",
}

func boundTitle(v *report.Verdict) string {
	if v.Workloads != nil {
		return "The workloads have different limits"
	}
	return cmp.Or(boundTitles[v.Bound], string(v.Bound))
}

func verdict(v *report.Verdict) line {
	if v == nil {
		return nil
	}
	return line{strong.of(boundTitle(v) + "."), plain.of(" " + v.Summary)}
}

// portions returns the parts of the CPU time that are worth naming, largest first.
func portions(v *report.Verdict) []report.Portion {
	if v == nil {
		return nil
	}
	parts := slices.DeleteFunc(slices.Clone(v.Breakdown), func(p report.Portion) bool { return p.Share < 0.005 })
	slices.SortStableFunc(parts, func(a, b report.Portion) int { return cmp.Compare(b.Share, a.Share) })
	return parts
}

func breakdown(v *report.Verdict) line {
	var parts []string
	for _, p := range portions(v) {
		parts = append(parts, p.Name+" "+percent(p.Share))
	}
	if parts == nil {
		return nil
	}
	return line{faint.of("CPU time: " + strings.Join(parts, ", ") + ".")}
}

// census sums up the findings where no verdict does, and says what it means that there are none.
func census(r *report.Report) line {
	n := len(r.Findings)
	switch {
	case r.Error != nil:
		return nil
	case r.Command == "vet" && n == 0:
		return line{good.of("No misuse of a pooled object was found.")}
	case r.Command == "vet":
		return line{bad.f("Found %s of a pooled object.", report.Count(n, "misuse"))}
	case r.Scaling != nil && n == 0:
		return line{strong.of("No cost was found to grow faster than the input, at these sizes.")}
	case r.Scaling != nil:
		return line{strong.f("Found %s whose cost grows faster than the input.", report.Count(n, "line"))}
	case r.Totals != nil && n == 0:
		return line{strong.of("No line grew or shrank by more than chance would explain.")}
	case r.Totals != nil:
		return line{strong.f("Showing %s whose cost changed by more than chance would explain.", report.Count(n, "line"))}
	case r.Verdict != nil && n == 0:
		return say("No line of your code stands out.")
	}
	return nil
}

// ranked lists findings, each with the body that describe gives it.
func ranked(findings []report.Finding, describe func(report.Finding) blocks) list {
	l := list{loose: true}
	for i, f := range findings {
		l.entries = append(l.entries, entry{
			marker: strong.f("%d.", i+1),
			title:  fields(position(f.File, f.Line), unsure.of(string(f.Cause)), weight(f), function(f.Function)),
			body:   describe(f),
		})
	}
	return l
}

// weight says how much a finding matters.
func weight(f report.Finding) span {
	switch {
	case f.Shift != nil && f.Delta < 0:
		return good.f("-%s of %s", percent(-f.Delta), f.Metric.Name())
	case f.Shift != nil:
		return bad.f("+%s of %s", percent(f.Delta), f.Metric.Name())
	case f.Metric == "":
		return span{}
	}
	return strong.f("%s of %s", percent(f.Share), f.Metric.Name())
}

// inBrief says what a line does that is costly.
func inBrief(f report.Finding) blocks {
	return blocks{excerpt{f.Line, f.Source}, say("%s", sentence(f.Summary))}
}

// withEvidence says why a line is costly, and how that is known.
func withEvidence(f report.Finding) blocks {
	return blocks{inBrief(f), bullets(f.Related, fewRows, located), costsAndCallers(f)}
}

// inFull also says what to do.
func inFull(f report.Finding) blocks {
	return blocks{withRemedy(f), costsAndCallers(f)}
}

func withRemedy(f report.Finding) blocks {
	explained := append(say("%s ", sentence(f.Summary)), remedy(f)...)
	return blocks{excerpt{f.Line, f.Source}, explained, bullets(f.Related, fewRows, located)}
}

func remedy(f report.Finding) line {
	l := say("%s", stop(f.Advice))
	switch {
	case f.Blocked != "":
		l = append(l, plain.f(" hone fix leaves it alone, as it could not show that a rewrite is safe (%s).", f.Blocked))
	case f.Rule != "":
		l = append(l, plain.of(" "), good.f("hone fix has a rule for this: %s.", f.Rule))
	}
	return l
}

func located(l report.Location) line {
	where := position(l.File, l.Line)
	if l.File == "" {
		where = function(l.Function)
	}
	var share, note span
	if l.Share > 0 {
		share = plain.of(percent(l.Share))
	}
	if note = plain.of(l.Note); l.Note == "" {
		note = symbol.of(strings.TrimSpace(l.Source))
	}
	return fields(where, share, note)
}

// costsAndCallers gives a finding's costs, and the way in which it is reached.
func costsAndCallers(f report.Finding) line {
	var costs, callers []string
	for i, c := range f.Costs {
		share, value := percent(c.Share), " ("+amount(c.Value, c.Unit)+")"
		if i == 0 && f.ShareError >= 0.005 {
			share += " ±" + percent(f.ShareError)
		}
		if c.PerOp > 0 {
			value = " (" + amount(c.PerOp, c.Unit) + "/op)"
		} else if f.Workload != "" && c.Metric == report.AllocObjects {
			value = "" // a benchmark's total depends only on how long it ran
		}
		costs = append(costs, share+" of "+c.Metric.Name()+value)
	}
	for _, c := range f.Callers {
		callers = append(callers, fmt.Sprintf("%s (%s)", report.ShortName(c.Function), percent(c.Share)))
	}
	text := strings.Join(costs, ", ")
	if f.Workload != "" {
		text = strings.TrimSuffix("In "+f.Workload+": "+text, ": ")
	}
	if text = stop(text); f.Ceiling >= 0.005 {
		text += " Could save up to " + percent(f.Ceiling) + " of the CPU time."
	}
	if callers != nil {
		text += " Called from " + report.Some(callers) + "."
	}
	return line{faint.of(text)}
}

// overview gives one row to each finding, after the first skip.
func overview(findings []report.Finding, skip int) table {
	t := table{head: []string{"", "line", "cause", "cost", "function"}, align: "rllll"}
	for i, f := range findings {
		if i >= skip {
			t.rows = append(t.rows, []span{plain.f("%d.", i+1), position(f.File, f.Line), unsure.of(string(f.Cause)), plain.of(weight(f).text), function(f.Function)})
		}
	}
	return t
}

func setup(r *report.Report) section {
	return section{"In tests and set-up, and not ranked", blocks{bullets(r.Setup, fewRows, func(f report.Finding) line {
		return fields(position(f.File, f.Line), plain.of(weight(f).text), plain.of(f.Workload), faint.of(f.Summary))
	})}}
}

// growth has a row for each function, and a column for each size.
func growth(s report.Scaling) table {
	t := table{head: []string{""}, align: "l" + strings.Repeat("r", len(s.Sizes)) + "ll"}
	for _, size := range s.Sizes {
		t.head = append(t.head, "n="+report.Digits(float64(size)))
	}
	t.head = append(t.head, "growth", "interval")
	for i, c := range s.Curves {
		if i == 0 || c.Unit != s.Curves[i-1].Unit {
			t.rows = append(t.rows, []span{plain.of(unitName(c.Unit))})
		}
		row := []span{curveName(c)}
		for i := range s.Sizes {
			if row = append(row, span{}); i < len(c.Values) {
				row[i+1].text = amount(c.Values[i], c.Unit)
			}
		}
		t.rows = append(t.rows, append(row, strong.f("n^%.2f", c.Exponent), faint.f("%.2f to %.2f", c.Low, c.High)))
	}
	return t
}

func curveName(c report.Curve) span {
	if c.Function == "" {
		return plain.of("the whole")
	}
	return function(c.Function)
}

func growthTables(r *report.Report) blocks {
	var all blocks
	for _, s := range r.Scaling {
		all = append(all, line{symbol.of(s.Name)}, growth(s))
	}
	return all
}
