package shop

import (
	"strings"
	"testing"
	"time"
)

func BenchmarkValid(b *testing.B) {
	cart := NewCart("x")
	for b.Loop() {
		Valid("1")
		_ = strings.Repeat("x", len(cart.Items))
	}
}

type slowStock struct{ Stock }

func (slowStock) Level(int) int { time.Sleep(time.Millisecond); return 1 }

func (slowStock) Price(int) int { <-time.After(time.Millisecond); return 1 }

func BenchmarkAvailable(b *testing.B) {
	for b.Loop() {
		Available(slowStock{}, []int{1, 2, 3, 4})
	}
}
