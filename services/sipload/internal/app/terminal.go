package app

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// terminal is the live screen.
type terminal struct {
	cooked *term.State // nil unless keys are read
}

// openTerminal returns nil unless the output is a terminal that this process has to itself.
func openTerminal(keys chan<- string, readKeys bool) *terminal {
	if !term.IsTerminal(int(os.Stdout.Fd())) || !claimTerminal(os.Stdout) {
		return nil
	}
	t := new(terminal)
	if readKeys {
		t.cooked, _ = term.MakeRaw(int(os.Stdin.Fd())) // fails if the input is no terminal
	}
	if t.cooked != nil {
		go forwardKeys(keys)
	}
	fmt.Print("\x1b[?1049h") // the alternate screen, which leaves the scrollback alone
	return t
}

func forwardKeys(keys chan<- string) {
	var key [1]byte
	for {
		if _, err := os.Stdin.Read(key[:]); err != nil {
			return
		}
		keys <- string(key[:])
	}
}

// show draws over the old screen, line by line, which does not flicker.
func (t *terminal) show(text string) {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if _, height, err := term.GetSize(int(os.Stdout.Fd())); err == nil && height > 0 && len(lines) > height {
		lines = append(lines[:height-1], lines[len(lines)-1])
	}
	fmt.Print("\x1b[H" + strings.Join(lines, "\x1b[K\r\n") + "\x1b[J")
}

func (t *terminal) close() {
	fmt.Print("\x1b[?1049l")
	if t.cooked != nil {
		_ = term.Restore(int(os.Stdin.Fd()), t.cooked) // fails only if the terminal is gone
	}
}
