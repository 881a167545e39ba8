package render

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hone/hone/internal/report"
)

const (
	wholeFlame = "all,shop.checkout,cart.(*Cart).Total,regexp.MustCompile,cart.label,fmt.Sprintf,runtime.gcBgMarkWorker"
	labelFlame = "all,shop.checkout,cart.label,fmt.Sprintf"
)

func TestPage(t *testing.T) {
	b := startBrowser(t)
	on := func(name string, r *report.Report, test func(visit)) {
		t.Run(name, func(t *testing.T) { test(b.open(t, rendered(t, "html", r))) })
	}
	on("zoom", diagnosis(), zooms)
	on("search", diagnosis(), searches)
	on("keyboard", diagnosis(), obeysKeys)
	on("follow", diagnosis(), followsFindings)
	on("history", diagnosis(), keepsItsViewInHistory)
	on("line", twoBenchmarks(), followsALine)
	on("changes", fixed(), showsEachChange)
	on("first screen", diagnosis(), func(v visit) {
		v.expect(`document.querySelector("#findings .excerpt").getBoundingClientRect().bottom < 600`, "true")
		v.expectTexts(".lead", "Heavy on allocation")
	})
	on("compare", compared(), showsDifferences)
	on("large", hugeFlames(), func(v visit) {
		v.expect(`document.querySelectorAll(".frame").length <= 3000`, "true")
		v.do(chromedp.Focus(chromedp.ID("flame")), chromedp.KeyEvent(kb.ArrowDown+kb.Enter))
		v.expectTexts(".caller", "all")
	})
	for name, r := range samples() {
		on("view-"+name, r, func(v visit) {
			hasItsFigures(v, r)
			isReadable(v)
		})
	}
	on("awkward", awkwardSamples()["fix"], func(v visit) {
		v.click("a.frames", "Frames")
		v.expect(`document.querySelector("#detail code").textContent.includes("</script><img src=x")`, "true")
		v.expect(`[window.ran, document.images.length, document.scripts.length]`, ",0,2")
	})
	t.Run("faults are heard", func(t *testing.T) {
		v := b.open(t, `<img src="missing.png"><script>console.error("e"); throw 1</script>`)
		var faults []string
		for ; len(faults) < 4; time.Sleep(20 * time.Millisecond) { // the request, its failure, the message and the exception
			if faults = append(faults, b.takeFaults()...); v.ctx.Err() != nil {
				t.Fatalf("only %q", faults)
			}
		}
	})
}

func zooms(v visit) {
	v.expectTexts(".frame", wholeFlame)
	v.click(".frame", "cart.label")
	v.expectTexts(".frame", labelFlame)
	v.expect(`document.querySelector("#flame [aria-selected]").style.width`, "100%")
	v.click("button", "Reset")
	v.expectTexts(".frame", wholeFlame)

	v.do(chromedp.Focus(chromedp.ID("fold")), chromedp.KeyEvent(kb.ArrowDown))
	v.expectTexts(".frame", "all,shop.checkout,cart.(*Cart).Total,cart.label,runtime.gcBgMarkWorker")
	v.do(chromedp.KeyEvent(kb.ArrowDown))
	v.expectTexts(".frame.runtime", "runtime.main,runtime.newobject,runtime.mallocgc,runtime.gcBgMarkWorker,runtime.gcDrain")
	v.do(chromedp.Focus(chromedp.ID("metric")), chromedp.KeyEvent(kb.ArrowDown))
	v.expectTexts("#detail b", "100.0%, 4 KiB")
}

func searches(v visit) {
	searchFor := func(text string) {
		v.do(chromedp.KeyEvent("/"))
		v.expect("document.activeElement.id", "search")
		v.eval("document.activeElement.select()") // chromedp types the slash even though the page took the key
		v.do(chromedp.KeyEvent(text))
	}
	searchFor("CART.")
	v.expectTexts(".match", "cart.(*Cart).Total,cart.label")
	v.expectTexts("#matches", "75.0% match")
	v.do(chromedp.KeyEvent("l" + kb.Enter))
	v.expectTexts(".frame", labelFlame)
	v.do(chromedp.KeyEvent(kb.Escape))
	searchFor("(*")
	v.expectTexts(".match", "cart.(*Cart).Total")
}

func obeysKeys(v visit) {
	v.do(chromedp.Focus(chromedp.ID("reset")), chromedp.KeyEvent(kb.Tab+kb.ArrowDown+kb.ArrowDown+kb.ArrowRight))
	v.expectTexts("#detail", "10.0%, 1 s "+itemName)
	v.do(chromedp.KeyEvent(kb.Enter))
	v.expectTexts(".frame", labelFlame)
	v.do(chromedp.KeyEvent(kb.Escape))
	v.expectTexts(".frame", wholeFlame)
}

func followsFindings(v visit) {
	v.click("#findings li:nth-child(2) a", "Frames")
	v.expectTexts(".frame", labelFlame)
	v.expectTexts("#matches", "25.0% match")
	v.expect(`[document.activeElement.id, document.getElementById("metric").selectedOptions[0].text]`, "flame,BenchmarkTotal: bytes allocated")
	v.screenshot("followed")
	v.click("#findings a", "Source")
	v.expectTexts("tr:target td", `60%,75%,41,	skuPattern := regexp.MustCompile("^[A-Z]+$")`)
}

func showsDifferences(v visit) {
	v.expectTexts(".frame.shrank", "cart.label")
	v.click(".frame.grew", "cart.(*Cart).Total")
	v.do(chromedp.MouseClickXY(1, 1))
	v.expectTexts("#detail b", "100 ms/s → 400 ms/s (+300.0%)")
	v.do(chromedp.Focus(chromedp.ID("search")), chromedp.KeyEvent("mallocgc"))
	v.expectTexts("#matches", "runtime.mallocgc: 100 ms/s → 76 ms/s (-24.0%), and 1 smaller")
	v.expectTexts(`.summary td[data-column="difference"]`, "+100 ms/s,+300 ms/s,-200 ms/s,+0 s/s")
	v.expectTexts(`.summary td[data-column="before"]`, "400 ms/s,100 ms/s,200 ms/s,100 ms/s")
}

func keepsItsViewInHistory(v visit) {
	const controls = `[fold.value, metric.value]`
	v.click(".frame", "cart.label")
	v.do(chromedp.Focus(chromedp.ID("fold")), chromedp.KeyEvent(kb.ArrowDown))
	v.expectTexts(".frame", "all,shop.checkout,cart.label")
	v.eval("history.back()")
	v.expectTexts(".frame", labelFlame)
	v.expect(controls, "runtime,0")
	v.eval("history.forward()")
	v.expect(controls, "own,0")
	v.do(chromedp.KeyEvent(kb.ArrowDown))
	v.expectTexts(".frame", "all,runtime.main,shop.checkout,cart.label,fmt.Sprintf")
	v.do(chromedp.Reload())
	v.expectTexts(".frame", "all,runtime.main,shop.checkout,cart.label,fmt.Sprintf")
	v.expect(controls, "none,0")
}

// twoBenchmarks has one function with calls on two lines, and other costs in each benchmark.
func twoBenchmarks() *report.Report {
	r := diagnosis()
	compile, sort := frame("regexp.MustCompile", 6), frame("slices.Sort", 3)
	compile.From, sort.From = 41, 58
	r.Flames[0].Root = frame("", 10, frame(total, 10, compile, sort))
	other := r.Listings[0]
	other.Workload, other.Lines = "BenchmarkOther", []report.ListedLine{{Number: 41, Text: "other", Shares: map[report.Metric]float64{report.CPU: 0.01}}}
	r.Listings = slices.Insert(r.Listings, 0, other)
	return r
}

func followsALine(v visit) {
	v.click("#findings a", "Frames")
	v.expectTexts(".match", "regexp.MustCompile")
	v.expectTexts("#matches", "60.0% in the calls of line 41")
	v.click("#findings a", "Source")
	v.expectTexts("tr:target .cost", "60%,75%")
}

func showsEachChange(v visit) {
	v.expectTexts(`.change tr:nth-child(2) [data-column="change"]`, "11 times faster,2.0 times faster")
	v.expect(`document.querySelector("#change-1").textContent.includes("Passed: tests.")`, "true")
	v.expect(`document.querySelector("#change-0").textContent.includes("Rejected: it changes the behavior")`, "true")
	v.expect(`document.querySelector("#checks").getBoundingClientRect().top < 400`, "true")
	v.click("#findings a", "Change")
	v.expectTexts(".change:target .strong", "hoist-regexp")
}

// hasItsFigures checks that the page shows what the JSON of the same report says.
func hasItsFigures(v visit, r *report.Report) {
	var parsed report.Report
	if err := json.Unmarshal([]byte(rendered(v, "json", r)), &parsed); err != nil {
		v.Fatal(err)
	}
	var want []string
	for _, f := range parsed.Findings {
		want = append(want, fmt.Sprintf("%s:%d", f.File, f.Line), weight(f).text)
	}
	for _, m := range parsed.Measurements {
		want = append(want, amount(m.Before, m.Unit), amount(m.After, m.Unit), string(m.Outcome))
	}
	for _, t := range parsed.Totals {
		want = append(want, report.Amount(t.Before, t.Unit), report.Amount(t.After, t.Unit))
	}
	for _, c := range parsed.Changes {
		want = append(want, shortening(c.Reason, c.Function))
	}
	if p := parsed.Proof; p != nil {
		want = slices.Concat(want, p.Tests.NewFailures, p.Race.NewFailures)
	}
	if p := parsed.PGO; p != nil {
		want = append(want, fmt.Sprintf("%.1f%%", 100**p.Matched))
	}
	text := v.eval("document.querySelector('main').textContent")
	for _, figure := range want {
		if !strings.Contains(text, figure) {
			v.Errorf("the page lacks %q", figure)
		}
	}
}

func isReadable(v visit) {
	v.screenshot("light")
	v.expect(`getComputedStyle(document.body).backgroundColor`, "rgb(255, 255, 255)")
	v.expect(`[...document.links].filter(a => !document.getElementById(a.hash.slice(1)))`, "")
	v.emulate(380, "dark")
	v.expect(`getComputedStyle(document.body).backgroundColor`, "rgb(20, 23, 28)")
	v.expect(`document.documentElement.scrollWidth <= innerWidth`, "true")
	v.expect(`[...document.querySelectorAll(".scroll, pre")].filter(e => e.scrollWidth > e.clientWidth + 1).length`, "0")
	v.screenshot("dark-narrow")
}

// hugeFlames is more than a diagnosis gives: 40 flames, each with 400 separate stacks of 20 frames.
func hugeFlames() *report.Report {
	const stacks = 400
	root := frame("", stacks*(stacks+1)/2)
	for stack := stacks; stack > 0; stack-- {
		parent := root
		for depth := range 20 {
			child := frame(fmt.Sprintf("example.com/big/pkg%d.(*Type).Method%d", stack, depth), float64(stack))
			parent.Children, parent = append(parent.Children, child), child
		}
	}
	return &report.Report{Flames: slices.Repeat([]report.Flame{{Metric: report.CPU, Unit: "sec", Root: root}}, 40)}
}

func TestPageIsBounded(t *testing.T) {
	page := rendered(t, "html", hugeFlames())
	if len(page) > 4<<20 || !strings.Contains(page, "pkg400.") {
		t.Errorf("the page has %d bytes, or lacks the heaviest stack", len(page))
	}
}

// BenchmarkPage times, in Chromium, a change of metric, a search and a zoom, each with its layout.
func BenchmarkPage(b *testing.B) {
	input, output := filepath.Join(b.TempDir(), "big.pprof"), filepath.Join(b.TempDir(), "big.html")
	for _, args := range [][]string{
		{"run", "../profile/testdata/bigprofile", "-samples", "1000000", "-o", input},
		{"run", "../../cmd/hone", "diagnose", "-C", filepath.Dir(input), "-report", output, input},
	} {
		if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
	}
	page, err := os.ReadFile(output)
	if err != nil {
		b.Fatal(err)
	}
	chromium := startBrowser(b)
	b.Run("million-samples", func(b *testing.B) { timePage(b, chromium, string(page)) })
	b.Run("largest", func(b *testing.B) { timePage(b, chromium, rendered(b, "html", hugeFlames())) })
}

func timePage(b *testing.B, chromium *browser, page string) {
	v, spent := chromium.open(b, page), map[string]time.Duration{}
	for b.Loop() {
		for _, step := range [][2]string{
			{"switch", `search.value = "", metric.dispatchEvent(new Event("change"))`},
			{"search", `search.value = "1", search.dispatchEvent(new Event("input"))`},
			{"zoom", `document.getElementById("frame-1").click()`},
		} {
			start := time.Now()
			v.eval("(" + step[1] + `, document.querySelector(".frame:last-child").offsetTop)`)
			spent[step[0]] += time.Since(start)
		}
	}
	for name, sum := range spent {
		b.ReportMetric(sum.Seconds()*1000/float64(b.N), name+"-ms")
	}
	b.ReportMetric(float64(len(page))/1e6, "page-MB")
}
