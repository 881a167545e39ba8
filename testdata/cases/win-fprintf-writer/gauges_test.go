package gauges

import (
	"io"
	"testing"
)

func TestSend(t *testing.T) {
	if err := Send(io.Discard, []Reading{{"load", 3}}); err != nil {
		t.Fatal(err)
	}
}

func BenchmarkSend(b *testing.B) {
	readings := make([]Reading, 20)
	for i := range readings {
		readings[i] = Reading{"queue.depth", int64(1000 * i)}
	}
	for b.Loop() {
		Send(io.Discard, readings)
	}
}
