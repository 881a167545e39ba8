package timeline

import "testing"

func TestOrder(t *testing.T) {
	events := []int{2, 1}
	if Order(events); events[0] != 1 {
		t.Fatalf("got %v", events)
	}
}

func BenchmarkOrder(b *testing.B) {
	events := make([]int, 150)
	for i := range events {
		events[i] = 10 * i
	}
	for b.Loop() {
		Order(events)
	}
}
