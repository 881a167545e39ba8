package report

import "fmt"

// Progress receives news of long work. It may be called from several
// goroutines at once. A nil Progress discards the news.
type Progress func(Event)

// An Event is one piece of news.
type Event struct {
	Text string
	// Done and Total count the step's work. Total is zero when it is unknown.
	Done, Total int
	// Lasting marks a note that stays on the screen; a step replaces the one before.
	Lasting bool
}

// Step says what is being done now, and how far it has come.
func (p Progress) Step(name string, done, total int) {
	if p != nil {
		p(Event{Text: name, Done: done, Total: total})
	}
}

// Notef says something that the user should see before the work ends, such as a plan.
func (p Progress) Notef(format string, args ...any) {
	if p != nil {
		p(Event{Text: fmt.Sprintf(format, args...), Lasting: true})
	}
}
