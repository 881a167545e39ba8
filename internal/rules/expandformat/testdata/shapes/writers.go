package shapes

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
)

func Builder(users []*user) string {
	var sb strings.Builder
	for i, u := range users {
		fmt.Fprintf(&sb, "%d. %s: %d%%\n", i, u.name, u.score)
		fmt.Fprintln(&sb, i)
		fmt.Fprintf(&sb, "%-8s%3d", u.name, sb.Len())
	}
	return sb.String()
}

func SharedBuffer(buf *bytes.Buffer, u *user, r rune) {
	fmt.Fprintf(buf, "[%s %s%c]", u.name, u.next.name, r)
}

func OwnBytes(s string) string {
	buf := bytes.NewBufferString(s)
	line := buf.Next(len(s))
	fmt.Fprintf(buf, "<%s>", line)
	return buf.String()
}

func Counted(buf *bytes.Buffer, n int) (int, error) { return fmt.Fprintf(buf, "n=%d", n) }

func Buffered(w io.Writer, users []user) error {
	out := bufio.NewWriterSize(w, 16)
	for _, u := range users {
		fmt.Fprintf(out, "%s=%d\n", u.name, u.score)
	}
	return out.Flush()
}

func Loop(w io.Writer, users []user) error {
rows:
	for _, u := range users {
		if u.score < 0 {
			continue rows
		}
		if _, err := fmt.Fprintf(w, "%s=%d\n", u.name, u.score); err != nil {
			return err
		}
	}
	return nil
}

func Once(w io.Writer, u user) {
	fmt.Fprintf(w, "%s=%d\n", u.name, u.score)
	fmt.Fprintf(w, "%s\n", u.name)
	fmt.Fprint(w, "end\n")
	defer fmt.Fprintf(w, "%s%d", u.name, u.score)
}

func Page(w io.Writer, color string, n int64) {
	w.Write([]byte("<h1 style='color: " + color + "'>Welcome!</h1>You are visitor number " + fmt.Sprint(n) + "!"))
}

func Append(dst []byte, u *user) []byte {
	dst = fmt.Appendf(dst, "%s:%d", u.name, len(dst))
	dst = append(dst, fmt.Sprintf(" %d", u.score)...)
	return fmt.Appendf(dst, ";%d", u.score)
}

func AppendOverItself(b []byte) []byte { return fmt.Appendf(b[:0], "<%s>", b) }
