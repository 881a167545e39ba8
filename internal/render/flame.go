package render

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/hone/hone/internal/report"
)

const (
	// maxFlameBytes bounds the frames of a page. Past it, the thinnest are left out.
	maxFlameBytes = 3 << 20
	// maxName cuts the names of instantiated generic functions, which have no bound.
	maxName = 400
)

// flameFigure is the frame that page/flame.js fills in.
func flameFigure(r *report.Report) *html.Node {
	if len(r.Flames) == 0 {
		return nil
	}
	metric := el("select", attrs{"id", "metric", "autocomplete", "off"})
	for i, f := range r.Flames {
		add(metric, el("option", attrs{"value", i}, visible(strings.TrimPrefix(f.Workload+": "+f.Metric.Name(), ": "))))
	}
	fold := el("select", attrs{"id", "fold", "autocomplete", "off"},
		el("option", attrs{"value", "runtime"}, "Runtime folded"),
		el("option", attrs{"value", "own"}, "Only your code"),
		el("option", attrs{"value", "none"}, "Every frame"))
	legend := el("ul.legend", el("li", el("span.swatch.own"), "your code"), el("li", el("span.swatch.library"), "libraries and tests"), el("li", el("span.swatch.runtime"), "runtime"))
	if r.Totals != nil {
		legend = el("ul.legend", el("li", el("span.swatch.grew"), "grew"), el("li", el("span.swatch.shrank"), "shrank"), el("li", "A width is before plus after."))
	}
	add(legend, el("li.faint", attrs{"id", "flame-keys"}, "Click or Enter zooms, arrows move, Esc resets, / searches."))
	return el("div",
		el("div.controls",
			add(metric, attrs{"aria-label", "Metric"}), add(fold, attrs{"aria-label", "Frames shown"}),
			el("input", attrs{"id", "search", "type", "search", "autocomplete", "off", "placeholder", "Search functions", "aria-label", "Search functions"}),
			el("output.faint", attrs{"id", "matches"}),
			el("button", attrs{"id", "reset", "type", "button"}, "Reset")),
		el("div", attrs{"id", "flame", "role", "tree", "tabindex", 0, "aria-label", "Flame graph", "aria-describedby", "flame-keys"}),
		el("p", attrs{"id", "detail"}), legend,
		el("noscript", "The flame graph needs JavaScript."))
}

// flameOf returns the flame that shows a finding's function.
func flameOf(r *report.Report, f report.Finding) (int, bool) {
	i := slices.IndexFunc(r.Flames, func(flame report.Flame) bool {
		return flame.Metric == f.Metric && (flame.Workload == f.Workload || f.Workload == "") && hasFrame(flame.Root, f.Function)
	})
	return i, i >= 0
}

// hasFrame counts a closure or an instance as its function, as page/flame.js does.
func hasFrame(n *report.FlameNode, function string) bool {
	if rest, ok := strings.CutPrefix(n.Function, function); ok && (rest == "" || strings.ContainsAny(rest[:1], ".[-")) {
		return true
	}
	return slices.ContainsFunc(n.Children, func(child *report.FlameNode) bool { return hasFrame(child, function) })
}

// packedFlames is the form in which the page holds its flames.
type packedFlames struct {
	Functions []packedFunction `json:"functions"`
	Flames    []packedFlame    `json:"flames"`
	index     map[string]int
}

type packedFunction struct {
	Name  string `json:"name"`
	Short string `json:"short"`
	Kind  string `json:"kind"` // own, library or runtime
}

type packedFlame struct {
	Unit     string `json:"unit"`
	Compared bool   `json:"compared"`
	Workload string `json:"workload"`
	// Frames has five numbers for each frame, parents first: depth, function, value, value before and the caller's line.
	// Totals has the same for each function's whole cost.
	Frames []json.Number `json:"frames"`
	Totals []json.Number `json:"totals"`
}

// flameData returns JSON that is safe inside a script element, as the encoder escapes every <.
func flameData(r *report.Report) (string, error) {
	for thin := 0.0; ; thin = max(2*thin, 0.003) {
		p := &packedFlames{index: map[string]int{}}
		for _, f := range r.Flames {
			least := thin * (f.Root.Value + f.Root.Before)
			p.Flames = append(p.Flames, packedFlame{
				Unit: visible(f.Unit), Compared: r.Totals != nil, Workload: visible(f.Workload),
				Frames: p.pack(nil, f.Root, 0, least), Totals: p.pack(nil, &report.FlameNode{Children: f.Functions}, 0, least),
			})
		}
		if data, err := json.Marshal(p); err != nil || len(data) <= maxFlameBytes || thin > 1 {
			return string(data), err
		}
	}
}

func (p *packedFlames) pack(frames []json.Number, n *report.FlameNode, depth int, least float64) []json.Number {
	number := func(value float64) json.Number { return json.Number(strconv.FormatFloat(value, 'g', 6, 64)) }
	frames = append(frames, number(float64(depth)), number(float64(p.function(n))), number(n.Value), number(n.Before), number(float64(n.From)))
	for _, child := range n.Children {
		if child.Value+child.Before >= least {
			frames = p.pack(frames, child, depth+1, least)
		}
	}
	return frames
}

func (p *packedFlames) function(n *report.FlameNode) int {
	i, ok := p.index[n.Function]
	if ok {
		return i
	}
	f := packedFunction{truncate(visible(n.Function), maxName), truncate(visible(report.ShortName(n.Function)), maxName), "library"}
	switch name := n.Function; {
	case name == "":
		f.Name, f.Short = "all", "all"
	case n.Own:
		f.Kind = "own"
	case strings.HasPrefix(name, "runtime.") || strings.HasPrefix(name, "runtime/internal/") || strings.HasPrefix(name, "internal/") || !strings.Contains(name, "."):
		f.Kind = "runtime" // with assembly routines, such as memeqbody
	}
	p.index[n.Function], p.Functions = len(p.Functions), append(p.Functions, f)
	return len(p.Functions) - 1
}
