package keyspace

import "testing"

func TestAppendKey(t *testing.T) {
	if got := AppendKey(nil, [33]byte{}); len(got) != 71 {
		t.Fatalf("got %q", got)
	}
}

func BenchmarkAppendKey(b *testing.B) {
	dst := make([]byte, 0, 128)
	for b.Loop() {
		AppendKey(dst, [33]byte{2, 0xfe})
	}
}
