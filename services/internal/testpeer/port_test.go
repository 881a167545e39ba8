package testpeer

import "testing"

func TestAReservedPortIsNotGivenAgain(t *testing.T) {
	first := Port(t)
	blocksTried.Add(-1) // as another process may come to the same block
	if second := Port(t); max(first, second)-min(first, second) < 4 {
		t.Errorf("got %d and %d", first, second)
	}
}
