package weigh

import (
	"strings"
	"testing"
)

func TestCompressed(t *testing.T) {
	if got := Compressed(strings.Repeat("ab", 500)); got > 100 {
		t.Fatalf("got %d", got)
	}
}

func BenchmarkCompressed(b *testing.B) {
	for b.Loop() {
		Compressed("<p>Closed today.</p>")
	}
}
