package render

import (
	"fmt"
	"io"
	"sync"

	"github.com/hone/hone/internal/report"
)

// NewProgress returns a Progress that prints to w, and a function to call when the work ends.
func NewProgress(w io.Writer) (progress report.Progress, done func()) {
	var mu sync.Mutex
	last := ""
	return func(e report.Event) {
		mu.Lock()
		defer mu.Unlock()
		if e.Text != last {
			fmt.Fprintln(w, e.Text)
			last = e.Text
		}
	}, func() {}
}
