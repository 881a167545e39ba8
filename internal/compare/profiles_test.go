package compare

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// A call is a line of main.serve, what it calls, and its samples.
type call struct {
	line    int
	callee  string
	samples int64
}

func recordingOf(kind profile.Kind, seconds time.Duration, calls ...call) *record.Recording {
	h := profile.NewHeader(kind)
	h.Duration = seconds * time.Second
	b := profile.NewBuilder(h)
	for _, c := range calls {
		b.Add([]profile.LocationID{b.Line(c.callee, "lib.go", 1), b.Line("main.serve", "/src/main.go", c.line)}, c.samples, c.samples*10e6, 0, 0)
	}
	return &record.Recording{Workloads: []*record.Workload{{Origin: record.FromFiles, Profiles: []*profile.Profile{b.Profile()}}}}
}

func TestProfiles(t *testing.T) {
	const format, compile = "fmt.Sprintf", "regexp.MustCompile"
	cpu := func(seconds time.Duration, calls ...call) *record.Recording {
		return recordingOf(profile.CPU, seconds, calls...)
	}
	old := cpu(10, call{10, format, 600}, call{11, format, 200}, call{20, compile, 200})
	v := variant.WorkTree(gocmd.Go{Dir: t.TempDir()}, t.TempDir())
	for _, test := range []struct {
		name    string
		updated *record.Recording
		counts  [2]float64
		want    []string
	}{
		{name: "twice as long", updated: cpu(20, call{10, format, 1200}, call{11, format, 400}, call{20, compile, 400})},
		{name: "noise", updated: cpu(10, call{10, format, 560}, call{11, format, 235}, call{20, compile, 180})},
		{name: "only moved", updated: cpu(10, call{11, format, 600}, call{12, format, 200}, call{25, compile, 200})},
		{
			name: "moved, grown and gone", updated: cpu(10, call{11, format, 600}, call{12, format, 700}),
			want: []string{"12 formatting +0.50 sec/s", "20 repeated-setup -0.20 sec/s"},
		},
		{name: "twice the work", updated: cpu(10, call{10, format, 1200}, call{11, format, 400}, call{20, compile, 400}), counts: [2]float64{5, 10}},
		{
			name: "the same CPU for twice the work", updated: old, counts: [2]float64{5, 10},
			want: []string{"10 formatting -0.30 sec/op", "11 formatting -0.10 sec/op", "20 repeated-setup -0.10 sec/op"},
		},
	} {
		r, err := Profiles{Counts: test.counts, Threshold: 0.05}.Compare(t.Context(), v, old, test.updated)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range r.Findings {
			got = append(got, fmt.Sprintf("%d %s %+.2f %s", f.Line, f.Cause, f.Delta, f.Unit))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}

	heap := recordingOf(profile.Heap, 0, call{10, format, 600})
	if _, err := (Profiles{}).Compare(t.Context(), v, old, heap); err == nil || !strings.Contains(err.Error(), "one has cpu and the other alloc_objects") {
		t.Errorf("CPU against heap: got %v", err)
	}
	r, err := Profiles{}.Compare(t.Context(), v, heap, heap)
	if err != nil || !slices.ContainsFunc(r.Warnings, func(w report.Warning) bool { return w.Code == "no-duration" }) {
		t.Errorf("heaps of unknown age: got %v and %v", r, err)
	}
}

func TestWaitsAreNamedAsADiagnosisWould(t *testing.T) {
	const receive, send, lock = "runtime.selectgo", "runtime.chansend1", "sync.(*Mutex).Lock"
	watched := func(counts ...int64) (r *record.Recording) {
		var snapshots []*profile.Profile
		for _, n := range counts {
			r = recordingOf(profile.Goroutine, 0, call{10, receive, n})
			snapshots = append(snapshots, r.Workloads[0].Profiles[0])
		}
		r.Workloads[0].Snapshots = snapshots
		return r
	}
	v := variant.WorkTree(gocmd.Go{Dir: t.TempDir()}, t.TempDir())
	for name, test := range map[string]struct {
		old, updated *record.Recording
		want         []string
	}{
		"idleness beside a lock": {
			recordingOf(profile.Block, 10, call{10, receive, 1}, call{20, lock, 10}),
			recordingOf(profile.Block, 10, call{10, receive, 900}, call{20, lock, 100}),
			[]string{"20 contention"},
		},
		"a leak":               {watched(2, 2, 2), watched(20, 40, 60), []string{"10 leak"}},
		"a mended leak":        {watched(20, 40, 60), watched(2, 2, 2), []string{"10 leak"}},
		"one that was passing": {recordingOf(profile.Goroutine, 0, call{10, receive, 27}, call{20, "runtime.mapassign", 1}), watched(27), nil},
		"a larger pool":        {watched(2, 2, 2), watched(500, 500, 500), []string{"10 compute"}},
		"one snapshot each": {
			recordingOf(profile.Goroutine, 0, call{10, send, 1}, call{20, lock, 1}),
			recordingOf(profile.Goroutine, 0, call{10, send, 500}, call{20, lock, 200}),
			[]string{"10 leak", "20 contention"},
		},
	} {
		r, err := Profiles{}.Compare(t.Context(), v, test.old, test.updated)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range r.Findings {
			got = append(got, fmt.Sprintf("%d %s", f.Line, f.Cause))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestNoLineWaitsLongerThanTheTotal(t *testing.T) {
	const write, lock = "net.(*conn).Write", "sync.(*Mutex).Lock"
	old := recordingOf(profile.NetWait, 10, call{10, write, 200}, call{20, lock, 100})
	updated := recordingOf(profile.NetWait, 10, call{10, write, 300}, call{20, lock, 1})
	r, err := Profiles{}.Compare(t.Context(), variant.WorkTree(gocmd.Go{Dir: t.TempDir()}, t.TempDir()), old, updated)
	if err != nil || len(r.Findings) != 2 {
		t.Fatalf("got %+v and %v", r, err)
	}
	if total, lines := r.Totals[0].After, r.Findings[0].After+r.Findings[1].After; lines > total*1.001 {
		t.Errorf("the lines wait %v, of a total of %v", lines, total)
	}
}
