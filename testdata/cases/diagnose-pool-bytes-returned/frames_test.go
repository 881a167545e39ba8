package frames

import "testing"

func TestEncode(t *testing.T) {
	if got := Encode("hi"); string(got) != "\x02hi" {
		t.Fatalf("got %q", got)
	}
}

func BenchmarkEncode(b *testing.B) {
	for b.Loop() {
		Encode("a short message")
	}
}
