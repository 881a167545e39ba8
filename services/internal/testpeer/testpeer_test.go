package testpeer_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/hone/hone/services/internal/testpeer"
)

// spy records how a test was ended.
type spy struct {
	testing.TB
	outcome string
}

func (s *spy) end(outcome string)             { s.outcome = outcome; runtime.Goexit() }
func (s *spy) Skip(args ...any)               { s.end("skip: " + fmt.Sprint(args...)) }
func (s *spy) Skipf(format string, a ...any)  { s.end("skip: " + fmt.Sprintf(format, a...)) }
func (s *spy) Fatalf(format string, a ...any) { s.end("fail: " + fmt.Sprintf(format, a...)) }

func TestOutcomes(t *testing.T) {
	dir := t.TempDir()
	program := func(t testing.TB) string { return testpeer.Program(t, "no-such-peer") }
	shared := func(name string) func(testing.TB) string {
		return func(t testing.TB) string { return testpeer.Shared(t, name) }
	}
	for _, c := range []struct {
		require, shared string
		find            func(testing.TB) string
		want            string
	}{
		{"", "", program, "skip: no-such-peer is absent"},
		{"1", "", program, "fail: no-such-peer is absent"},
		{"1", "", shared("."), "skip: HONE_SHARED is unset"},
		{"", dir, shared("missing"), "fail: HONE_SHARED"},
		{"", dir, shared("."), dir},
	} {
		t.Setenv("HONE_REQUIRE_PEERS", c.require)
		t.Setenv("HONE_SHARED", c.shared)
		s, done := &spy{TB: t}, make(chan struct{})
		go func() {
			defer close(done)
			s.outcome = c.find(s)
		}()
		<-done
		if !strings.HasPrefix(s.outcome, c.want) {
			t.Errorf("got %q, want %q", s.outcome, c.want)
		}
	}
}
