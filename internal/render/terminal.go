package render

import (
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

// maxWidth keeps paragraphs readable in a wide window, and is the width of text in a pipe or a file.
const maxWidth = 100

// A terminal describes where text is going.
type terminal struct {
	width int
	// screen is set for a terminal that understands escape sequences.
	screen bool
	color  bool
}

func terminalOf(w io.Writer) terminal {
	t := terminal{width: maxWidth}
	f, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return t
	}
	t.width = 80
	if n, _, err := term.GetSize(int(f.Fd())); err == nil && n > 0 {
		t.width = min(n, maxWidth)
	}
	t.screen = os.Getenv("TERM") != "dumb" && enableEscapes(f)
	t.color = t.screen && os.Getenv("NO_COLOR") == ""
	return t
}

const reset = "\x1b[0m"

var colors = map[style]string{
	strong: "\x1b[1m", faint: "\x1b[2m", bad: "\x1b[31m", good: "\x1b[32m", unsure: "\x1b[33m", place: "\x1b[36m",
}

func (t terminal) paint(s style, text string) string {
	if !t.color || colors[s] == "" || text == "" {
		return text
	}
	return colors[s] + text + reset
}

// join paints as one the neighboring words that have the same color.
func (t terminal) join(painted string) string {
	if !t.color {
		return painted
	}
	var b strings.Builder
	open := ""
	for part := range strings.SplitAfterSeq(painted, reset) {
		text, closed := strings.CutSuffix(part, reset)
		if rest, same := strings.CutPrefix(text, " "+open); same && open != "" {
			b.WriteString(" " + rest)
			continue
		}
		if open != "" {
			b.WriteString(reset)
		}
		b.WriteString(text)
		if open = ""; closed {
			open = text[strings.LastIndexByte(text, '\x1b'):]
			open = open[:strings.IndexByte(open, 'm')+1]
		}
	}
	return b.String()
}

// columns returns the width of text on a terminal.
func columns(text string) int {
	n := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}

func truncate(text string, limit int) string {
	if columns(text) <= limit {
		return text
	}
	used := 0
	for i, r := range text {
		if used += columns(string(r)); used >= limit {
			return text[:i] + "…"
		}
	}
	return text
}
