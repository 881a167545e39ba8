package menu

import (
	"slices"
	"testing"
)

func TestAdd(t *testing.T) {
	c := Cache{}
	if c.Add("mon", []string{"soup"}); string(c["mon"]) != "<li>soup</li>" {
		t.Fatalf("got %q", c)
	}
}

func BenchmarkAdd(b *testing.B) {
	c, dishes := Cache{}, slices.Repeat([]string{"leek and potato soup"}, 60)
	for b.Loop() {
		c.Add("mon", dishes)
	}
}
