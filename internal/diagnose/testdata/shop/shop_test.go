package shop

import (
	"strings"
	"testing"
)

func BenchmarkValid(b *testing.B) {
	cart := NewCart("x")
	for b.Loop() {
		Valid("1")
		_ = strings.Repeat("x", len(cart.Items))
	}
}
