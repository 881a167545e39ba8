package aliased

import (
	"bufio"
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

func OverItsOwnBytes(a, b byte) string {
	buf := append(make([]byte, 0, 32), a, b)
	out := buf[:0]
	out = fmt.Appendf(out, "%d.%d", buf[0], buf[1])
	return string(out)
}

type id []byte

func (i id) String() string { return string(i) }

type pair struct{ name []byte }

func (p pair) String() string { return string(p.name) }

func OverAStringer(text string) string {
	buf := append(make([]byte, 0, 256), text...)
	out := buf[:0]
	out = fmt.Appendf(out, "<%v>", id(buf))
	again := pair{out}
	out = out[:0]
	out = fmt.Appendf(out, "[%v]", again)
	return string(out)
}

func label(w *bytes.Buffer, i id) { fmt.Fprintf(w, "ab%v", i) }

func OverWhatWasRead(text string) string {
	w := bytes.NewBufferString(text)
	read := id(w.Next(len(text)))
	w.Reset()
	label(w, read)
	return w.String()
}

func FromTheWritersRoom(text string) string {
	var out strings.Builder
	w := bufio.NewWriter(&out)
	b := append(w.AvailableBuffer(), text...)
	fmt.Fprintf(w, "%d:%s", len(b), b)
	w.Flush()
	return out.String()
}

func OneByteIsReadFirst(s string) string {
	ok := false
	number := func() int {
		n, err := strconv.Atoi(s)
		ok = err == nil
		return n
	}
	return fmt.Sprintf("%t %d", ok, number())
}

func ShiftedRune(n uint8) (string, string) {
	return fmt.Sprintf("%d", 'a'<<n), fmt.Sprintf("%c", 'a'<<n)
}
