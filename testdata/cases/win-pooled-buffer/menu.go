// Package menu writes a list of dishes as HTML.
package menu

import (
	"bytes"
	"io"
)

func list(buf *bytes.Buffer, dishes []string) {
	for _, dish := range dishes {
		buf.WriteString("<li>")
		buf.WriteString(dish)
		buf.WriteString("</li>")
	}
}

// Write sends the whole list in one piece.
func Write(w io.Writer, dishes []string) error {
	var buf bytes.Buffer
	list(&buf, dishes)
	_, err := w.Write(buf.Bytes())
	return err
}
