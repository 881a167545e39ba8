// Package menu writes a list of dishes as HTML.
package menu

import "bytes"

func list(buf *bytes.Buffer, dishes []string) {
	for _, dish := range dishes {
		buf.WriteString("<li>")
		buf.WriteString(dish)
		buf.WriteString("</li>")
	}
}

// A Cache holds the lists of several days.
type Cache map[string][]byte

func (c Cache) keep(day string, page []byte) { c[day] = bytes.TrimSpace(page) }

// Add renders the list of one day.
func (c Cache) Add(day string, dishes []string) {
	var buf bytes.Buffer
	list(&buf, dishes)
	c.keep(day, buf.Bytes())
}
