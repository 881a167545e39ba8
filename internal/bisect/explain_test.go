package bisect

import (
	"testing"
	"time"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

func TestABriefWaitDoesNotExplainAStep(t *testing.T) {
	for waited, want := range map[time.Duration]profile.Kind{time.Millisecond: profile.CPU, 200 * time.Millisecond: profile.Block} {
		b := profile.NewBuilder(profile.NewHeader(profile.Block))
		b.Add([]profile.LocationID{b.Line("main.wait", "f.go", 1)}, 1, int64(waited))
		old := &record.Workload{CPU: time.Second, Wall: time.Second}
		slow := &record.Workload{CPU: 800 * time.Millisecond, Wall: time.Second, Profiles: []*profile.Profile{b.Profile()}}
		if got, _ := profileFor(report.Movement{Unit: report.UnitTime, Ratio: 1.25}, [2]*record.Workload{old, slow}); got != want {
			t.Errorf("after a wait of %v: got the %s profile, want %s", waited, got, want)
		}
	}
}

func TestFewSamplesDoNotOutweighAnEdit(t *testing.T) {
	side := func(edited string, lines map[int]float64) *lineCosts {
		file := source.ParseFile("p.go", []byte("package p\nfunc F() {\n"+edited+"\nsame()\n}\n"))
		total := lines[3] + lines[4]
		return &lineCosts{level: total, total: total, sampled: true, accounts: map[string]*account{"F": {file: file, lines: lines}}}
	}
	for samples, want := range map[float64]int{1: 3, 1000: 4} {
		cheap := side("fast()", map[int]float64{3: samples, 4: samples})
		costly := side("slow()", map[int]float64{3: 2 * samples, 4: 3 * samples})
		if got := grownLine(cheap, costly, "F"); got != want {
			t.Errorf("with %v samples on each line before: got line %d, want %d", samples, got, want)
		}
	}
}
