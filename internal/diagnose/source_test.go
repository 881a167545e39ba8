package diagnose

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
)

func TestOnlyTheTimedPartOfABenchmarkIsHot(t *testing.T) {
	shop := func(text string) string { return " " + at(t, "shop", "shop.go", text) }
	test := func(text string) string { return " " + at(t, "shop", "shop_test.go", text) }
	const compile = " regexp.compile regexp.MustCompile"
	before, timed := compile+shop(`^\w+$`)+test("NewCart"), compile+shop(`^\d+$`)+test(`Valid("1")`)
	recording := recordingOf(record.FromBenchmark,
		build(profile.CPU, "500"+before, "150"+timed, "150"+compile+shop("MustCompile(pattern)")+test(`Valid("1")`), "200 strings.Repeat"+test("Repeat")),
		build(profile.Heap, "9000"+before))
	recording.Workloads[0].PerOp = map[string]float64{"ns/op": 1000}
	result := diagnoseOrFail(t, moduleAt(t, "testdata/shop"), recording, Options{Page: true})

	if len(result.Sites) != 1 || result.Sites[0].Function != "example.com/shop.Valid" || result.Sites[0].Share != 0.3 || len(result.Sites[0].Workloads) != 1 {
		t.Errorf("sites: %+v", result.Sites)
	}
	if got, want := outline(result.Findings), []string{"repeated-setup shop.Valid", "repeated-setup shop.Matches"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	valid, matches := result.Findings[0], result.Findings[1]
	if valid.Rule == "" || valid.File != "shop.go" || valid.Source == "" || valid.Costs[0].PerOp != 300e-9 {
		t.Errorf("got %+v", valid)
	}
	if matches.Rule != "" || matches.Blocked == "" {
		t.Errorf("a pattern that varies has rule %q, blocked by %q", matches.Rule, matches.Blocked)
	}
	if got, want := outline(result.Setup), []string{"repeated-setup shop.NewCart", "string-building shop.BenchmarkValid"}; !slices.Equal(got, want) {
		t.Errorf("set-up: got %q, want %q", got, want)
	}
	if listing := result.Listings[0]; listing.Function != valid.Function || listing.Lines[1].Number != valid.Line || listing.Lines[1].Shares[report.CPU] != 0.3 {
		t.Errorf("listing: %+v", listing)
	}
}

func TestASiteThatAllocatesNothingIsNotWorthSizing(t *testing.T) {
	fill, other := " "+at(t, "shop", "shop.go", "append(carts"), " "+at(t, "shop", "shop.go", "var head")
	for allocator, want := range map[string]int{fill: 1, other: 0} {
		recording := recordingOf(record.FromLive, build(profile.CPU, "300"+fill, "300"+collector), build(profile.Heap, "90000"+allocator))
		if sites := diagnoseOrFail(t, moduleAt(t, "testdata/shop"), recording, Options{}).Sites; len(sites) != want {
			t.Errorf("with allocations at%s: got %d sites, want %d", allocator, len(sites), want)
		}
	}
}

func TestOnlyAProfileFromElsewhereCanBeOfOtherSource(t *testing.T) {
	for _, justBuilt := range []bool{false, true} {
		recording := recordingOf(record.FromBenchmark, build(profile.CPU, "300 example.com/shop.Valid@/build/shop.go:900"))
		recording.JustBuilt = justBuilt
		if warned := hasWarning(diagnoseOrFail(t, moduleAt(t, "testdata/shop"), recording, Options{}), "source-mismatch"); warned == justBuilt {
			t.Errorf("just built: %v, warned: %v", justBuilt, warned)
		}
	}
}

func TestTheSourceExplainsALine(t *testing.T) {
	shop := func(text string) string { return " " + at(t, "shop", "shop.go", text) }
	recording := recordingOf(record.FromLive,
		build(profile.CPU, "300 encoding/json.(*Encoder).Encode"+shop("NewEncoder"), "200 runtime.mapassign_faststr"+shop("next[name]"), "400"+collector),
		build(profile.Heap, "40000"+shop("var head"), "30000"+shop("next := make"), "9000 fmt.Sprintf"+shop("cart:"), "6000"+shop("user:"), "9000"+shop("append(carts"), "9000"+shop("= c.report"), "9000"+shop("[4]byte(")),
		build(profile.Mutex, "900 sync.(*Mutex).Unlock"+shop("NewEncoder")),
		build(profile.Block, "900 sync.(*Mutex).Lock"+shop("for the counter")))
	recording.Workloads[0].Snapshots = snapshots(profile.Goroutine, " runtime.gopark runtime.chansend1"+shop("c.done <-"), "100", "200", "300")
	findings := diagnoseOrFail(t, moduleAt(t, "testdata/shop"), recording, Options{Top: 20}).Findings

	if slices.Contains(outline(findings), "growth shop.Step") {
		t.Error("the copy of a map is split over two causes")
	}
	for want, parts := range map[string][]string{
		"leak shop.(*Cart).Watch":      {"go c.report()", "100 → 200 → 300", "where they wait"},
		"contention shop.(*Cart).Save": {"for the encoder", "Cart.mu", "runs while", "holds it", "waits for it: c.mu.Lock() // for the counter"},
		"reflection shop.(*Cart).Save": {"walks Cart", "easyjson", "Items is a map of interfaces"},
		"escape shop.Header":           {"head moves to the heap", "w.Write(head[:]) (call parameter)"},
		"escape shop.(*Cart).Arm":      {"the method value c.report"},
		"allocation shop.Carts":        {"a new Cart", "a []Cart"},
		"growth shop.Padded":           {"no room in head"},
		"copying shop.Step":            {"the whole map vars"},
		"formatting shop.cartKey":      {"strconv.AppendInt", "1 other function", "user:%d"},
	} {
		i := slices.Index(outline(findings), want)
		if i < 0 {
			t.Errorf("%s is not among %q", want, outline(findings))
			continue
		}
		text := findings[i].Source + "\n" + findings[i].Summary + "\n" + findings[i].Advice
		for _, related := range findings[i].Related {
			text += "\n" + related.Note + ": " + related.Source
		}
		wantText(t, text, parts...)
	}
}

func TestALockedCounter(t *testing.T) {
	lock := " " + at(t, "shop", "shop.go", "t.mu.Lock()")
	for callees, want := range map[string]struct {
		bound   report.Bound
		finding string
		summary string
	}{
		"sync.(*Mutex).lockSlow sync.(*Mutex).Lock": {report.BoundContention, "contention shop.(*Tally).Add", "releasing Tally.mu"},
		"sync.(*Mutex).Lock":                        {report.BoundCPU, "compute shop.(*Tally).Add", "Tally.mu, which is uncontended"},
	} {
		// The function's own samples have no callee, and get their cause from the rule.
		cpu := build(profile.CPU, "400 "+callees+lock, "600"+lock)
		result := diagnoseOrFail(t, moduleAt(t, "testdata/shop"), recordingOf(record.FromBenchmark, cpu), Options{})
		if got := outline(result.Findings); result.Verdict.Bound != want.bound || !slices.Equal(got, []string{want.finding}) {
			t.Fatalf("%s: got %s and %q, want %+v", callees, result.Verdict.Bound, got, want)
		}
		wantText(t, result.Findings[0].Summary+result.Findings[0].Rule, want.summary, "atomic-counter")
	}
}

func TestAFunctionRecordedWithAnInlinedFileIsStillTheUsers(t *testing.T) {
	frame := at(t, "shop", "shop.go", "var head")
	cpu := build(profile.CPU, "800 "+frame, "200 "+at(t, "shop", "shop.go", "c.count++"))
	i := slices.IndexFunc(cpu.Functions, func(fn profile.Function) bool { return fn.Name == "example.com/shop.Header" })
	header, _ := strconv.Atoi(strings.TrimPrefix(at(t, "shop", "shop.go", "func Header"), "example.com/shop.Header@/build/shop.go:"))
	cpu.Functions[i].File, cpu.Functions[i].StartLine = "/usr/local/go/src/container/list/list.go", header
	result := diagnoseOrFail(t, moduleAt(t, "testdata/shop"), recordingOf(record.FromBenchmark, cpu), Options{})
	if f := result.Findings[0]; f.Source != "var head [8]byte" || strings.Contains(result.Verdict.Summary, "none of your code") {
		t.Errorf("got %+v, and %q", f, result.Verdict.Summary)
	}
}
