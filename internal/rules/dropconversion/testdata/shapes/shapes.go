package shapes

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

var digits = regexp.MustCompile(`\d`)

func Feed(out *bytes.Buffer, line []byte) bool {
	if !strings.Contains(string(line), "a") {
		return false
	}
	out.Write([]byte(strings.TrimSpace(string(line))))
	return true
}

func Inspect(a, b []byte, s string, r rune) []any {
	return []any{
		strings.HasPrefix(string(a), string(b)), strings.Index(string(a), s), strings.Count(string(a), s),
		strings.EqualFold(string(a), s), strings.IndexRune(string(a), r), strings.IndexAny(string(a), s),
		bytes.HasSuffix([]byte(s), []byte("a")), bytes.LastIndex([]byte(s), b), !bytes.Equal([]byte(s), b),
		digits.Match([]byte(s)), digits.MatchString(string(a)), utf8.ValidString(string(a)), utf8.RuneCount([]byte(s)),
	}
}

func RoundTrips(b []byte, s, cut string) ([]byte, []byte, []byte, string, string) {
	return []byte(strings.Trim(string(b), cut)), []byte(strings.ToUpper(string(b))), []byte(strings.ReplaceAll(string(b), cut, "-")),
		string(bytes.ToLower([]byte(s))), string(bytes.TrimRight([]byte(s), cut))
}

func OwnCopy(b []byte) []byte {
	trimmed := []byte(strings.TrimSpace(string(b)))
	clear(b)
	return trimmed
}

func Compare(line []byte, known map[string]int) int {
	if strings.TrimSpace(string(line)) == "a" {
		return -1
	}
	return known[strings.TrimSuffix(string(line), "\n")]
}

func Variable(line []byte) int {
	text := string(line)
	if text == "" || strings.HasPrefix(text, "#") {
		return 0
	}
	return strings.Count(text, ",") + len(text)
}

func Snapshot(line []byte) bool {
	text := string(line)
	clear(line)
	return strings.Contains(text, "a")
}

func scramble(b []byte) string { clear(b); return "a" }

func ChangedByArgument(line []byte) bool { return strings.Contains(string(line), scramble(line)) }

func Writes(w io.Writer, s string, b []byte) string {
	var sb strings.Builder
	sb.Write([]byte(s))
	sb.WriteString(string(b))
	w.Write([]byte(s))
	return sb.String()
}

type counting struct {
	bytes.Buffer
	strings int
}

func (c *counting) WriteString(string) { c.strings++ }

func Embedded(c *counting, s string) { c.Write([]byte(s)) }

func Appends(dst []byte, s string) []byte { return append(dst, []byte(s)...) }

func Reads(s string) ([]byte, error) { return io.ReadAll(bytes.NewReader([]byte(s))) }

func Encode(out *bytes.Buffer, dst, id []byte) ([]byte, []byte, []byte) {
	out.WriteString(hex.EncodeToString(id))
	dst = append(dst, base64.RawURLEncoding.EncodeToString(id)...)
	return dst, []byte(hex.EncodeToString(id)), []byte("Basic " + base64.StdEncoding.EncodeToString(id))
}

func EncodeOverItself(b []byte) []byte { return append(b[:0], hex.EncodeToString(b)...) }

func BufferText(out *strings.Builder, s string) (int, []byte) {
	var buf bytes.Buffer
	buf.WriteString(s)
	out.WriteString(buf.String())
	return len(buf.String()), []byte(buf.String())
}

func Reused(buf *bytes.Buffer, s string) {
	buf.WriteString(s)
	line := buf.Bytes()
	buf.Reset()
	text := string(line)
	buf.WriteString("> ")
	buf.WriteString(text)
}

func Runes(s string) (sum rune) {
	for _, r := range []rune(s) {
		sum += r
	}
	return sum
}

func Symbols(text string, r int32) (symbols []string) {
	for i, c := range text {
		symbols = append(symbols, string(c), string(text[i]), string(r))
	}
	return symbols
}

func SymbolIsShortLived(r rune) bool { return string(r) == "a" }
