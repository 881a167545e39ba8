package samples

import "testing"

func TestDecode(t *testing.T) {
	if got, err := Decode([]byte{1, 2}, 1); err != nil || got[0] != 258 {
		t.Fatalf("got %v, %v", got, err)
	}
}

func BenchmarkDecode(b *testing.B) {
	data := make([]byte, 1000)
	for b.Loop() {
		Decode(data, 500)
	}
}
