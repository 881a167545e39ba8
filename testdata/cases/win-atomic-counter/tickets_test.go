package tickets

import "testing"

func TestNext(t *testing.T) {
	if first := Next(); Next() != first+1 {
		t.Fatal("not consecutive")
	}
}

func BenchmarkNext(b *testing.B) {
	for b.Loop() {
		Next()
	}
}
