package render

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/hone/hone/internal/report"
)

var (
	//go:embed page/page.css
	pageStyle string
	//go:embed page/flame.js
	flameScript string
)

// writePage writes one file that needs nothing else, and whose policy lets it fetch nothing.
func writePage(w io.Writer, r *report.Report) error {
	script := strings.ReplaceAll(flameScript, "\r\n", "\n") // a browser hashes it so, however it was checked out
	digest := sha256.Sum256([]byte(script))
	policy := "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
	title := visible(strings.TrimSpace("hone " + r.Command))
	doc := pageOutline(r).flat()

	nav := el("nav", attrs{"aria-label", "Sections"})
	for _, b := range doc {
		if s, ok := b.(section); ok {
			add(nav, el("a", attrs{"href", "#" + s.id()}, s.title))
		}
	}
	body := el("body", el("header", el("h1", title), nav), el("main", elements(doc)))
	if len(r.Flames) > 0 {
		data, err := flameData(r)
		if err != nil {
			return err
		}
		add(body, el("script", attrs{"type", "application/json", "id", "flame-data"}, data), el("script", script))
	}
	head := el("head",
		el("meta", attrs{"charset", "utf-8"}),
		el("meta", attrs{"http-equiv", "Content-Security-Policy", "content", policy}),
		el("meta", attrs{"name", "viewport", "content", "width=device-width, initial-scale=1"}),
		el("link", attrs{"rel", "icon", "href", "data:,"}),
		el("title", title), el("style", pageStyle))
	page := add(&html.Node{Type: html.DocumentNode}, &html.Node{Type: html.DoctypeNode, Data: "html"}, el("html", attrs{"lang", "en"}, head, body), "\n")
	return html.Render(w, page)
}

func pageOutline(r *report.Report) blocks {
	done, undone := checks(r.Proof)
	return blocks{
		figure{summaryFigure(r)},
		history(r), tuning(r.Tuning),
		section{"History", blocks{figure{historyFigure(r)}}},
		section{"Checks", blocks{list{entries: append(done.entries, undone.entries...)}}},
		section{"Changes", blocks{changes(r, changeFigure)}},
		section{"Measurements", blocks{measurements(r.Measurements), figure{samplesFigure(r.Measurements)}}},
		section{"Findings", blocks{pageFindings(r)}},
		section{"Latency", latencyFigures(r.Latency)},
		section{"Memory and labels", blocks{memory(r.Memory), labelCosts(r.Labels)}},
		section{"Growth", growthFigures(r)},
		section{"Flame graph", blocks{figure{flameFigure(r)}}},
		section{"Source", listingFigures(r)},
		setup(r),
		section{"Patch", blocks{patchDiff(r), applying(r)}},
		section{"Warnings", blocks{warnings(r)}},
		section{"Command", blocks{repeating(r), outputs(r)}},
	}
}

func summaryFigure(r *report.Report) *html.Node {
	summary := el("div.summary", elements(unfinished(r)))
	lead, rest := conclusion(r), blocks{verdict(r.Verdict), census(r)}
	switch {
	case !isEmpty(lead):
	case searchAnswer(r) != nil:
		lead = searchAnswer(r)
	case r.Verdict != nil:
		lead, rest = line{strong.of(boundTitle(r.Verdict))}, blocks{say("%s", r.Verdict.Summary), census(r)}
	default:
		lead, rest = census(r), nil
	}
	if !isEmpty(lead) {
		add(summary, el("p.lead", spanElements(lead...)))
	}
	add(summary, elements(rest), breakdownFigure(r.Verdict), elements(totals(r), pgo(r.PGO), nextStep(r)))
	if summary.FirstChild == nil {
		return nil
	}
	return summary
}

// changeFigure sets the diff of a change beside its effect.
func changeFigure(index int, c report.Change) block {
	e := changeEntry(c)
	e.body = append(e.body, verbatim{"diff", hunks(c.Diff)})
	effect := el("div", elements(fate(c), passed(c), measurements(c.Measurements)), samplesFigure(c.Measurements))
	return figure{el("div.change", attrs{"id", changeID(index)}, el("div", elements(list{entries: []entry{e}})), effect)}
}

func changeID(index int) string { return fmt.Sprint("change-", index) }

// hunks returns a diff of one file without its header.
func hunks(diff string) string {
	if i := strings.Index(diff, "\n@@"); i >= 0 && len(parseDiff(diff)) == 1 {
		return diff[i+1:]
	}
	return diff
}

func pageFindings(r *report.Report) list {
	return ranked(r.Findings, func(f report.Finding) blocks {
		links := el("p.links")
		if i, ok := flameOf(r, f); ok {
			add(links, el("a.frames", attrs{"href", "#flame-graph", "data-flame", i, "data-function", visible(f.Function), "data-line", f.Line}, "Frames"))
		}
		if id, ok := lineID(r, f); ok {
			add(links, el("a.source", attrs{"href", "#" + id}, "Source"))
		}
		if r.Changes != nil {
			if i := changeFor(r, f); i >= 0 {
				add(links, el("a", attrs{"href", "#" + changeID(i)}, "Change"))
			}
			f.Rule = "" // what became of the rule is among the changes
		}
		if links.FirstChild == nil {
			return inFull(f)
		}
		return blocks{inFull(f), figure{links}}
	})
}

func listedLineID(listing, number int) string { return fmt.Sprintf("source-%d-%d", listing, number) }

// lineID finds a finding's line in the listing of the finding's own workload.
func lineID(r *report.Report, f report.Finding) (string, bool) {
	i := slices.IndexFunc(r.Listings, func(l report.Listing) bool {
		return l.File == f.File && l.Workload == f.Workload && slices.ContainsFunc(l.Lines, func(l report.ListedLine) bool { return l.Number == f.Line })
	})
	return listedLineID(i, f.Line), i >= 0
}

func listingFigures(r *report.Report) blocks {
	var all blocks
	for i, l := range r.Listings {
		all = append(all, figure{listingFigure(i, l)})
	}
	if all == nil {
		return nil
	}
	return blocks{line{faint.of("Each line's share of the total, with what it calls.")}, all}
}

// listingFigure shows a function, with a column for each metric in which it has a cost.
func listingFigure(index int, l report.Listing) *html.Node {
	present := map[report.Metric]float64{}
	for _, listed := range l.Lines {
		maps.Copy(present, listed.Shares)
	}
	metrics := slices.SortedFunc(maps.Keys(present), compareMetrics)
	head, body := el("tr"), el("tbody")
	for _, m := range metrics {
		add(head, el("th.r", attrs{"scope", "col"}, visible(m.Name())))
	}
	add(head, el("th.r", attrs{"scope", "col"}, "line"), el("td"))
	for i, listed := range l.Lines {
		row := el("tr")
		if i > 0 && listed.Number > l.Lines[i-1].Number+1 {
			row = el("tr.skipped")
		}
		add(row, attrs{"id", listedLineID(index, listed.Number)})
		for _, m := range metrics {
			cell := el("td.r.cost")
			if share := listed.Shares[m]; share > 0 {
				add(cell, attrs{"style", fmt.Sprintf("--share:%.1f%%", 100*min(share, 1))}, percent(share))
			}
			add(row, cell)
		}
		text := visible(strings.TrimSuffix(listed.Text, "\r"))
		add(body, add(row, el("td.r.faint", strconv.Itoa(listed.Number)), el("td.text", el("code", text))))
	}
	title := fields(function(l.Function), place.of(l.File), faint.of(l.Workload))
	return el("div.listing", attrs{"id", fmt.Sprint("source-", index), "data-function", visible(l.Function), "data-workload", visible(l.Workload)},
		el("h3", spanElements(title...)), el("div.scroll", el("table", el("thead", head), body)))
}

var metricOrder = []report.Metric{
	report.CPU, report.Wall, report.AllocSpace, report.AllocObjects, report.InuseSpace, report.Mutex, report.Block, report.Goroutines,
}

func compareMetrics(a, b report.Metric) int {
	return slices.Index(metricOrder, a) - slices.Index(metricOrder, b)
}
