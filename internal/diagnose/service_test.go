package diagnose

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
)

// underLoad returns a function that runs testdata/service with some faults, and diagnoses a saved copy of the recording.
func underLoad(t *testing.T) func(t *testing.T, options record.Options, faults ...string) *Result {
	if runtime.GOOS == "windows" {
		t.Skip("a server is stopped with a signal")
	}
	v := moduleAt(t, "testdata/service")
	load := filepath.Join(t.TempDir(), "load")
	build := exec.Command("go", "build", "-o", load, "./load")
	build.Dir, build.Env = v.Dir(), append(build.Environ(), v.Env()...)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return func(t *testing.T, options record.Options, faults ...string) *Result {
		// A stall of the machine is a true cause of slow requests, but not the planted one. So such a run is not looked at.
		for range 4 {
			address := filepath.Join(t.TempDir(), "address")
			options.Args, options.Load, options.Dir = faults, load, t.TempDir()
			if _, err := record.Take(t.Context(), v.WithEnv("ADDRESS="+address), nil, options); err != nil {
				t.Fatal(err)
			}
			if _, err := os.Stat(address + ".stalled"); err != nil {
				break
			}
			t.Log("the machine stalled")
		}
		recording, err := record.Open(options.Dir)
		if err != nil {
			t.Fatal(err)
		}
		return diagnoseOrFail(t, v, recording, Options{Top: 30, Page: true})
	}
}

func firstOf(t *testing.T, result *Result, match func(report.Finding) bool) report.Finding {
	t.Helper()
	i := slices.IndexFunc(result.Findings, match)
	if i < 0 {
		t.Fatalf("no such finding among %q; warnings %v", outline(result.Findings), result.Warnings)
	}
	return result.Findings[i]
}

func TestPlantedCauses(t *testing.T) {
	run := underLoad(t)
	for _, test := range []struct{ fault, want, words string }{
		{"lock", "contention main.reload", "asleep in time.Sleep"},
		{"channel", "contention main.drain", "room in a channel"},
		{"gc", "allocation main.render", "garbage collector"},
		{"processors", "compute main.crunch", "waiting for a processor"},
		{"dependency", "round-trips main.fetchPrice", "on the network in http.Get"},
	} {
		t.Run(test.fault, func(t *testing.T) {
			result := run(t, record.Options{Held: test.fault == "gc"}, test.fault)
			f := firstOf(t, result, func(f report.Finding) bool { return f.Metric == report.Tail })
			if got := outline([]report.Finding{f})[0]; got != test.want {
				t.Errorf("got %s with %.2f of the tail, want %s", got, f.Share, test.want)
			}
			wantText(t, f.Summary, test.words)
			if l := result.Latency; l.Requests < 790 || l.Requests > 800 || l.P50 > l.P99 || len(l.Timeline) == 0 {
				t.Errorf("800 requests were sent, and got %+v", l)
			}
		})
	}

	t.Run("memory", func(t *testing.T) {
		for _, together := range []map[string]string{{
			"map":    "leak main.remember main.sessions.byUser[...]",
			"pinned": "leak main.noteTitle main.titles.all[...]",
			"ticker": "leak main.watch main.watch.func1.state",
			"poller": "leak main.endlessPoller.func1 main.endlessPoller.func1.p.history[...]",
		}, {
			"timer": "leak main.expire main.expire.func1.lease",
			"local": "leak main.(*cache).add main.main.work[...].c.entries[...]",
			"table": "retention main.steadyTable main.prices[...]",
		}} {
			var faults, want, got []string
			for fault, finding := range together {
				faults, want = append(faults, fault), append(want, finding)
			}
			result := run(t, record.Options{Held: true, NoTrace: true}, faults...)
			for _, f := range result.Findings {
				if f.Holder != "" {
					got = append(got, string(f.Cause)+" "+f.Function+" "+f.Holder)
				}
				if pinned := strings.Contains(f.Summary, "cut from"); pinned != (f.Holder == "main.titles.all[...]") {
					t.Errorf("%s: %s", f.Holder, f.Summary)
				}
			}
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
				t.Errorf("got %q, want %q; warnings %v", got, want, result.Warnings)
			}
			if live := result.Memory.Parts[0]; live.Name != "live heap" || live.Bytes < 3*800*16<<10 {
				t.Errorf("got %+v", result.Memory)
			}
		}
	})

	t.Run("bodies", func(t *testing.T) {
		f := firstOf(t, run(t, record.Options{Held: true}, "bodies"), func(f report.Finding) bool { return f.Metric == report.Goroutines })
		if f.Function != "main.ping" {
			t.Errorf("got %+v", f)
		}
	})
}

func TestGoroutinesPileUpInAnyWait(t *testing.T) {
	const reader, writer = " runtime.selectgo net/http.(*persistConn).readLoop", " runtime.selectgo net/http.(*persistConn).writeLoop"
	counts := strings.Fields("10 60 110 160 210")
	live := func(stack string) *record.Recording {
		recording := recordingOf(record.FromLive)
		for _, n := range counts {
			recording.Workloads[0].Snapshots = append(recording.Workloads[0].Snapshots, build(profile.Goroutine, n+stack, "1 "+at(t, "service", "memory.go", "sessions.Lock()")))
		}
		return recording
	}
	late := recordingOf(record.FromProgram)
	late.Workloads[0].Snapshots = snapshots(profile.Goroutine, work, "1", "1", "1", "90", "200")
	for name, test := range map[string]struct {
		recording   *record.Recording
		want, words string
	}{
		"a late load":       {late, "leak app.work", "kept growing"},
		"a wait group":      {live(" sync.(*WaitGroup).Wait" + work), "leak app.work", "kept growing"},
		"the network":       {recordingOf(record.FromFiles, build(profile.Goroutine, "300 net.(*conn).Read"+work)), "leak app.work", "in net.(*conn).Read"},
		"a lock":            {recordingOf(record.FromFiles, build(profile.Goroutine, "300 sync.(*Mutex).Lock"+work)), "contention app.work", "for a lock"},
		"a library's":       {recordingOf(record.FromFiles, build(profile.Goroutine, "300 io.Copy (go)"+work)), "leak app.work", "300 goroutines"},
		"unclosed bodies":   {recordingOf(record.FromFiles, build(profile.Goroutine, "150"+reader, "150"+writer)), "leak http.(*persistConn).readLoop", "300 goroutines"},
		"idle connections":  {recordingOf(record.FromFiles, build(profile.Goroutine, "300 bufio.(*Reader).Peek net/http.(*conn).serve")), "", ""},
		"a few, but proved": {recordingOf(record.FromFiles, build(profile.Leaked, "2 runtime.chansend"+work)), "leak app.work", "never wake"},
	} {
		findings := diagnoseOrFail(t, nil, test.recording, Options{}).Findings
		if got := strings.Join(outline(findings), ", "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		} else if got != "" {
			wantText(t, findings[0].Summary, test.words)
		}
	}
	// With no trace, the source shows which call leaves its response open.
	findings := diagnoseOrFail(t, moduleAt(t, "testdata/service"), live(reader), Options{}).Findings
	if len(findings) != 1 || !strings.HasSuffix(findings[0].Function, ".ping") || findings[0].Related != nil {
		t.Errorf("got %+v", findings)
	}
}

func TestCostIsSplitByLabel(t *testing.T) {
	b := profile.NewBuilder(profile.NewHeader(profile.CPU))
	stack := []profile.LocationID{b.Line("app.work", "app/work.go", 1)}
	b.AddLabeled(stack, profile.NewLabels("tenant", "acme", "route", "/pay"), 75, 750e6)
	b.AddLabeled(stack, profile.NewLabels("tenant", "bolt"), 25, 250e6)
	got := diagnoseOrFail(t, nil, recordingOf(record.FromFiles, b.Profile()), Options{}).Labels
	want := []report.LabelCost{
		{Key: "route", Value: "/pay", Metric: report.CPU, Share: 0.75},
		{Key: "tenant", Value: "acme", Metric: report.CPU, Share: 0.75},
		{Key: "tenant", Value: "bolt", Metric: report.CPU, Share: 0.25},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
