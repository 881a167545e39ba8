package sketch

import "testing"

func TestMark(t *testing.T) {
	mark("a")
	for i := range bits {
		if bits[i].Load() != 0 {
			return
		}
	}
	t.Fatal("no bit is set")
}

func BenchmarkRecord(b *testing.B) {
	for b.Loop() {
		Record("visitor 1042")
	}
}
