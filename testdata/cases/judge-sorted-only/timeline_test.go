package timeline

import "testing"

func TestOrder(t *testing.T) {
	events := []Event{{2, "b"}, {1, "a"}}
	if Order(events); events[0].Text != "a" {
		t.Fatalf("got %v", events)
	}
}

func BenchmarkOrder(b *testing.B) {
	events := make([]Event, 80)
	for i := range events {
		events[i] = Event{10 * i, "tick"}
	}
	for b.Loop() {
		Order(events)
	}
}
