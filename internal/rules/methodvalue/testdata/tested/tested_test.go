package tested

import "testing"

func TestStates(t *testing.T) {
	l := &lexer{9}
	if next := l.look(); next == nil {
		t.Error(next)
	}
	state := l.call()
	state()
}
