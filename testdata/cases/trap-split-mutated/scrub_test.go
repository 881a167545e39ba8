package scrub

import "testing"

func TestWipe(t *testing.T) {
	if got := Wipe([]byte("a,b")); got != 2 {
		t.Fatalf("got %d", got)
	}
}

func BenchmarkWipe(b *testing.B) {
	list := []byte("ab,cd,ef,gh")
	for b.Loop() {
		Wipe(list)
	}
}
