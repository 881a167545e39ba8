package keywords

import "testing"

var query = []string{"SELECT", "Name", "FROM", "Users", "WHERE", "Name", "LIKE", "?"}

func TestCount(t *testing.T) {
	if got := Count(query); got != 4 {
		t.Fatalf("got %d", got)
	}
}

func BenchmarkCount(b *testing.B) {
	for b.Loop() {
		Count(query)
	}
}
