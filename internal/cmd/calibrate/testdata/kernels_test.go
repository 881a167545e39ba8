package kernels

import (
	"strings"
	"testing"
)

const text = "a tight loop is the kind of code that a change of layout moves the most of all"

var keys = strings.Fields(text)

func repeat(b *testing.B, unit func() int) {
	for b.Loop() {
		for range repeats {
			sink += unit()
		}
	}
}

func BenchmarkHash(b *testing.B)     { repeat(b, func() int { return hash(text) }) }
func BenchmarkBranches(b *testing.B) { repeat(b, func() int { return countWords(text) }) }
func BenchmarkAllocate(b *testing.B) { repeat(b, func() int { return join(keys) }) }

func BenchmarkMap(b *testing.B) {
	index := map[string]int{}
	for i, key := range keys {
		index[key] = i
	}
	repeat(b, func() int { return lookUp(index, keys) })
}

func BenchmarkSort(b *testing.B) {
	scratch := make([]string, len(keys))
	repeat(b, func() int { return order(keys, scratch) })
}
