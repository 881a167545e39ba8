// Package timeline puts events in order.
package timeline

import "sort"

// Order sorts the seconds at which events happened.
func Order(events []int) {
	sort.Slice(events, func(i, j int) bool { return events[i] < events[j] })
}
