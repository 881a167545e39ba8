package booking

import "testing"

func TestNights(t *testing.T) {
	if n, err := Nights(7, 10, 13); n != 3 || err != nil {
		t.Fatalf("got %d, %v", n, err)
	}
}

var lastErr error

func BenchmarkNights(b *testing.B) {
	for b.Loop() {
		_, lastErr = Nights(7, 10, 13)
	}
}
