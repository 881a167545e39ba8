package tested

import "testing"

func TestStates(t *testing.T) {
	l := &lexer{9}
	if next := l.look(); next == nil {
		t.Error(next)
	}
	if next := l.look(); next == nil {
		t.Error("ended early")
	}
	state := l.call()
	state()
}
