package menu

import (
	"io"
	"slices"
	"strings"
	"testing"
)

func TestWrite(t *testing.T) {
	var out strings.Builder
	if err := Write(&out, []string{"soup"}); err != nil || out.String() != "<li>soup</li>" {
		t.Fatalf("got %q, %v", &out, err)
	}
}

func BenchmarkWrite(b *testing.B) {
	dishes := slices.Repeat([]string{"leek and potato soup"}, 60)
	for b.Loop() {
		Write(io.Discard, dishes)
	}
}
