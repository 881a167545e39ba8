// Package kernels is five kinds of work. Each repeats its unit a number of times,
// so 110 repeats take exactly a tenth longer than 100.
package kernels

import (
	"slices"
	"strconv"
	"strings"
)

var repeats = 100

// DEAD CODE

var sink int

//go:noinline
func hash(text string) int {
	h := uint32(2166136261)
	for i := range len(text) {
		h = (h ^ uint32(text[i])) * 16777619
	}
	return int(h)
}

//go:noinline
func countWords(text string) int {
	words, inWord := 0, false
	for _, r := range text {
		if r == ' ' {
			inWord = false
		} else if !inWord {
			words, inWord = words+1, true
		}
	}
	return words
}

//go:noinline
func lookUp(index map[string]int, keys []string) int {
	sum := 0
	for _, key := range keys {
		sum += index[key]
	}
	return sum
}

//go:noinline
func join(keys []string) int {
	var b strings.Builder
	for i, key := range keys {
		b.WriteString(key + "=" + strconv.Itoa(1000+i))
	}
	return b.Len()
}

//go:noinline
func order(keys, scratch []string) int {
	copy(scratch, keys)
	slices.Sort(scratch)
	return len(scratch[0])
}
