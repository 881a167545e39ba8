package guests

import (
	"slices"
	"testing"
)

func TestMissing(t *testing.T) {
	if got := Missing([]int{1, 2, 3}, []int{2}); !slices.Equal(got, []int{1, 3}) {
		t.Fatalf("got %v", got)
	}
}

func BenchmarkMissing(b *testing.B) {
	guests := make([]int, 3000)
	for i := range guests {
		guests[i] = 7 * i
	}
	for b.Loop() {
		Missing(guests, guests[10:])
	}
}
