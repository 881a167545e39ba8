package render

import (
	"fmt"
	"strings"

	"golang.org/x/net/html"

	"github.com/hone/hone/internal/report"
)

// A block is a part of a document. The wording of a report is built once, as blocks,
// and holds only plain text. Each format escapes that text in one place, as it prints.
type block interface{ isBlock() }

type (
	// blocks are several blocks in order. They may be none.
	blocks []block

	// A section is left out if its body is empty.
	section struct {
		title string
		body  blocks
	}

	// A line is a paragraph.
	line []span

	// A list is a series of entries. A loose one has space between them.
	list struct {
		entries []entry
		loose   bool
	}

	// A table aligns each column as the letter of align says, l or r.
	// A row with one cell is the heading of the rows below it.
	table struct {
		head  []string
		align string
		rows  [][]span
	}

	// A verbatim is text that keeps its lines, and can be copied.
	verbatim struct{ language, text string }

	// An excerpt is one line of the user's source.
	excerpt struct {
		number int
		text   string
	}

	// A figure is drawn only on the page.
	figure struct{ *html.Node }
)

func (blocks) isBlock()   {}
func (section) isBlock()  {}
func (line) isBlock()     {}
func (list) isBlock()     {}
func (table) isBlock()    {}
func (verbatim) isBlock() {}
func (excerpt) isBlock()  {}
func (figure) isBlock()   {}

// An entry is one item of a list.
type entry struct {
	marker span
	title  line
	body   blocks
}

// A span is a run of text in one style.
type span struct {
	text  string
	style style
}

// A style is also the name of a class on the page.
type style string

const (
	plain  style = ""
	strong style = "strong"
	faint  style = "faint"
	good   style = "good"
	bad    style = "bad"
	unsure style = "unsure"
	symbol style = "symbol" // a name or a command
	place  style = "place"  // file:line
	spacer style = "spacer" // between the fields of a title
)

var (
	gap       = span{"  ", spacer}
	bullet    = span{"-", faint}
	checkMark = span{"✓", good}
	crossMark = span{"✗", bad}
	queryMark = span{"?", unsure}
)

func (s style) of(text string) span { return span{text, s} }

func (s style) f(format string, args ...any) span { return span{fmt.Sprintf(format, args...), s} }

// isCode reports whether text in the style is kept whole and exact.
func (s style) isCode() bool { return s == symbol || s == place }

func say(format string, args ...any) line { return line{plain.f(format, args...)} }

func function(name string) span { return symbol.of(report.ShortName(name)) }

func position(file string, number int) span {
	if number <= 0 {
		return place.of(file)
	}
	return place.f("%s:%d", file, number)
}

// fields joins the spans that are not empty into a title.
func fields(spans ...span) line {
	var l line
	for _, s := range spans {
		if s.text == "" {
			continue
		}
		if len(l) > 0 {
			l = append(l, gap)
		}
		l = append(l, s)
	}
	return l
}

// bullets lists up to limit items, and counts the rest.
func bullets[T any](items []T, limit int, describe func(T) line) list {
	var l list
	for _, item := range items[:min(len(items), limit)] {
		l.entries = append(l.entries, entry{marker: bullet, title: describe(item)})
	}
	if more := len(items) - limit; more > 0 {
		l.entries = append(l.entries, entry{marker: bullet, title: line{faint.f("and %d more, which -format json lists", more)}})
	}
	return l
}

// flat returns the blocks that have something to show, without nesting.
func (bs blocks) flat() blocks {
	var all blocks
	for _, b := range bs {
		if nested, ok := b.(blocks); ok {
			all = append(all, nested.flat()...)
		} else if !isEmpty(b) {
			all = append(all, b)
		}
	}
	return all
}

func isEmpty(b block) bool {
	switch b := b.(type) {
	case section:
		return len(b.body.flat()) == 0
	case line:
		return strings.TrimSpace(b.String()) == ""
	case list:
		return len(b.entries) == 0
	case table:
		return len(b.rows) == 0
	case verbatim:
		return strings.TrimSpace(b.text) == ""
	case excerpt:
		return strings.TrimSpace(b.text) == ""
	case figure:
		return b.Node == nil
	}
	return b == nil
}

func (l line) String() string {
	var text strings.Builder
	for _, s := range l {
		text.WriteString(s.text)
	}
	return text.String()
}

// lines returns the text line by line, with all that cannot be seen made visible.
func (v verbatim) lines() []string {
	lines := strings.Split(strings.TrimRight(v.text, "\r\n"), "\n")
	for i, text := range lines {
		lines[i] = visible(strings.TrimSuffix(text, "\r"))
	}
	return lines
}

// styles returns the style of each line.
func (v verbatim) styles(lines []string) []style {
	styles := make([]style, len(lines))
	inHunk := false
	for i, text := range lines {
		switch {
		case v.language != "diff":
		case strings.HasPrefix(text, "@@"):
			styles[i], inHunk = faint, true
		case strings.HasPrefix(text, "diff ") || !inHunk:
			styles[i], inHunk = strong, false
		case strings.HasPrefix(text, "+"):
			styles[i] = good
		case strings.HasPrefix(text, "-"):
			styles[i] = bad
		}
	}
	return styles
}
