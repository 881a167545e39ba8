// Package neighbor is the other job on a shared machine, for the commands that measure how often hone is right.
package neighbor

import (
	"context"
	"math/rand/v2"
	"time"
)

// Run keeps one processor and the memory busy until ctx ends. It does so in bursts, as a steady load would be easier to cancel.
func Run(ctx context.Context) {
	const longest = 400 * time.Millisecond
	memory := make([]byte, 32<<20)
	for ctx.Err() == nil {
		for end := time.Now().Add(rand.N(longest)); time.Now().Before(end); {
			copy(memory, memory[len(memory)/2:])
		}
		time.Sleep(rand.N(longest / 2))
	}
}
