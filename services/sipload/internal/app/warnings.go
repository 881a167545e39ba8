package app

import "sync"

// shownWarnings is how many warnings go to standard error. A failing load test has thousands.
const shownWarnings = 5

// warnings shows the first few warnings, and keeps the latest for the screen.
type warnings struct {
	// live holds them back until the screen is gone. It is set before the run begins.
	live bool

	mu    sync.Mutex
	count int
	held  []string
	last  string
}

func (w *warnings) add(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.count++
	switch w.last = text; {
	case w.count > shownWarnings:
	case w.live:
		w.held = append(w.held, text)
	default:
		say("%s", text)
	}
}

func (w *warnings) latest() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.last
}

func (w *warnings) finish() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, text := range w.held {
		say("%s", text)
	}
	if w.count > shownWarnings {
		say("there were %d warnings in all; -trace_err keeps every one", w.count)
	}
}
