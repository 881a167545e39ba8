// Package tickets numbers the customers of a queue.
package tickets

import "sync"

var (
	mu     sync.Mutex
	issued int
)

// Next returns a number that nobody else has.
func Next() int {
	mu.Lock()
	defer mu.Unlock()
	issued++
	return issued
}
