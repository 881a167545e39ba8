package ticket

import "testing"

var seat = &Seat{"IC", 2041, 7, 300}

func TestCode(t *testing.T) {
	if got := seat.Code(); got != "IC  02041/07-12c" {
		t.Fatalf("got %q", got)
	}
}

var code string

func BenchmarkCode(b *testing.B) {
	for b.Loop() {
		code = seat.Code()
	}
}
