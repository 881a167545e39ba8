package shapes

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"io"
	"strconv"
	"strings"
)

type pair struct{ key, value string }

type encoder struct {
	out   bytes.Buffer
	depth int
}

func Builder(pairs []*pair) string {
	var sb strings.Builder
	for i, p := range pairs {
		sb.WriteString(p.key + "=" + strings.ToUpper(p.value) + "\n")
		sb.WriteString(strconv.Itoa(i))
		io.WriteString(&sb, p.key+strconv.Itoa(sb.Len()))
	}
	return sb.String()
}

func (e *encoder) open() string {
	e.out.WriteByte('{')
	e.depth++
	return "open"
}

func Field(e *encoder, p *pair) {
	e.out.Write([]byte("<" + p.key + ">"))
	e.out.WriteString("(" + e.open() + ")")
}

func Buffered(w io.Writer, p pair) {
	out := bufio.NewWriter(w)
	out.WriteString(p.key + ": " + p.value)
	out.Flush()
}

func Foreign(w io.Writer, p pair) { io.WriteString(w, p.key+p.value) }

func Length(a, b string) int { return 2 * len(a+"/"+b) }

func Bytes(p pair, n int) ([]byte, []byte) {
	return []byte(p.key + p.value), []byte(strings.TrimSpace(p.key) + strconv.Itoa(n))
}

func Append(dst []byte, p pair, n int64) []byte {
	dst = append(dst, p.key+"="+p.value...)
	return append(dst, strconv.FormatInt(n, 10)...)
}

func Key(host string, port int) string { return host + ":" + strconv.Itoa(port) }

func Plain(a, b string) string { return a + b }

func Lookup(routes map[string]int, method, path string) int { return routes[method+" "+path] }

func Cached(cache map[string]int, p pair) int {
	key := p.key + "/" + p.value
	if n, ok := cache[key]; ok {
		return n
	}
	cache[key] = len(cache)
	return -1
}

func Digest(p pair) [32]byte { return sha256.Sum256([]byte(p.key + ":" + p.value)) }
