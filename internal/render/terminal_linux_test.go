package render

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestColorFollowsTheTerminal(t *testing.T) {
	pty, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip("no pseudo-terminal:", err)
	}
	defer pty.Close()
	if err := unix.IoctlSetWinsize(int(pty.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 60}); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		term, noColor string
		want          terminal
	}{
		{"xterm", "", terminal{width: 60, screen: true, color: true}},
		{"xterm", "1", terminal{width: 60, screen: true}},
		{"dumb", "", terminal{width: 60}},
	} {
		t.Setenv("TERM", c.term)
		t.Setenv("NO_COLOR", c.noColor)
		if got := terminalOf(pty); got != c.want {
			t.Errorf("TERM=%s NO_COLOR=%s gives %+v, want %+v", c.term, c.noColor, got, c.want)
		}
	}
}
