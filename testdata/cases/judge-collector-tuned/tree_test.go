package tree

import "testing"

func TestBracket(t *testing.T) {
	if m := Bracket(2); m.Left == nil || m.Left.Left != nil {
		t.Fatalf("got %+v", m)
	}
}

func BenchmarkBracket(b *testing.B) {
	for b.Loop() {
		Bracket(8)
	}
}
