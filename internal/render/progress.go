package render

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/hone/hone/internal/report"
)

const (
	redrawEvery = 250 * time.Millisecond
	// A pipe gets a line for a new step at most every pipePause, and for an old one every pipeReminder.
	pipePause    = 5 * time.Second
	pipeReminder = 30 * time.Second

	eraseLine = "\r\x1b[K"
)

// NewProgress returns a Progress that prints to w, and a function to call when the work ends.
// On a terminal it redraws one line. Anything else gets a plain line now and then.
func NewProgress(w io.Writer) (progress report.Progress, done func()) {
	return startMeter(w, terminalOf(w))
}

func startMeter(w io.Writer, t terminal) (progress report.Progress, done func()) {
	m := &meter{w: w, terminal: t}
	stop := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		ticker := time.NewTicker(redrawEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				m.tick()
			case <-stop:
				return
			}
		}
	})
	return m.receive, func() {
		close(stop)
		ticking.Wait()
		m.finish()
	}
}

// A meter shows the step in hand.
type meter struct {
	w io.Writer
	terminal

	mu       sync.Mutex
	finished bool
	step     report.Event
	began    time.Time // the step

	// A count runs through steps of different names. It was at firstDone at first, and last moved at latest.
	firstDone     int
	first, latest time.Time

	shown   string // on a screen, the line; in a pipe, the step's name
	shownAt time.Time
}

func (m *meter) receive(e report.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.finished {
		return
	}
	now := time.Now()
	if e.Lasting {
		m.erase()
		Note(m.w, e.Text)
		m.step, m.shownAt = report.Event{}, now
		return
	}
	if e.Text != m.step.Text {
		m.began = now
	}
	if e.Total != m.step.Total || e.Done < m.step.Done || e.Done == 0 && e.Text != m.step.Text {
		m.firstDone, m.first = e.Done, now
	}
	if e.Done != m.step.Done {
		m.latest = now
	}
	m.step = e
	m.show(now)
}

func (m *meter) tick() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.show(time.Now())
}

func (m *meter) finish() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.erase()
	m.finished = true
}

func (m *meter) erase() {
	if m.screen && m.shown != "" {
		fmt.Fprint(m.w, eraseLine)
		m.shown = ""
	}
}

func (m *meter) show(now time.Time) {
	if m.step.Text == "" {
		return
	}
	name, status := plain.of(m.step.Text).shown(), m.status(now)
	if m.screen {
		// A line that reached the last column would wrap, and could not be erased.
		if text := truncate(truncate(name, m.width-1-len(status))+status, m.width-1); text != m.shown {
			fmt.Fprint(m.w, eraseLine+text)
			m.shown = text
		}
		return
	}
	if quiet := now.Sub(m.shownAt); quiet >= pipeReminder || quiet >= pipePause && name != m.shown {
		fmt.Fprintln(m.w, name+status)
		m.shown, m.shownAt = name, now
	}
}

// status gives the count, and the time left at the pace so far or else the time spent.
func (m *meter) status(now time.Time) string {
	var parts []string
	if m.step.Total > 1 {
		parts = append(parts, fmt.Sprintf("%d/%d", m.step.Done, m.step.Total))
	}
	var left time.Duration
	if done := m.step.Done - m.firstDone; done > 0 {
		left = m.latest.Sub(m.first)/time.Duration(done)*time.Duration(m.step.Total-m.step.Done) - now.Sub(m.latest)
	}
	if left >= time.Second {
		parts = append(parts, fmt.Sprintf("about %v left", left.Round(time.Second)))
	} else if spent := now.Sub(m.began); spent >= time.Second {
		parts = append(parts, fmt.Sprintf("%v so far", spent.Truncate(time.Second)))
	}
	if parts == nil {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}
