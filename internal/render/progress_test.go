package render

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hone/hone/internal/report"
)

// shownDuring returns what is printed during some work, on a clock that only the work moves.
func shownDuring(t *testing.T, to terminal, work func(report.Progress)) string {
	var out strings.Builder
	synctest.Test(t, func(*testing.T) {
		progress, done := startMeter(&out, to)
		work(progress)
		done()
		progress.Step("too late", 0, 0)
	})
	return out.String()
}

func TestProgressOnAScreen(t *testing.T) {
	out := shownDuring(t, terminal{width: 44, screen: true}, func(p report.Progress) {
		p.Step("profiling A", 0, 4)
		time.Sleep(10 * time.Second)
		p.Step("profiling B", 1, 4)
		p.Step("profiling one with a long name\n\x1b[2J", 1, 4)
		p.Notef("a note")
		p.Step("compiling", 0, 0)
	})
	for _, want := range []string{"profiling A (0/4, 9s so far)", "profiling B (1/4, about 30s left)", "profiling one with a… (1/4, about 30s left)", "a note\n"} {
		if !strings.Contains(out, eraseLine+want+eraseLine) {
			t.Errorf("%q was not drawn: %q", want, out)
		}
	}
	if strings.Count(out, "\n") != 1 || !strings.HasSuffix(out, "compiling"+eraseLine) {
		t.Errorf("more than the note is left: %q", out)
	}
}

func TestProgressInAPipe(t *testing.T) {
	out := shownDuring(t, terminal{width: maxWidth}, func(p report.Progress) {
		p.Step("building", 0, 0)
		var workers sync.WaitGroup
		for i := range 100 {
			workers.Go(func() { p.Step("testing", i, 100) })
		}
		workers.Wait()
		p.Notef("a note")
		p.Step("measuring", 0, 2)
		time.Sleep(40 * time.Second)
	})
	if want := "building\na note\nmeasuring (0/2, 5s so far)\nmeasuring (0/2, 35s so far)\n"; out != want {
		t.Errorf("got %q, want %q", out, want)
	}
}
