package gears

import "testing"

func TestRatios(t *testing.T) {
	if got := Ratios(12); got != 4 {
		t.Fatalf("got %d", got)
	}
}

func BenchmarkRatios(b *testing.B) {
	for b.Loop() {
		Ratios(360)
	}
}
