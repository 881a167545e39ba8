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
// bufio.Writer, appended to a slice, converted to []byte, looked up in a map or measured with len, and
// numbers that are converted only to be concatenated.
//
// In a loop, any other io.Writer gets its one Write from a shared buffer, as in reuse-buffer.
package writeparts
