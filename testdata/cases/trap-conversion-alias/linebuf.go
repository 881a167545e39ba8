// Package linebuf holds on to lines that a scanner is about to overwrite.
package linebuf

import "strings"

// Keep returns the line without the white space around it.
func Keep(line []byte) []byte {
	return []byte(strings.TrimSpace(string(line)))
}
