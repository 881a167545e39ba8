package bisect

import (
	"testing"
	"time"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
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
