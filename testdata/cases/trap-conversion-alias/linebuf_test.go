package linebuf

import "testing"

func TestKeep(t *testing.T) {
	if got := Keep([]byte(" a ")); string(got) != "a" {
		t.Fatalf("got %q", got)
	}
}

var kept []byte

func BenchmarkKeep(b *testing.B) {
	line := []byte("   a line that is too long for a buffer on the stack   ")
	for b.Loop() {
		kept = Keep(line)
	}
}
