// Package sketch marks which samples have been seen.
package sketch

import (
	"crypto/sha256"
	"sync/atomic"
)

var bits [64]atomic.Uint64

// Record marks a sample.
func Record(sample string) {
	mark(sample)
}

func mark(sample string) {
	sum := sha256.Sum256([]byte(sample))
	for range 64 {
		bits[sum[0]%64].Or(1 << (sum[1] % 64))
		sum = sha256.Sum256(sum[:])
	}
}
