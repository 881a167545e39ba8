// Package mailhead writes the header of a message.
package mailhead

import "strings"

// Field is one line of a header.
type Field struct{ Name, Value string }

// Render returns the fields and the empty line that ends them.
func Render(fields []Field) string {
	var sb strings.Builder
	for _, f := range fields {
		sb.WriteString(f.Name + ": " + f.Value + "\r\n")
	}
	sb.WriteString("\r\n")
	return sb.String()
}
