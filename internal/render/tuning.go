package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/hone/hone/internal/report"
)

// tuningAnswer says which settings to use, and on what grounds.
func tuningAnswer(t *report.Tuning) line {
	switch {
	case t == nil:
		return nil
	case len(t.Env) > 0:
		return line{good.of("Set "), symbol.of(environ(t.Env)), plain.of(": " + stop(t.Summary))}
	case len(t.Estimate) > 0:
		return line{unsure.of("An estimate, not a measurement: "), symbol.of(environ(t.Estimate)), plain.of(". " + imperative(t.Summary))}
	case t.Trials == nil:
		return line{strong.of("No setting is advised"), plain.of(", by the model's estimate: " + stop(t.Summary))}
	}
	return line{strong.of("No setting is advised"), plain.of(": " + stop(t.Summary))}
}

func environ(env map[string]string) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		words = append(words, name+"="+env[name])
	}
	return report.ShellLine(words...)
}

// tuning gives the evidence for the answer.
func tuning(t *report.Tuning) blocks {
	if t == nil {
		return nil
	}
	facts := blocks{
		say("The collector takes about %s of the CPU time today. The memory allowed is %s (%s).", percent(t.CollectorShare), amount(float64(t.Memory), "B"), t.MemorySource),
		say("%s", t.Growth),
	}
	if t.P99Before > 0 {
		facts = append(facts, say("The 99th percentile of requests went from %s to %s, in one traced run of each.", amount(t.P99Before, "sec"), amount(t.P99After, "sec")))
	}
	if t.Env["GOEXPERIMENT"] != "" {
		facts = append(facts, line{symbol.of("GOEXPERIMENT"), plain.of(" is set when the program is built, and the others when it runs.")})
	}
	if t.Env["GOMAXPROCS"] != "" {
		facts = append(facts, line{symbol.of("GOMAXPROCS"), plain.of(" caps the program at about twice the load that it was tuned under, or more.")})
	}
	curve := table{head: []string{"the model's estimate", "CPU time", "peak memory"}, align: "lrr"}
	for _, p := range t.Curve {
		curve.rows = append(curve.rows, []span{symbol.of(environ(p.Env)), plain.of(change(p.CPU)), plain.of(amount(float64(p.PeakMemory), "B"))})
	}
	trials := table{head: []string{"tried in a few runs", "CPU time", "peak memory", "time"}, align: "lrrr"}
	for _, p := range t.Trials {
		name := symbol.of(environ(p.Env))
		if len(p.Env) == 0 {
			name = plain.of("today")
		}
		trials.rows = append(trials.rows, []span{name, plain.of(change(p.CPU)), plain.of(amount(float64(p.PeakMemory), "B")), plain.of(change(p.Time))})
	}
	if len(t.Trials) < 2 {
		trials.rows = nil
	}
	return blocks{facts, section{"CPU against memory", blocks{figure{tuningPlot(t)}, curve, trials}}}
}

func tuningPlot(t *report.Tuning) *html.Node {
	const left, right, top, bottom = 56.0, 452.0, 22.0, 216.0
	if len(t.Curve) == 0 {
		return nil
	}
	var widest, highest float64
	for _, p := range slices.Concat(t.Curve, t.Trials) {
		widest, highest = max(widest, float64(p.PeakMemory)), max(highest, p.CPU, 1)
	}
	x := func(bytes int64) float64 { return left + (right-left)*float64(bytes)/widest }
	y := func(cpu float64) float64 { return bottom - (bottom-top)*cpu/highest }
	svg := chart(480, 240, "CPU time against peak memory, as in the tables below", label(left, bottom+18, "start", "0"), label(right, bottom+18, "end", amount(widest, "B")))
	for _, cpu := range []float64{0, 0.5, 1} {
		add(svg, rule(left, y(cpu), right, y(cpu)), label(left-8, y(cpu)+4, "end", fmt.Sprintf("%.0f%%", 100*cpu)))
	}
	if at := x(t.Memory); at <= right {
		add(svg, el("line.median", attrs{"x1", at, "x2", at, "y1", top, "y2", bottom}), label(at, top-8, "middle", "allowed"))
	}
	var points strings.Builder
	for _, p := range t.Curve {
		fmt.Fprintf(&points, "%.1f,%.1f ", x(p.PeakMemory), y(p.CPU))
	}
	add(svg, el("polyline"+series(7), attrs{"points", points.String(), "stroke-dasharray", "5 4"}))
	legend := el("ul.legend", legendItem(7, plain.of("the model's estimate")))
	for i, p := range t.Trials {
		name := environ(p.Env)
		if name == "" {
			name = "today"
		}
		add(svg, el("circle"+series(i), attrs{"cx", x(p.PeakMemory), "cy", y(p.CPU), "r", 5}))
		add(legend, legendItem(i, symbol.of(name)))
	}
	return el("div.plots.wide", el("figure", el("figcaption", "CPU time, as a part of today's, against peak memory"), svg, legend))
}
