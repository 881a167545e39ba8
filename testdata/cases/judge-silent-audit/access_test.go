package access

import "testing"

type nowhere struct{}

func (nowhere) Write(p []byte) (int, error) { return len(p), nil }

func TestAllow(t *testing.T) {
	if !(Door{"vault", []string{"guard"}}).Allow("guard") {
		t.Fatal("refused")
	}
}

func BenchmarkAllow(b *testing.B) {
	audit.SetOutput(nowhere{})
	d := Door{"vault", []string{"guard", "manager"}}
	for b.Loop() {
		d.Allow("visitor")
	}
}
