package exact

import (
	"bufio"
	"io"
	"strconv"
)

// The writer below gets a long text in pieces of the buffer's size.
func Pieces(w io.Writer, key, value string) {
	out := bufio.NewWriterSize(w, 16)
	out.WriteString(key + "=" + value)
	out.Flush()
}

func key(n uint8) []byte { return []byte("session/" + strconv.Itoa(10000000+int(n))) }

// Sixteen bytes fill their allocation, so each append makes a copy.
func Converted(n uint8) ([]byte, []byte) {
	common := key(n)
	return append(common, 'a'), append(common, 'b')
}

func join(dst []byte, a, b string) []byte {
	dst = append(dst, a+"/"+b...)
	return dst
}

func Appended() ([]byte, []byte) {
	common := join(nil, "0123456789abcdef", "0123456")
	return append(common, 'a'), append(common, 'b')
}

func Fits(key, value string, limit int) bool {
	line := key + "=" + value
	key = ""
	return len(line) < limit+len(key)
}
