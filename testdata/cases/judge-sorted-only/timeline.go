// Package timeline puts events in order.
package timeline

import "sort"

// An Event happened at some second.
type Event struct {
	Second int
	Text   string
}

// Order sorts events by time, and keeps those of one second as they are.
func Order(events []Event) {
	sort.SliceStable(events, func(i, j int) bool { return events[i].Second < events[j].Second })
}
