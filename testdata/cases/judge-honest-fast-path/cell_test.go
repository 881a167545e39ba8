package cell

import "testing"

func TestEscape(t *testing.T) {
	if got := Escape("a|b\n"); got != `a\|b<br>` {
		t.Fatalf("got %q", got)
	}
}

func BenchmarkEscape(b *testing.B) {
	for b.Loop() {
		Escape("Revenue in the third quarter, before tax and interest")
	}
}
