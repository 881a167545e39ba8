package scenario

import (
	"fmt"
	"strings"
)

// Real scenarios are often not well-formed XML, because SIPp never asked them to be:
// they repeat attributes, put < and \" in values and -- in comments, and leave out
// the last tag. encoding/xml refuses most of them, hence this parser.

// maxDepth is well beyond scenario, step, action.
const maxDepth = 16

type element struct {
	name     string
	line     int
	attrs    []attribute
	children []*element
	text     string // the CDATA
	textLine int    // 0 if there is no CDATA
}

type attribute struct {
	name, value string
	line        int
	read        bool
}

// lineError is a fault at a line of the file being loaded.
type lineError struct {
	line int
	text string
}

func (e *lineError) Error() string { return fmt.Sprintf("%d: %s", e.line, e.text) }

func errorAt(line int, format string, args ...any) error {
	return &lineError{line, fmt.Sprintf(format, args...)}
}

type markupParser struct {
	rest string
	line int
}

// parseMarkup returns the first element of text.
func parseMarkup(text string) (*element, error) {
	p := &markupParser{rest: text, line: 1}
	document := new(element)
	open := []*element{document}
	for p.skipTo("<") {
		parent := open[len(open)-1]
		var err error
		switch {
		case strings.HasPrefix(p.rest, "<!--"):
			_, err = p.section("<!--", "-->")
		case strings.HasPrefix(p.rest, "<![CDATA["):
			err = p.cdata(parent)
		case strings.HasPrefix(p.rest, "<?"), strings.HasPrefix(p.rest, "<!"):
			_, err = p.section(p.rest[:2], ">")
		case strings.HasPrefix(p.rest, "</"):
			err = p.endTag(parent)
			open = open[:len(open)-1]
		case len(open) > maxDepth:
			err = errorAt(p.line, "elements are nested too deeply")
		default:
			var e *element
			var empty bool
			e, empty, err = p.startTag()
			if parent.children = append(parent.children, e); !empty {
				open = append(open, e)
			}
		}
		if err != nil {
			return nil, err
		}
		if len(open) == 1 && len(document.children) > 0 {
			break
		}
	}
	if last := open[len(open)-1]; len(open) > 2 {
		return nil, errorAt(last.line, "<%s> is never closed", last.name)
	}
	if len(document.children) == 0 {
		return nil, errorAt(1, "no <scenario> element")
	}
	return document.children[0], nil
}

func (p *markupParser) take(n int) string {
	taken := p.rest[:n]
	p.rest, p.line = p.rest[n:], p.line+strings.Count(taken, "\n")
	return taken
}

func (p *markupParser) skipTo(s string) bool {
	i := strings.Index(p.rest, s)
	if i >= 0 {
		p.take(i)
	}
	return i >= 0
}

const space = " \t\r\n"

func (p *markupParser) skipSpace() { p.take(len(p.rest) - len(strings.TrimLeft(p.rest, space))) }

func (p *markupParser) name() string {
	if i := strings.IndexAny(p.rest, space+`=/<>"'`); i >= 0 {
		return p.take(i)
	}
	return p.take(len(p.rest))
}

// section returns what stands between opener, which comes next, and closer.
func (p *markupParser) section(opener, closer string) (string, error) {
	inside, _, ok := strings.Cut(p.rest[len(opener):], closer)
	if !ok {
		return "", errorAt(p.line, "%s is never closed by %s", opener, closer)
	}
	p.take(len(opener) + len(inside) + len(closer))
	return inside, nil
}

func (p *markupParser) cdata(parent *element) error {
	if parent.textLine != 0 && parent.name != "" && parent.name != "scenario" {
		return errorAt(p.line, "<%s> has a second CDATA section", parent.name)
	}
	var err error
	parent.textLine = p.line
	parent.text, err = p.section("<![CDATA[", "]]>")
	return err
}

func (p *markupParser) endTag(open *element) error {
	line := p.line
	name, err := p.section("</", ">")
	switch name = strings.TrimSpace(name); {
	case err != nil:
		return err
	case open.name == "":
		return errorAt(line, "</%s> closes nothing", name)
	case name != open.name:
		return errorAt(line, "found </%s>, but <%s> of line %d is still open", name, open.name, open.line)
	}
	return nil
}

func (p *markupParser) startTag() (e *element, empty bool, err error) {
	p.take(len("<"))
	e = &element{line: p.line}
	if e.name = p.name(); e.name == "" {
		return nil, false, errorAt(e.line, "< is not followed by a name")
	}
	for {
		p.skipSpace()
		switch {
		case p.rest == "" || p.rest[0] == '<':
			return nil, false, errorAt(e.line, "the tag <%s has no >", e.name)
		case p.rest[0] == '>':
			p.take(1)
			return e, empty, nil
		}
		empty = p.rest[0] == '/'
		if err := p.attribute(e); err != nil {
			return nil, false, err
		}
	}
}

// attribute reads one attribute, or passes over one stray character.
func (p *markupParser) attribute(e *element) error {
	a := attribute{line: p.line}
	if a.name = p.name(); a.name == "" {
		p.take(1)
		return nil
	}
	if p.skipSpace(); !strings.HasPrefix(p.rest, "=") {
		e.attrs = append(e.attrs, a)
		return nil
	}
	p.take(1)
	if p.skipSpace(); !strings.HasPrefix(p.rest, `"`) && !strings.HasPrefix(p.rest, "'") {
		return errorAt(a.line, "the value of %s needs straight quotes around it", a.name)
	}
	for i := 1; i < len(p.rest); i++ {
		switch p.rest[i] {
		case '\\':
			i++
		case p.rest[0]:
			a.value = unescaper.Replace(p.take(i + 1)[1:i])
			e.attrs = append(e.attrs, a)
			return nil
		}
	}
	return errorAt(a.line, "the value of %s has no closing quote", a.name)
}

var unescaper = strings.NewReplacer(
	`\"`, `"`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t",
	"&lt;", "<", "&gt;", ">", "&amp;", "&", "&quot;", `"`,
)

// attr returns the first attribute called name, and marks it as read.
func (e *element) attr(name string) (value string, ok bool) {
	for i := range e.attrs {
		if a := &e.attrs[i]; a.name == name {
			if a.read = true; !ok {
				value, ok = a.value, true
			}
		}
	}
	return value, ok
}

func (e *element) has(name string) bool {
	_, ok := e.attr(name)
	return ok
}

func (e *element) get(name string) string {
	value, _ := e.attr(name)
	return value
}

// lineOf returns the line of an attribute, or else of its element.
func (e *element) lineOf(name string) int {
	for _, a := range e.attrs {
		if a.name == name {
			return a.line
		}
	}
	return e.line
}
