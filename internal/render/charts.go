package render

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/net/html"

	"github.com/hone/hone/internal/report"
)

const (
	// seriesColors is the number of classes s0, s1 and so on in the style sheet.
	seriesColors = 8
	maxPlots     = 24
	maxDots      = 100
)

func series(i int) string { return fmt.Sprint(".s", i%seriesColors) }

func legendItem(i int, label ...span) *html.Node {
	return el("li", el("span.swatch"+series(i)), spanElements(label...))
}

// breakdownFigure is one bar, divided as the CPU time is.
func breakdownFigure(v *report.Verdict) *html.Node {
	parts := portions(v)
	if len(parts) == 0 {
		return nil
	}
	bar, legend := el("div.bar", attrs{"aria-hidden", "true"}), el("ul.legend", el("li.faint", "CPU time:"))
	for i, p := range parts {
		add(bar, el("span"+series(i), attrs{"style", fmt.Sprintf("flex:%.4f", p.Share)}))
		add(legend, legendItem(i, plain.of(p.Name+" "), strong.of(percent(p.Share))))
	}
	return el("figure", bar, legend)
}

// samplesFigure plots the measurements that varied from run to run.
func samplesFigure(all []report.Measurement) *html.Node {
	var plots []*html.Node
	for _, m := range all {
		if len(plots) < maxPlots && len(m.BeforeSamples) > 0 && len(m.AfterSamples) > 0 && (varies(m.BeforeSamples) || varies(m.AfterSamples)) {
			plots = append(plots, samplesPlot(m, workloadName(m, all)))
		}
	}
	if plots == nil {
		return nil
	}
	return el("div.plots", plots)
}

func varies(samples []float64) bool { return slices.Max(samples) > 1.001*slices.Min(samples) }

// samplesPlot has a row of dots for each side, with a stroke at its median. The axis starts at zero.
func samplesPlot(m report.Measurement, name string) *html.Node {
	const left, right, axis = 52.0, 292.0, 56.0
	top := max(slices.Max(m.BeforeSamples), slices.Max(m.AfterSamples), math.SmallestNonzeroFloat64)
	x := func(value float64) float64 { return left + (right-left)*max(value, 0)/top }
	svg := chart(300, 74, fmt.Sprintf("%d samples before and %d after", len(m.BeforeSamples), len(m.AfterSamples)),
		rule(left, axis, right, axis), label(left, axis+14, "start", "0"), label(right, axis+14, "end", amount(top, m.Unit)))
	side := func(name, class string, y, median float64, samples []float64) {
		add(svg, label(0, y+4, "start", name))
		for i := 0; i < len(samples); i += 1 + len(samples)/maxDots {
			jitter := float64(i*3%7) - 3
			add(svg, el("circle.sample"+class, attrs{"cx", x(samples[i]), "cy", y + 1.5*jitter, "r", 3}))
		}
		add(svg, el("line.median", attrs{"x1", x(median), "x2", x(median), "y1", y - 9, "y2", y + 9}))
	}
	side("before", series(1), 14, m.Before, m.BeforeSamples)
	side("after", series(0), 40, m.After, m.AfterSamples)
	return el("figure", el("figcaption", spanElements(symbol.of(name), faint.of(" "+unitName(m.Unit)))), svg)
}

func chart(width, height int, description string, content ...any) *html.Node {
	return add(el("svg", attrs{"viewBox", fmt.Sprintf("0 0 %d %d", width, height), "role", "img", "aria-label", description}), content...)
}

func rule(x1, y1, x2, y2 float64) *html.Node {
	return el("line.rule", attrs{"x1", x1, "y1", y1, "x2", x2, "y2", y2})
}

func label(x, y float64, anchor, text string) *html.Node {
	return el("text", attrs{"x", x, "y", y, "text-anchor", anchor}, text)
}

func growthFigures(r *report.Report) blocks {
	var all blocks
	for _, s := range r.Scaling {
		plots := el("div.plots.wide", growthPlot(s, report.UnitCPU), growthPlot(s, report.UnitBytes))
		all = append(all, figure{el("h3", spanElements(symbol.of(s.Name)))}, figure{plots}, growth(s))
	}
	return all
}

// growthPlot draws the curves of one unit on logarithmic axes, where the slope is the exponent.
func growthPlot(s report.Scaling, unit string) *html.Node {
	const left, right, top, bottom = 76.0, 452.0, 12.0, 236.0
	curves := slices.DeleteFunc(slices.Clone(s.Curves), func(c report.Curve) bool { return c.Unit != unit || len(c.Values) != len(s.Sizes) })
	var values []float64
	for _, c := range curves {
		values = append(values, c.Values...)
	}
	if values = slices.DeleteFunc(values, func(v float64) bool { return v <= 0 }); len(values) == 0 {
		return nil
	}
	least, most := slices.Min(values), slices.Max(values)
	x, y := logAxis(float64(slices.Min(s.Sizes)), float64(slices.Max(s.Sizes)), left, right), logAxis(least, most, bottom, top)

	svg, legend := chart(480, 260, unitName(unit)+" at each size, as in the table below"), el("ul.legend")
	for _, size := range s.Sizes {
		at := x(float64(size))
		add(svg, rule(at, top, at, bottom), label(at, bottom+18, "middle", report.Digits(float64(size))))
	}
	for _, part := range []float64{0, 0.25, 0.5, 0.75, 1} {
		value := least * math.Pow(most/least, part)
		add(svg, rule(left, y(value), right, y(value)), label(left-8, y(value)+4, "end", amount(value, unit)))
	}
	for i, c := range curves {
		points := ""
		for j, value := range c.Values {
			if value > 0 {
				points += fmt.Sprintf("%.1f,%.1f ", x(float64(s.Sizes[j])), y(value))
				add(svg, el("circle"+series(i), attrs{"cx", x(float64(s.Sizes[j])), "cy", y(value), "r", 3}))
			}
		}
		// Dashes let a curve show through another that lies on it.
		add(svg, el("polyline"+series(i), attrs{"points", points, "stroke-dasharray", fmt.Sprint(4+3*i, 4*min(i, 1))}))
		add(legend, legendItem(i, curveName(c), strong.f(" n^%.2f", c.Exponent)))
	}
	return el("figure", el("figcaption", unitName(unit)+" by size, on logarithmic axes"), svg, legend)
}

func logAxis(least, most, from, to float64) func(float64) float64 {
	if most <= least {
		return func(float64) float64 { return (from + to) / 2 }
	}
	return func(value float64) float64 { return from + (to-from)*math.Log(value/least)/math.Log(most/least) }
}
