package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/hone/hone/internal/report"
)

// searchAnswer is the first line of what bisect or tune found, and nil for any other report.
func searchAnswer(r *report.Report) line { return append(historyAnswer(r), tuningAnswer(r.Tuning)...) }

// history gives the evidence for a bisection's answer.
func history(r *report.Report) blocks {
	h := r.History
	if h == nil {
		return nil
	}
	return blocks{
		section{"Steps", blocks{steps(r.Steps, r)}},
		section{"Drift", drifts(r)},
		section{"Not confirmed", unconfirmed(r)},
		skippedCommits(h),
	}
}

// historyAnswer sums up a bisection.
func historyAnswer(r *report.Report) line {
	h := r.History
	if h == nil {
		return nil
	}
	extent := fmt.Sprintf(" beyond %.4g%%, of %s since %s.", 100*h.Threshold, report.Count(len(h.Commits)-1, "commit"), report.Short(h.Commits[0].Hash))
	answer := line{strong.of("No commit moved a benchmark"), plain.of(extent)}
	if commits := byCommit(r.Steps); len(commits) > 0 {
		answer[0] = strong.of(report.Count(len(commits), "commit") + " moved a benchmark")
	} else if h.Unfinished > 0 || len(h.Unconfirmed) > 0 {
		answer[0] = unsure.of("No commit was yet shown to move a benchmark")
	}
	if len(h.Drifts) > 0 {
		answer = append(answer, plain.of(" There is drift, for which no commit is to blame."))
	}
	if h.Unfinished > 0 {
		answer = append(answer, unsure.f(" The search of %s is unfinished.", report.Count(h.Unfinished, "benchmark")))
	}
	return answer
}

func byCommit(all []report.Step) [][]report.Step {
	var groups [][]report.Step
	for _, s := range all {
		if i := slices.IndexFunc(groups, func(g []report.Step) bool { return g[0].Hash == s.Hash && g[0].Parent == s.Parent }); i >= 0 {
			groups[i] = append(groups[i], s)
		} else {
			groups = append(groups, []report.Step{s})
		}
	}
	return groups
}

func steps(all []report.Step, r *report.Report) list {
	l := list{loose: true}
	for i, group := range byCommit(all) {
		first := group[0]
		e := entry{marker: strong.f("%d.", i+1), title: commit(first.Commit)}
		if first.Range != nil {
			e.title = line{strong.f("One of %d commits", len(first.Range)), plain.of(", of which only the last builds and runs:")}
			e.body = append(e.body, bullets(first.Range, manyRows, commit))
		}
		if first.Merge != "" {
			e.body = append(e.body, line{faint.of("Made on a branch, and merged in "), symbol.of(report.Short(first.Merge)), faint.of(".")})
		}
		var dependencies []report.Dependency
		for j, s := range group {
			e.body = append(e.body, moved(s.Movement, r))
			// The costs of one benchmark mostly move in one function.
			if repeats := j+1 < len(group) && group[j+1].Function == s.Function; s.Function != "" && !repeats {
				e.body = append(e.body, stepPlace(s), excerpt{s.Line, s.Source})
			}
			for _, d := range s.Dependencies {
				if !slices.Contains(dependencies, d) {
					dependencies = append(dependencies, d)
				}
			}
		}
		e.body = append(e.body, bullets(dependencies, fewRows, func(d report.Dependency) line {
			return line{symbol.of(d.Module), plain.f(" went from %s to %s", cmp.Or(d.Before, "unused"), cmp.Or(d.After, "unused"))}
		}))
		l.entries = append(l.entries, e)
	}
	return l
}

func stepPlace(s report.Step) line {
	if s.Ratio < 1 {
		return line{plain.of("It shrank most in "), function(s.Function), plain.of(", at the parent's "), position(s.File, s.Line), plain.of(":")}
	}
	return line{plain.of("It grew most in "), function(s.Function), plain.of(", at "), position(s.File, s.Line), plain.of(":")}
}

func commit(c report.Commit) line {
	return fields(symbol.of(report.Short(c.Hash)), plain.of(c.Subject))
}

func moved(m report.Movement, r *report.Report) line {
	unit, tone := m.Unit, bad
	if m.CPUTime {
		unit = report.UnitCPU
	}
	if m.Ratio < 1 {
		tone = good
	}
	as := report.Measurement{Unit: unit, Before: m.Before, After: m.After, Ratio: m.Ratio, Low: m.Low, High: m.High}
	l := line{symbol.of(benchmarkName(m.Benchmark, m.Package, r.History)), plain.f(": %s ", unitName(unit)), tone.of(movement(as))}
	if text := interval(as); text != "" {
		l = append(l, faint.f(" (%s)", text))
	}
	if m.Unit == report.UnitTime {
		return l // the medians of a busy machine say less than the ratio of pairs, and may seem to deny it
	}
	return append(l, plain.f(", from %s to %s", amount(m.Before, m.Unit), amount(m.After, m.Unit)))
}

// benchmarkName has the package only where there are several.
func benchmarkName(name, pkg string, h *report.History) string {
	if slices.ContainsFunc(h.Series, func(s report.Series) bool { return s.Package != pkg }) {
		return name + " in " + pkg
	}
	return name
}

func drifts(r *report.Report) blocks {
	return blocks{bullets(r.History.Drifts, manyRows, func(d report.Drift) line {
		return append(moved(d.Movement, r), plain.of(", little by little over "), symbol.f("%s..%s", report.Short(d.From), report.Short(d.To)))
	})}
}

func unconfirmed(r *report.Report) blocks {
	return blocks{bullets(r.History.Unconfirmed, manyRows, func(s report.Step) line {
		return slices.Concat(commit(s.Commit), line{gap}, moved(s.Movement, r))
	})}
}

func skippedCommits(h *report.History) line {
	var names []string
	for _, c := range h.Commits {
		if slices.Contains(h.Broken, c.Hash) {
			names = append(names, report.Short(c.Hash))
		}
	}
	if names == nil {
		return nil
	}
	return line{faint.f("Skipped where a benchmark did not build or run: %s.", report.Some(names))}
}

func afterBisecting(r *report.Report) line {
	worst := report.Step{Movement: report.Movement{Ratio: 1}}
	for _, s := range r.Steps {
		if s.Ratio > worst.Ratio {
			worst = s
		}
	}
	if worst.Hash == "" {
		return nil
	}
	return line{plain.of("To read the largest slowdown: "), symbol.f("git diff %s %s", report.Short(worst.Parent), report.Short(worst.Hash))}
}

// historyFigure plots each benchmark's time, and its other costs if they moved.
func historyFigure(r *report.Report) *html.Node {
	if r.History == nil {
		return nil
	}
	var plots []*html.Node
	for _, s := range r.History.Series {
		moves := slices.ContainsFunc(s.Levels, func(l report.Level) bool { return max(l.Ratio-1, 1-l.Ratio) > r.History.Threshold })
		if len(plots) < maxPlots && (moves || s.Unit == report.UnitTime) {
			plots = append(plots, historyPlot(s, r))
		}
	}
	if plots == nil {
		return nil
	}
	return el("div", elements(line{faint.of("Each dot is a commit that was measured, against the one before it. Only the marked steps were confirmed.")}), el("div.plots.wide", plots))
}

func historyPlot(s report.Series, r *report.Report) *html.Node {
	const left, right, top, bottom = 64.0, 468.0, 22.0, 176.0
	commits := r.History.Commits
	least, most := 1-2*r.History.Threshold, 1+2*r.History.Threshold
	for _, l := range s.Levels {
		least, most = min(least, l.Ratio), max(most, l.Ratio)
	}
	x := func(index int) float64 { return left + (right-left)*float64(index)/float64(len(commits)-1) }
	y := func(ratio float64) float64 { return bottom - (bottom-top)*(ratio-least)/(most-least) }
	svg := chart(480, 200, unitName(s.Unit)+" along the history",
		label(left, bottom+18, "start", report.Short(commits[0].Hash)), label(right, bottom+18, "end", report.Short(commits[len(commits)-1].Hash)))
	for _, ratio := range []float64{least, 1, most} {
		add(svg, rule(left, y(ratio), right, y(ratio)))
		if crowded := ratio != 1 && max(y(ratio)-y(1), y(1)-y(ratio)) < 14; !crowded {
			add(svg, label(left-8, y(ratio)+4, "end", change(ratio)))
		}
	}
	var points strings.Builder
	for _, l := range s.Levels {
		c := commits[l.Index]
		fmt.Fprintf(&points, "%.1f,%.1f ", x(l.Index), y(l.Ratio))
		dot := el("circle"+series(0), attrs{"r", 3})
		if slices.ContainsFunc(r.Steps, func(step report.Step) bool {
			return cmp.Or(step.Merge, step.Hash) == c.Hash && step.Package == s.Package && step.Benchmark == s.Benchmark && step.Unit == s.Unit
		}) {
			dot = el("circle"+series(4), attrs{"r", 5})
			add(svg, label(max(x(l.Index)-6, left+70), y(l.Ratio)-8, "end", report.Short(c.Hash)))
		}
		add(svg, add(dot, attrs{"cx", x(l.Index), "cy", y(l.Ratio)}, el("title", visible(report.Short(c.Hash)+" "+c.Subject+": "+change(l.Ratio)))))
	}
	svg.InsertBefore(el("polyline"+series(0), attrs{"points", points.String()}), svg.FirstChild)
	return el("figure", el("figcaption", spanElements(symbol.of(benchmarkName(s.Benchmark, s.Package, r.History)), faint.of(" "+unitName(s.Unit)))), svg)
}
