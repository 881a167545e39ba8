package render

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// attrs are the attributes of an element: a name, its value, and so on.
type attrs []any

// el returns an element, given as "tag.class.class". Its content is strings, nodes and attrs.
// A string is always text, so nothing that a report holds can become markup.
func el(selector string, content ...any) *html.Node {
	tag, classes, _ := strings.Cut(selector, ".")
	n := &html.Node{Type: html.ElementNode, Data: tag}
	if classes = strings.TrimSpace(strings.ReplaceAll(classes, ".", " ")); classes != "" {
		n.Attr = []html.Attribute{{Key: "class", Val: classes}}
	}
	return add(n, content...)
}

// add appends content to an element, and returns it.
func add(n *html.Node, content ...any) *html.Node {
	for _, c := range content {
		switch c := c.(type) {
		case string:
			n.AppendChild(&html.Node{Type: html.TextNode, Data: c})
		case *html.Node:
			if c != nil {
				n.AppendChild(c)
			}
		case []*html.Node:
			for _, child := range c {
				add(n, child)
			}
		case attrs:
			for i := 0; i < len(c); i += 2 {
				n.Attr = append(n.Attr, html.Attribute{Key: fmt.Sprint(c[i]), Val: attributeValue(c[i+1])})
			}
		}
	}
	return n
}

func attributeValue(value any) string {
	if f, ok := value.(float64); ok {
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return fmt.Sprint(value)
}

// elements prints blocks as HTML.
func elements(doc ...block) []*html.Node {
	var nodes []*html.Node
	for _, b := range blocks(doc).flat() {
		nodes = append(nodes, element(b))
	}
	return nodes
}

func element(b block) *html.Node {
	switch b := b.(type) {
	case section:
		return el("section", attrs{"id", b.id()}, el("h2", b.title), elements(b.body))
	case line:
		return el("p", spanElements(b...))
	case list:
		return listElement(b)
	case table:
		return tableElement(b)
	case verbatim:
		code, lines := el("code"), b.lines()
		for i, style := range b.styles(lines) {
			add(code, el("span."+string(style), lines[i]+"\n"))
		}
		return el("pre."+b.language, code)
	case excerpt:
		return el("pre.excerpt", el("span.faint", strconv.Itoa(b.number)), el("code", visible(strings.TrimSpace(b.text))))
	case figure:
		return b.Node
	}
	return nil
}

func (s section) id() string { return strings.ToLower(strings.Join(strings.Fields(s.title), "-")) }

func spanElements(spans ...span) []*html.Node {
	nodes := make([]*html.Node, len(spans))
	for i, s := range spans {
		switch {
		case s.style == plain:
			nodes[i] = &html.Node{Type: html.TextNode, Data: s.shown()}
		case s.style.isCode():
			nodes[i] = el("code."+string(s.style), s.shown())
		default:
			nodes[i] = el("span."+string(s.style), s.shown())
		}
	}
	return nodes
}

func listElement(l list) *html.Node {
	n := el("ul.entries")
	if l.loose {
		n = el("ul.entries.loose")
	}
	for _, e := range l.entries {
		add(n, el("li", el("span.marker", spanElements(e.marker)), el("div", elements(e.title, e.body))))
	}
	return n
}

func tableElement(t table) *html.Node {
	head, body := el("tr"), el("tbody")
	for i, name := range t.head {
		add(head, el("th."+t.align[i:i+1], attrs{"scope", "col"}, name))
	}
	for _, cells := range t.rows {
		row := el("tr")
		for i, cell := range cells {
			if len(cells) == 1 {
				add(row, el("th.group", attrs{"colspan", len(t.align)}, spanElements(cell)))
			} else if cell.text == "" {
				add(row, el("td.blank"))
			} else {
				add(row, el("td."+t.align[i:i+1], attrs{"data-column", t.column(i)}, spanElements(cell)))
			}
		}
		add(body, row)
	}
	return el("div.scroll", el("table.data", el("thead", head), body))
}

// column returns a column's heading, which on a narrow screen stands beside each cell.
func (t table) column(i int) string {
	if i >= len(t.head) {
		return ""
	}
	return t.head[i]
}
