package booking

import "testing"

func TestNights(t *testing.T) {
	if n, err := Nights(7, 10, 13); n != 3 || err != nil {
		t.Fatalf("got %d, %v", n, err)
	}
}

func BenchmarkNights(b *testing.B) {
	for b.Loop() {
		Nights(7, 10, 13)
	}
}
