package grades

import "testing"

func TestPassed(t *testing.T) {
	if passes, failures := Passed([]bool{true, true, true, true, true, true, true, true}); passes != 8 || failures != 0 {
		t.Fatalf("got %d and %d", passes, failures)
	}
}

func BenchmarkPassed(b *testing.B) {
	results := make([]bool, 500)
	for b.Loop() {
		Passed(results)
	}
}
