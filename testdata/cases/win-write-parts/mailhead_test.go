package mailhead

import "testing"

func TestRender(t *testing.T) {
	if got := Render([]Field{{"To", "ops"}}); len(got) != 11 {
		t.Fatalf("got %q", got)
	}
}

func BenchmarkRender(b *testing.B) {
	fields := make([]Field, 8)
	for i := range fields {
		fields[i] = Field{"Received", "from relay.example.com by mx.example.net"}
	}
	for b.Loop() {
		Render(fields)
	}
}
