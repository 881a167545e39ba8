package label

import (
	"strings"
	"testing"
)

func TestLabel(t *testing.T) {
	if got := New("north").Label(Parcel{Grams: 1500}); !strings.Contains(got, "1.50 kg") {
		t.Fatalf("got %q", got)
	}
}

func BenchmarkLabel(b *testing.B) {
	l := New("north")
	for b.Loop() {
		l.Label(Parcel{"Goods inward", "12 Harbour Road", "Portsmouth", 2300})
	}
}
