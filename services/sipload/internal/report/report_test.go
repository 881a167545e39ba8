package report

import (
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/services/sipload/internal/engine"
	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/stats"
)

func slowRun(t *testing.T) (*scenario.Scenario, engine.Snapshot) {
	text, _ := scenario.Builtin("uac")
	sc, err := scenario.Parse("uac", text, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s := engine.Snapshot{Set: stats.NewSet(sc.Shape()), At: time.Time{}.Add(10 * time.Second)}
	s.Counters[stats.Outgoing], s.Counters[stats.Successful], s.Counters[stats.StartsLate] = 100, 98, 12
	s.Counters[stats.Failed], s.Counters[stats.TimeoutOnRecv] = 1, 1
	for ms := range time.Duration(100) {
		s.Timers[0].Observe((ms + 1) * time.Millisecond)
	}
	return sc, s
}

func TestThresholds(t *testing.T) {
	sc, s := slowRun(t)
	met := Thresholds{new(0.98), new(1), new(1), new(97 * time.Millisecond), new(101 * time.Millisecond)}
	broken := Thresholds{new(0.99), new(0), new(0), new(93 * time.Millisecond), new(97 * time.Millisecond)}
	if h := Summarize(sc, s, met).Health; !h.Passed {
		t.Errorf("%+v", h)
	}
	if h := Summarize(sc, s, broken).Health; h.Passed || len(h.Violations) != 5 {
		t.Errorf("%+v", h)
	}
}

func TestScreenSaysWhenTheTesterIsSlowAndKeepsPeersTextAsText(t *testing.T) {
	sc, s := slowRun(t)
	got := View{Scenario: sc, Now: s, Period: s, LastWarning: "bad \x1b[2J peer"}.Render(ScenarioScreen, StatisticsScreen, RepartitionScreen)
	for _, want := range []string{"could not keep the rate: 12 calls", "98 successful, 1 failed, 1 open", "TimeoutOnRecv", "bad  [2J peer"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}
