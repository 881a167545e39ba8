package stock

import "testing"

func TestLevel(t *testing.T) {
	s := NewShelf()
	if s.Set(7, 3); s.Level(7) != 3 {
		t.Fatal("the level was lost")
	}
}

func BenchmarkLevel(b *testing.B) {
	s := NewShelf()
	s.Set(7, 3)
	for b.Loop() {
		s.Level(7)
	}
}
