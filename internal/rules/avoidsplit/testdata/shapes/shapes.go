package shapes

import (
	"bytes"
	"errors"
	"strings"
	"unicode"
)

type pair struct{ Key, Value string }

func Accepts(header, media string) bool {
	for _, item := range strings.Split(header, ",") {
		name := strings.Split(item, ";")[0]
		if name == media {
			return true
		}
	}
	return false
}

func AnySeparator(s, sep string) (out []string) {
	parts := strings.Split(s, sep)
	for _, p := range parts {
		out = append(out, p)
	}
	for _, p := range strings.SplitAfter(s, sep) {
		out = append(out, p)
	}
	return out
}

func Words(s string) (n int) {
	for _, w := range strings.Fields(s) {
		n += len(w)
	}
	for range strings.FieldsFunc(s, func(r rune) bool { return r == ',' || !unicode.IsLetter(r) }) {
		n += 100
	}
	return n
}

func Stateful(s string, split func(rune) bool, see func(string)) {
	for _, w := range strings.FieldsFunc(s, split) {
		see(w)
	}
}

func Sized(list string) []int {
	fields := strings.Split(list, ",")
	sizes := make([]int, len(fields))
	for i, f := range fields { // keep this
		if f == "" {
			continue
		}
		f := f + f
		sizes[i] = len(f)
	}
	return sizes
}

func ChangedBetween(s string) (out []string) {
	parts := strings.Split(s, ",")
	s = "other"
	for _, p := range parts {
		out = append(out, p+s)
	}
	return out
}

func Count(s string) int { return 2 * len(strings.Split(s, "::")) }

func Host(addr string) int { return len(strings.Split(addr, ":")[0]) }

func Pair(line string) (pair, error) {
	kv := strings.SplitN(line, "=", 2)
	if len(kv) != 2 {
		return pair{}, errors.New("no")
	}
	return pair{Key: kv[0], Value: kv[1]}, nil
}

func ExactlyTwo(line string) string {
	if kv := strings.Split(line, "="); len(kv) == 2 && kv[1] != "" {
		return kv[1] + kv[0]
	}
	return ""
}

func AtLeastTwo(line string) string {
	kv := strings.Split(line, "=")
	if len(kv) < 2 {
		return kv[0]
	}
	return kv[1]
}

func Contained(v string) (p pair) {
	if strings.Contains(v, "+") {
		extra := strings.SplitN(v, "+", 2)
		p.Value = extra[1]
		p.Key = extra[0]
	}
	return p
}

func Unchecked(s string) string { return strings.SplitN(s, "=", 2)[1] }

func Three(v string) (string, bool) {
	parts := strings.SplitN(v, ".", 3)
	if len(parts) != 3 {
		return "", false
	}
	parts[2] = strings.TrimSpace(parts[2])
	for _, p := range parts {
		if p == "" {
			return "", false
		}
	}
	return parts[0] + parts[2], true
}

func last(parts []string) string { return parts[len(parts)-1] }

func Command(line string) (string, string, string) {
	f := strings.Fields(line)
	return f[0], strings.Join(f[1:], " "), last(f)
}

func Kept(s string) []string { return strings.Split(s, ",") }

func Lines(data []byte) (n int) {
	for _, line := range bytes.Split(data, []byte("\n")) {
		n += len(bytes.TrimSpace(line))
	}
	return n
}

func Overwrites(data []byte) (n int) {
	for range bytes.Split(data, []byte(",")) {
		clear(data)
		n++
	}
	return n
}

func Appends(data []byte) []byte { return append(bytes.Split(data, []byte(","))[0], '!') }

func WordCount(s string) int { return len(strings.Fields(s)) }

func Numbered(s, sep string) (out []int) {
	for i, w := range strings.Fields(s) {
		out = append(out, i, len(w))
	}
	for k := range strings.Split(s, sep) {
		out = append(out, k)
	}
	for i := range strings.SplitAfter(s, "a") {
		out = append(out, i)
	}
	return out
}

func Columns(line, sep string) (string, string) {
	if f := strings.Fields(line); len(f) == 2 || len(f) > 3 {
		return f[1], strings.Split(line, sep)[2]
	}
	return strings.Fields(line)[0], ""
}

func ByteFields(line []byte) ([]byte, int) {
	f := bytes.Fields(line)
	return append(f[len(f)-1], '!'), len(bytes.Split(line, []byte{','}))
}

func Rewrites(buf *bytes.Buffer, s string) {
	buf.WriteString(s)
	data := buf.Bytes()
	buf.Reset()
	for _, part := range bytes.Split(data, []byte(",")) {
		buf.WriteString("<<")
		buf.Write(part)
	}
}
