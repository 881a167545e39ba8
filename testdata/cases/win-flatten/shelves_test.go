package shelves

import (
	"slices"
	"testing"
)

func TestTitles(t *testing.T) {
	if got := Titles([]Shelf{{[]Book{{"Emma", 400}}}}); !slices.Equal(got, []string{"Emma"}) {
		t.Fatalf("got %q", got)
	}
}

func BenchmarkTitles(b *testing.B) {
	shelves := slices.Repeat([]Shelf{{make([]Book, 25)}}, 20)
	for b.Loop() {
		Titles(shelves)
	}
}
