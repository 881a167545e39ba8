package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/hone/hone/internal/report"
)

// service says what is known of the whole process.
func service(r *report.Report) blocks {
	return blocks{latency(r.Latency), memory(r.Memory), labelCosts(r.Labels)}
}

func seconds(value float64) string { return report.Amount(value, "sec") }

func latency(l *report.Latency) line {
	if l == nil {
		return nil
	}
	text := fmt.Sprintf(" of %s %s: median %s, p99 %s, longest %s.", report.Digits(float64(l.Requests)), l.Of, seconds(l.P50), seconds(l.P99), seconds(l.Max))
	var parts []string
	for _, p := range l.Breakdown {
		if p.Share >= 0.05 {
			parts = append(parts, percent(p.Share)+" "+p.Name)
		}
	}
	if parts != nil {
		text += fmt.Sprintf(" The slowest 1%% take %s more than the median: %s.", seconds(l.Tail), strings.Join(parts, ", "))
	}
	return line{strong.of("Latency"), plain.of(text)}
}

func memory(m *report.Memory) line {
	// Any Go program is this large, and nobody asks why.
	const least = 32 << 20
	if m == nil {
		return nil
	}
	bytes := func(n int64) string { return report.Amount(float64(n), "B") }
	var total int64
	for _, p := range m.Parts {
		total += p.Bytes
	}
	if max(total, m.Peak) < least {
		return nil
	}
	var parts []string
	for _, p := range slices.SortedStableFunc(slices.Values(m.Parts), func(a, b report.MemoryPart) int { return cmp.Compare(b.Bytes, a.Bytes) }) {
		if p.Bytes >= total/100 {
			parts = append(parts, p.Name+" "+bytes(p.Bytes))
		}
	}
	text := " at the end: "
	if m.Resident > 0 {
		text = fmt.Sprintf(" at the end, %s resident (peak %s): ", bytes(m.Resident), bytes(m.Peak))
	}
	if text += strings.Join(parts, ", "); m.Untouched >= total/100 {
		text += fmt.Sprintf("; %s of these is reserved but not resident", bytes(m.Untouched))
	}
	return line{strong.of("Memory"), plain.of(text + ".")}
}

// labelCosts has a line for each metric and key.
func labelCosts(costs []report.LabelCost) (all blocks) {
	for len(costs) > 0 {
		first := costs[0]
		var parts []string
		for ; len(costs) > 0 && costs[0].Key == first.Key && costs[0].Metric == first.Metric; costs = costs[1:] {
			parts = append(parts, costs[0].Value+" "+percent(costs[0].Share))
		}
		if len(parts) > fewRows {
			parts = append(parts[:fewRows], fmt.Sprintf("and %d more", len(parts)-fewRows))
		}
		all = append(all, line{faint.f("By the label %s, %s: %s.", first.Key, first.Metric.Name(), strings.Join(parts, ", "))})
	}
	return all
}

func latencyFigures(l *report.Latency) blocks {
	if l == nil {
		return nil
	}
	return blocks{latency(l), figure{el("div.plots.wide", histogramPlot(l), timelinePlot(l.Timeline))}}
}

// histogramPlot has logarithmic axes, or the slowest 1% would not be seen.
func histogramPlot(l *report.Latency) *html.Node {
	const left, right, top, bottom = 52.0, 460.0, 22.0, 176.0
	if len(l.Histogram) == 0 {
		return nil
	}
	least, most := l.Histogram[0].From, l.Histogram[len(l.Histogram)-1].To
	tallest := float64(slices.MaxFunc(l.Histogram, func(a, b report.Bin) int { return a.Count - b.Count }).Count)
	x, y := logAxis(least, most, left, right), logAxis(0.5, tallest, bottom, top)
	svg := chart(480, 200, "how many requests took each time", rule(left, bottom, right, bottom),
		label(left, bottom+16, "start", seconds(least)), label(right, bottom+16, "end", seconds(most)))
	for count := 1.0; count <= tallest; count *= 10 {
		add(svg, rule(left, y(count), right, y(count)), label(left-6, y(count)+4, "end", report.Digits(count)))
	}
	for _, bin := range l.Histogram {
		if bin.Count == 0 {
			continue
		}
		color, height := series(0), bottom-y(float64(bin.Count))
		if bin.To > l.P99 {
			color = series(1)
		}
		add(svg, el("rect"+color, attrs{"x", x(bin.From), "y", bottom - height, "width", max(x(bin.To)-x(bin.From)-0.5, 0.5), "height", height},
			el("title", fmt.Sprintf("%s to %s: %d", seconds(bin.From), seconds(bin.To), bin.Count))))
	}
	mark := func(value float64, anchor, name string) {
		add(svg, el("line.median", attrs{"x1", x(value), "x2", x(value), "y1", top - 6, "y2", bottom}), label(x(value), top-10, anchor, name))
	}
	mark(l.P50, "end", "median")
	mark(l.P99, "start", "p99")
	return el("figure", el("figcaption", "Requests by their duration, on logarithmic axes"), svg)
}

// timelinePlot is one bar, divided as a request's time was, above the stretches that made it slow.
func timelinePlot(timeline []report.Stretch) *html.Node {
	if len(timeline) == 0 {
		return nil
	}
	total := timeline[len(timeline)-1].Start + timeline[len(timeline)-1].Seconds
	bar, legend := el("div.bar.timeline", attrs{"aria-hidden", "true"}), el("ul.legend.column")
	var states []string
	for _, s := range timeline {
		if !slices.Contains(states, s.State) {
			states = append(states, s.State)
		}
		color := slices.Index(states, s.State)
		add(bar, el("span"+series(color), attrs{"style", fmt.Sprintf("flex:%.4f", 100*s.Seconds/total), "title", visible(stretch(s).String())}))
		if s.Seconds >= total/20 {
			add(legend, legendItem(color, stretch(s)...))
		}
	}
	return el("figure", el("figcaption", "One of the slowest 1%, from start to end: "+seconds(total)), bar, legend)
}

func stretch(s report.Stretch) line {
	l := line{faint.f("at %s, ", seconds(s.Start)), strong.of(seconds(s.Seconds)), plain.of(" " + s.State)}
	if s.In != "" {
		l = append(l, plain.of(" in "), function(s.In))
	}
	if s.Region != "" {
		l = append(l, plain.f(" (region %s)", s.Region))
	}
	if s.By != "" {
		l = append(l, plain.of(", held up by "), function(s.By))
	}
	return l
}
