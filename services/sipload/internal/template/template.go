// Package template compiles the text of a scenario's messages once, and renders it
// in a single pass without allocating.
package template

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/hone/hone/services/sipload/internal/inject"
	"github.com/hone/hone/services/sipload/internal/sip"
)

// Template is compiled text. It may be rendered from any number of goroutines.
type Template struct {
	parts []part
	// Method is a request's method. It is empty for a response and for other text.
	Method string
	// Code is a response's status code.
	Code int
}

// part is a run of literal text, then a keyword.
type part struct {
	text    string
	keyword keyword
	offset  int // the N of [keyword+N]
	header  sip.HeaderName
	index   int // of a variable or a field
	file    *inject.File
	args    []*Template
}

// Scope resolves the names in a template.
type Scope struct {
	// Keys are the values given by -key.
	Keys  map[string]string
	Files inject.Files
	// Variable returns the number of a variable.
	Variable func(name string) int
	// ReadFile returns the content of a [file] keyword's file.
	ReadFile func(name string) ([]byte, error)
}

// Error is a fault in a template's text.
type Error struct {
	// Line is the number of line ends before the fault.
	Line int
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Message compiles a SIP message as scenarios write it: indented, with LF line ends,
// and perhaps without the empty line that ends the headers.
func Message(text string, scope Scope) (*Template, error) {
	t, err := Command(text, scope)
	if err != nil {
		return nil, err
	}
	if err := t.readStartLine(); err != nil {
		return nil, &Error{leadingLines(text), err}
	}
	return t, nil
}

// Command compiles a 3PCC command, which is laid out like a message but has no start line.
func Command(text string, scope Scope) (*Template, error) {
	return compile(layOut(text), scope, leadingLines(text))
}

// Text compiles text as it stands.
func Text(text string, scope Scope) (*Template, error) { return compile(text, scope, 0) }

const space = " \t\r\n"

func leadingLines(text string) int {
	return strings.Count(text[:len(text)-len(strings.TrimLeft(text, space))], "\n")
}

// layOut strips the indentation and ends lines with CRLF.
func layOut(text string) string {
	lines := strings.Split(strings.Trim(text, space), "\n")
	for i, line := range lines {
		lines[i] = strings.Trim(strings.Trim(line, " \r"), "\t") // as in SIPp, spaces after a leading tab survive
	}
	out := strings.Join(lines, "\r\n")
	switch trailer := text[len(strings.TrimRight(text, space)):]; {
	case !strings.Contains(out, "\r\n\r\n"):
		return out + "\r\n\r\n"
	case strings.Contains(trailer, "\n"):
		return out + "\r\n"
	}
	return out
}

func compile(text string, scope Scope, line int) (*Template, error) {
	t := new(Template)
	var literal []byte
	for text != "" {
		if c, ok := hexEscape(text); ok {
			literal, text = append(literal, c), text[4:]
			continue
		}
		if text[0] != '[' {
			if text[0] == '\n' {
				line++
			}
			literal, text = append(literal, text[0]), text[1:]
			continue
		}
		end := closingBracket(text)
		if end < 0 {
			return nil, &Error{line, fmt.Errorf(`[ without ]; write \x5B for a literal bracket`)}
		}
		p, err := compileKeyword(text[1:end], scope)
		if err != nil {
			return nil, &Error{line, fmt.Errorf("%s: %w", text[:end+1], err)}
		}
		if p.keyword == transport && bytes.HasSuffix(literal, []byte("transport=")) {
			p.keyword = uriTransport
		}
		literal, text = append(literal, p.text...), text[end+1:]
		if p.keyword != none {
			p.text, literal = string(literal), literal[:0]
			t.parts = append(t.parts, p)
		}
	}
	t.parts = append(t.parts, part{text: string(literal)})
	return t, nil
}

func hexEscape(text string) (byte, bool) {
	if len(text) < 4 || text[:2] != `\x` {
		return 0, false
	}
	n, err := strconv.ParseUint(text[2:4], 16, 8)
	return byte(n), err == nil
}

// maxNesting bounds keywords in the parameters of keywords.
const maxNesting = 8

// closingBracket returns the index of the ] that closes the [ at the start of text, or -1.
func closingBracket(text string) int {
	depth, quoted := 0, false
	for i := 0; i < len(text) && text[i] != '\n' && depth <= maxNesting; i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[':
			depth++
		case c == ']':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

func (t *Template) readStartLine() error {
	first := t.parts[0].text
	end := strings.IndexAny(first, space)
	if end <= 0 {
		return fmt.Errorf("a message must begin with a literal method or SIP/2.0")
	}
	if first[:end] != "SIP/2.0" {
		t.Method = first[:end]
		return nil
	}
	rest := strings.TrimLeft(first[end:], " \t")
	if t.Code, _ = strconv.Atoi(rest[:min(3, len(rest))]); t.Code < 100 || t.Code > 699 {
		return fmt.Errorf("a response needs a literal status code from 100 to 699")
	}
	return nil
}

// Bind returns a copy of t in which the keywords that are the same for a whole run are text.
// localPort is 0 if calls may differ in theirs.
func (t *Template) Bind(run *Run, localPort int) *Template {
	bound, v := *t, &Values{Run: run, LocalPort: localPort}
	bound.parts = nil
	var text []byte
	for _, p := range t.parts {
		// After an empty keyword Render drops a line end that comes next, and an empty value must not bring one closer.
		canJoin := len(text) > 0 || strings.Trim(p.text, " \t") != ""
		text = append(text, p.text...)
		if canJoin && p.keyword.isFixed(localPort) {
			text = p.appendValue(text, v)
			continue
		}
		p.text, text = string(text), text[:0]
		bound.parts = append(bound.parts, p)
	}
	return &bound
}
