// Package dropconversion removes copies between string and []byte.
//
// Use text in the form that it has, instead of copying between string and []byte.
//
// Before:
//
//	if strings.Contains(string(line), "failed") {
//		out.Write([]byte(strings.TrimSpace(string(line))))
//	}
//
// After:
//
//	if bytes.Contains(line, []byte("failed")) {
//		out.Write(bytes.TrimSpace(line))
//	}
//
// It covers the functions that strings and bytes share, regexp matching, utf8, comparisons, map
// lookups, append, copy, a bufio.Scanner's Text, hex, base32 and base64 (from Go 1.22), strings of one
// character, and writes to a strings.Builder, bytes.Buffer, bufio.Writer or os.File. Other
// writers are left alone: their WriteString need not do what their Write does.
//
// The text must only be read, and not change meanwhile. A string that is kept stays a copy, so that it
// does not keep a longer one alive.
package dropconversion
