// Package writeparts removes strings that exist only to be copied.
//
// Write or append the parts of a concatenation, without building it.
//
// Before:
//
//	sb.WriteString(key + "=" + value)
//
// After:
//
//	sb.WriteString(key)
//	sb.WriteByte('=')
//	sb.WriteString(value)
//
// It covers a concatenation or a strconv result that is written to a strings.Builder, bytes.Buffer or
// bufio.Writer, appended to a slice, converted to []byte, looked up in a map or measured with len,
// and numbers that are converted only to be concatenated. Operands that might panic or look at the
// destination are evaluated before the first write. The writer below a bufio.Writer gets the same
// calls as before. A slice that is kept grows as it did, and a new one has no spare capacity.
//
// In a loop, any other io.Writer gets its one Write from a buffer that the passes share. Every Write
// method of the module must be seen to only borrow its argument, as package io requires.
package writeparts
