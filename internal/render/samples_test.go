package render

import (
	"bytes"
	"math"
	"reflect"
	"testing"

	"github.com/hone/hone/internal/report"
)

const (
	total    = "example.com/shop/cart.(*Cart).Total"
	itemName = "example.com/shop/cart.label"
	checkout = "example.com/shop.checkout"

	hoistDiff = `diff --git a/cart/cart.go b/cart/cart.go
--- a/cart/cart.go
+++ b/cart/cart.go
@@ -39,4 +39,5 @@
 
+var skuPattern = regexp.MustCompile("^[A-Z]+$")
+
 func (c *Cart) Total() int {
-	skuPattern := regexp.MustCompile("^[A-Z]+$")
 	sum := 0
`
)

// samples returns a report of each kind, by name.
func samples() map[string]*report.Report {
	matched := 0.61
	all := map[string]*report.Report{
		"diagnose":    diagnosis(),
		"service":     servicing(),
		"fix":         fixed(),
		"fix-nothing": {Command: "fix", Verdict: diagnosis().Verdict, Findings: diagnosis().Findings[2:], Changes: []report.Change{}},
		"prove":       broken(),
		"compare":     compared(),
		"scale":       scaling(),
		"vet":         {Command: "vet", Findings: broken().Proof.PoolMisuse},
		"vet-clean":   {Command: "vet", Findings: []report.Finding{}},
		"pgo-check": {Command: "pgo check", PGO: &report.PGO{Profile: "default.pgo", Matched: &matched, Min: 0.8, Lost: []report.LostCall{
			{Caller: checkout, Callee: total, Share: 0.39, Fate: report.CallShifted, Detail: "it moved by 2 lines", File: "shop.go", Line: 12},
		}}},
		"record": {Command: "record", Outputs: []report.Output{{Kind: "recording", Path: "before"}}},
	}
	for _, r := range all {
		r.Version, r.Invocation = report.Version, []string{"hone", r.Command, "-bench", "Total$"}
	}
	all["pgo-check"].Invocation = []string{"hone", "pgo", "check"}
	return all
}

func servicing() *report.Report {
	return &report.Report{
		Command: "diagnose",
		Verdict: &report.Verdict{Bound: report.BoundIdle, Summary: "The process uses little CPU."},
		Latency: &report.Latency{
			Of: "HTTP requests", Requests: 8000, P50: 0.0011, P90: 0.002, P99: 0.029, Max: 0.031, Tail: 0.028,
			Breakdown: []report.Portion{{Name: "waiting for a lock", Share: 0.97}, {Name: "running", Share: 0.03}},
			Histogram: []report.Bin{{From: 0.001, To: 0.004, Count: 7900}, {From: 0.004, To: 0.016}, {From: 0.016, To: 0.064, Count: 100}},
			Timeline: []report.Stretch{
				{Seconds: 0.001, State: "running"},
				{Start: 0.001, Seconds: 0.029, State: "waiting for a lock", In: total, By: checkout, Region: "price"},
			},
		},
		Memory: &report.Memory{Resident: 70 << 20, Peak: 90 << 20, Parts: []report.MemoryPart{{Name: "live heap", Bytes: 20 << 20}, {Name: "garbage", Bytes: 50 << 20}}},
		Labels: []report.LabelCost{{Key: "tenant", Value: "acme", Metric: report.CPU, Share: 0.75}, {Key: "tenant", Value: "bolt", Metric: report.CPU, Share: 0.2}},
		Findings: []report.Finding{{
			Cause: report.Contention, Metric: report.Tail, Share: 0.97, Function: checkout, File: "shop.go", Line: 12,
			Summary: "each of the slowest 1% of requests loses 27 ms waiting for a lock that is held here",
		}},
	}
}

func frame(function string, value float64, callees ...*report.FlameNode) *report.FlameNode {
	return &report.FlameNode{Function: function, Value: value, Own: function == total || function == itemName || function == checkout, Children: callees}
}

func diagnosis() *report.Report {
	return &report.Report{
		Command: "diagnose",
		Verdict: &report.Verdict{
			Bound: report.BoundGC, Summary: "Allocation and garbage collection take 45% of the CPU time.",
			Breakdown: []report.Portion{{Name: "collector", Share: 0.2}, {Name: "code", Share: 0.549}, {Name: "allocator", Share: 0.25}, {Name: "locks", Share: 0.001}},
		},
		Findings: []report.Finding{
			{
				Cause: report.RepeatedSetup, Function: total, File: "cart/cart.go", Line: 41, Source: `	skuPattern := regexp.MustCompile("^[A-Z]+$")`,
				Metric: report.CPU, Share: 0.6, ShareError: 0.03, Workload: "BenchmarkTotal", Rule: "hoist-regexp", Diff: hoistDiff,
				Costs:   []report.Cost{{Metric: report.CPU, Share: 0.6, Value: 6, PerOp: 1.56e-6, Unit: "sec"}},
				Summary: "regexp.MustCompile compiles the pattern on every call", Advice: "Compile it once.", Callers: []report.Caller{{Function: checkout, Share: 0.97}},
			},
			{
				Cause: report.Formatting, Function: itemName, File: "cart/label.go", Line: 9, Source: `return fmt.Sprintf("%d", n)`,
				Metric: report.AllocSpace, Share: 0.25, Workload: "BenchmarkTotal", Summary: "this line boxes n", Advice: "Use strconv.",
				Blocked: "expand-format: n has a String method",
			},
			{
				Cause: report.Quadratic, Function: checkout, File: "shop.go", Line: 12, Source: "if slices.Contains(seen, id) {",
				Metric: report.CPU, Share: 0.004, Summary: "searches seen for each item", Advice: "Keep a set.",
				Related: []report.Location{{File: "shop.go", Line: 15, Note: "seen grows here"}},
			},
		},
		Flames: []report.Flame{
			{Metric: report.CPU, Unit: "sec", Workload: "BenchmarkTotal", Root: frame("", 10,
				frame("runtime.main", 8, frame(checkout, 8,
					frame(total, 6.5, frame("regexp.MustCompile", 6, frame("runtime.newobject", 2, frame("runtime.mallocgc", 2)))),
					frame(itemName, 1, frame("fmt.Sprintf", 1)))),
				frame("runtime.gcBgMarkWorker", 2, frame("runtime.gcDrain", 2)))},
			{Metric: report.AllocSpace, Unit: "B", Workload: "BenchmarkTotal", Root: frame("", 4096,
				frame(checkout, 4096, frame(total, 3072), frame(itemName, 1024, frame("fmt.Sprintf", 1024))))},
		},
		Listings: []report.Listing{{Function: total, File: "cart/cart.go", Workload: "BenchmarkTotal", Lines: []report.ListedLine{
			{Number: 40, Text: "func (c *Cart) Total() int {"},
			{Number: 41, Text: `	skuPattern := regexp.MustCompile("^[A-Z]+$")`, Shares: map[report.Metric]float64{report.CPU: 0.6, report.AllocSpace: 0.75}},
			{Number: 58, Text: "	return sum", Shares: map[report.Metric]float64{report.CPU: 0.05}},
		}}},
		Warnings: []report.Warning{{Code: "few-samples", Message: "the profile is short: raise -seconds"}},
	}
}

func measured(unit string, before, after, low, high float64, outcome report.Outcome) report.Measurement {
	m := report.Measurement{
		Package: "example.com/shop", Name: "BenchmarkTotal", Unit: unit, Before: before, After: after, Ratio: 1 + after, Low: low, High: high, Outcome: outcome,
	}
	if before > 0 {
		m.Ratio = after / before
	}
	for i := range 12 {
		noise := 1 + (high-low)/max(high, 1e-9)*math.Sin(float64(i))/2
		m.BeforeSamples, m.AfterSamples = append(m.BeforeSamples, before*noise), append(m.AfterSamples, after*noise)
	}
	return m
}

func fixed() *report.Report {
	r := diagnosis()
	r.Command, r.Findings[0].Diff = "fix", ""
	r.Measurements = []report.Measurement{
		measured(report.UnitTime, 2.6e-6, 2.4e-7, 0.088, 0.097, report.Better),
		measured(report.UnitBytes, 4096, 1024, 0.25, 0.25, report.Better),
		measured(report.UnitAllocs, 43, 0, 0, 0, report.Better),
	}
	const gain = "BenchmarkTotal is 11 times faster"
	change := func(rule, function string, line int, status report.ChangeStatus, reason string) report.Change {
		return report.Change{Rule: rule, Function: function, File: "cart/cart.go", Line: line, Summary: "do it once", Status: status, Reason: reason, Diff: hoistDiff, Round: 1}
	}
	r.Changes = []report.Change{
		change("presize", total, 44, report.ChangeRejected, "it changes the behavior of "+total),
		change("hoist-regexp", total, 41, report.ChangeKept, gain),
		change("hoist-table", total, 50, report.ChangeKept, gain),
		change("fold-case", itemName, 70, report.ChangeUnmeasured, "no benchmark reaches it"),
	}
	for _, i := range []int{1, 2} {
		r.Changes[i].Measurements, r.Changes[i].Passed = r.Measurements, []string{"tests"}
	}
	r.Changes[2].Reason, r.Changes[2].Measurements = "BenchmarkTotal is 2.0 times faster", []report.Measurement{measured(report.UnitTime, 4.8e-7, 2.4e-7, 0.45, 0.55, report.Better)}
	r.Patch = &report.Patch{Diff: hoistDiff, Path: "/cache/fix.patch", Root: "/src/my shop"}
	r.Proof = &report.Proof{
		Outcome: report.Better, Summary: "BenchmarkTotal is 11 times faster",
		Tests: &report.Check{Status: report.Passed, Ran: 12, OldFailures: []string{"example.com/shop.TestOld"}},
		Race:  &report.Check{Status: report.Skipped, Reason: "not among the checks"},
		Behavior: &report.Behavior{
			Status: report.BehaviorPartial, Checked: []string{total}, Calls: 3000, ChangedLines: 4, ReachedLines: 3,
			Unchecked: []report.Unchecked{{Function: itemName, Reason: "it reads the clock"}}, Unreached: []report.Location{{File: "cart/cart.go", Line: 52}},
		},
		Gaps: []string{"the behavior of " + itemName + " is unchecked: it reads the clock"},
	}
	r.Warnings = append(r.Warnings, report.Warning{Code: "unchecked", Message: r.Proof.Gaps[0]})
	return r
}

func broken() *report.Report {
	return &report.Report{
		Command: "prove",
		Proof: &report.Proof{
			Outcome: report.Broken, Summary: "it changes the behavior of " + itemName,
			Tests: &report.Check{Status: report.Passed, Ran: 12},
			Race:  &report.Check{Status: report.Failed, NewFailures: []string{"example.com/shop.TestShared"}, Output: "WARNING: DATA RACE\r\nWrite at 0x00c0\r\n"},
			Behavior: &report.Behavior{Status: report.BehaviorDiffers, Checked: []string{itemName}, Differences: []report.Difference{{
				Function: itemName, Input: "label(-1)", Before: `"-1"`, After: `""`,
				Test: "func TestLabel(t *testing.T) {\n\tif got := label(-1); got != `-1` {\n\t\tt.Fatal(got)\n\t}\n}\n",
			}}},
			PoolMisuse: []report.Finding{{
				Cause: report.PoolMisuse, Function: itemName, File: "cart/label.go", Line: 12, Source: "return b.Bytes()",
				Summary: "b is used after Put", Advice: "Copy the bytes first.", Related: []report.Location{{File: "cart/label.go", Line: 11, Note: "put here"}},
			}},
			Untested: []report.Location{{File: "cart/label.go", Line: 7, Source: `	return ""`}},
			Gaps:     []string{"inconclusive: BenchmarkTotal"},
		},
		Measurements: []report.Measurement{
			measured(report.UnitTime, 2.6e-6, 2.4e-6, 0, report.Unbounded, report.Inconclusive),
			measured(report.UnitAllocs, 0, 2, 3, 3, report.Worse),
		},
	}
}

func compared() *report.Report {
	root := frame("", 0.5, frame(checkout, 0.5, frame(total, 0.4), frame(itemName, 0)))
	root.Before, root.Children[0].Before, root.Children[0].Children[0].Before, root.Children[0].Children[1].Before = 0.4, 0.4, 0.1, 0.2
	return &report.Report{
		Command: "compare",
		Totals:  []report.Total{{Metric: report.CPU, Before: 0.4, After: 0.5, Unit: "sec/s"}},
		Findings: []report.Finding{
			{Cause: report.RepeatedSetup, Function: total, File: "cart/cart.go", Line: 41, Metric: report.CPU, Share: 0.8, Summary: "It grew.", Shift: &report.Shift{Delta: 0.75, Before: 0.1, After: 0.4}},
			{Cause: report.Formatting, Function: itemName, File: "cart/label.go", Line: 9, Metric: report.CPU, Summary: "It is gone.", Shift: &report.Shift{Delta: -0.5, Before: 0.2}},
		},
		Flames: []report.Flame{{Metric: report.CPU, Unit: "sec/s", Root: root, Functions: []*report.FlameNode{
			{Function: "runtime.mallocgc", Before: 0.1, Value: 0.076}, {Function: "runtime.mallocgcTiny", Before: 0.01, Value: 0.02},
		}}},
	}
}

func scaling() *report.Report {
	fit := func(exponent float64) report.Fit {
		return report.Fit{Exponent: exponent, Low: exponent - 0.04, High: exponent + 0.04}
	}
	return &report.Report{
		Command: "scale", Findings: diagnosis().Findings[2:],
		Scaling: []report.Scaling{{Package: "example.com/shop", Name: "BenchmarkFill/n=*", Sizes: []int{1000, 2000, 4000}, Curves: []report.Curve{
			{Unit: report.UnitCPU, Values: []float64{2e-3, 6e-3, 20e-3}, Fit: fit(1.66)},
			{Function: checkout, Unit: report.UnitCPU, Values: []float64{1e-3, 4e-3, 16e-3}, Fit: fit(2)},
			{Function: total, Unit: report.UnitCPU, Values: []float64{0, 2e-3, 4e-3}, Fit: fit(1)},
			{Unit: report.UnitBytes, Values: []float64{8192, 16384, 32768}, Fit: fit(1)},
		}}},
	}
}

// awkward is text that each format would mistake for its own syntax.
const awkward = "</script><img src=x onerror=window.ran=1> \x1b[31m\u202e\xff ![i](x.png) **b** _e_ ~~s~~ a|b \\| `` ``` @team #1 &amp; www.example.com {0}\n# heading\n```\n"

// rewriteText applies edit to every plain string that a value holds.
func rewriteText(v reflect.Value, edit func(string) string) {
	switch v.Kind() {
	case reflect.Pointer:
		rewriteText(v.Elem(), edit)
	case reflect.Struct:
		for _, field := range v.Fields() {
			rewriteText(field, edit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			rewriteText(v.Index(i), edit)
		}
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() && v.Len() > 0 {
			v.SetString(edit(v.String()))
		}
	}
}

// awkwardSamples are the samples, with awkward text after all of their own.
func awkwardSamples() map[string]*report.Report {
	all := samples()
	for _, r := range all {
		command := r.Command
		rewriteText(reflect.ValueOf(r), func(text string) string { return text + " " + awkward })
		r.Command = command
	}
	return all
}

func rendered(t testing.TB, format string, r *report.Report) string {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, format, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}
