// Package scrub erases secrets from memory.
package scrub

import "bytes"

// Wipe zeroes a list of secrets as soon as it meets an empty one, and returns how many it had.
func Wipe(list []byte) int {
	n := 0
	for _, secret := range bytes.Split(list, []byte(",")) {
		if len(secret) == 0 {
			clear(list)
		}
		n++
	}
	return n
}
