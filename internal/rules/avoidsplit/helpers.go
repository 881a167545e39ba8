package avoidsplit

import "strings"

// The functions that rewritten code calls.

const splitSource = `
// splitInto is strings.SplitN with the result in buf, if it fits.
func splitInto(buf []string, s, sep string, n int) []string {
	for i, rest := 0, s; i < len(buf) && sep != ""; i++ {
		end := strings.Index(rest, sep)
		if end < 0 || i == n-1 {
			buf[i] = rest
			return buf[: i+1 : i+1]
		}
		buf[i], rest = rest[:end], rest[end+len(sep):]
	}
	return strings.SplitN(s, sep, n)
}`

var splitBytesSource = strings.NewReplacer("splitInto", "splitBytesInto", "strings.", "bytes.", "string", "[]byte",
	`sep != ""`, "len(sep) > 0", "rest[:end]", "rest[:end:end]").Replace(splitSource)

const fieldsSource = `
// fieldsInto is strings.Fields with the result in buf, if it fits.
func fieldsInto(buf []string, s string) []string {
	n, start := 0, -1
	for i, r := range s {
		space := (r <= ' ' || r > '~') && unicode.IsSpace(r)
		switch {
		case space && start >= 0:
			buf[n], n, start = s[start:i], n+1, -1
		case !space && start < 0 && n == len(buf):
			return strings.Fields(s)
		case !space && start < 0:
			start = i
		}
	}
	if start >= 0 {
		buf[n], n = s[start:], n+1
	}
	return buf[:n:n]
}`

var firstFieldsSource = strings.NewReplacer(
	"fieldsInto is strings.Fields with the result in buf, if it fits.", "firstFields returns as many of the fields of s as fit in buf. See strings.Fields.",
	"fieldsInto", "firstFields", "return strings.Fields(s)", "return buf", "buf[:n:n]", "buf[:n]").Replace(fieldsSource)

const byteFieldsSource = `
// byteFieldsInto is bytes.Fields with the result in buf, if it fits.
func byteFieldsInto(buf [][]byte, s []byte) [][]byte {
	n, start := 0, -1
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRune(s[i:])
		space := (r <= ' ' || r > '~') && unicode.IsSpace(r)
		switch {
		case space && start >= 0:
			buf[n], n, start = s[start:i:i], n+1, -1
		case !space && start < 0 && n == len(buf):
			return bytes.Fields(s)
		case !space && start < 0:
			start = i
		}
		i += size
	}
	if start >= 0 {
		buf[n], n = s[start:len(s):len(s)], n+1
	}
	return buf[:n:n]
}`

const countFieldsSource = `
// countFields returns len(strings.Fields(s)).
func countFields(s string) int {
	n, inField := 0, false
	for _, r := range s {
		space := (r <= ' ' || r > '~') && unicode.IsSpace(r)
		if !space && !inField {
			n++
		}
		inField = !space
	}
	return n
}`

const cutSource = `
// cutString is strings.Cut, which needs Go 1.18.
func cutString(s, sep string) (before, after string, found bool) {
	if i := strings.Index(s, sep); i >= 0 {
		return s[:i], s[i+len(sep):], true
	}
	return s, "", false
}`
