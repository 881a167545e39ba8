package words

import (
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	var c Counter
	if c.Read("gate 12 closes"); c.Words != 2 || c.Numbers != 1 {
		t.Fatalf("got %+v", c)
	}
}

func BenchmarkCount(b *testing.B) {
	c, text := new(Counter), strings.Repeat("gate 12 closes ", 10)
	for b.Loop() {
		c.Read(text)
	}
}
