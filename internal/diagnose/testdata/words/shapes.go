package words

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func (l *Logger) Count(line string) error {
	l.guard.Lock() // around a check
	defer l.guard.Unlock()
	if line == "" {
		return fmt.Errorf("line %d: %w", len(l.lines), errors.ErrUnsupported)
	}
	l.lines[line] = len(line)
	return nil
}

func All(rules []Rule, text string) bool {
	for _, each := range rules {
		if !each.Match(text) {
			return false
		}
	}
	return true
}

func Emit(w io.Writer, key string) { io.WriteString(w, key) }

func Route(r *http.Request, key, value string) { r.SetPathValue(key, value) }

func Method(h http.Header) string { return h.Get("x-method") }

func Digits(parts []int64) (text []byte) {
	for _, n := range parts {
		text = strconv.AppendInt(text, n, 10)
	}
	return text
}

func escape(out *bytes.Buffer, s string) { out.WriteString(s) }

func Escaped(s string) int {
	var tmp bytes.Buffer
	escape(&tmp, s)
	return tmp.Len()
}

func Grown(s string) string {
	var b strings.Builder
	b.Grow(8)
	b.WriteString(s)
	return b.String()
}

func With(all []string, one string) []string {
	joined := []string{}
	joined = append(joined, all...)
	joined = append(joined, one)
	return joined
}

func Union(sets []map[string]int) map[string]int {
	union := map[string]int{}
	for _, set := range sets {
		for k, v := range set {
			union[k] = v
		}
	}
	return union
}

func Pad(s string) string { return "  " + s }

func Alphabet(s string) []rune {
	runes := []rune(s)
	runes[0] = ' '
	return runes
}

func Product(b []byte) []string { return strings.SplitN(string(b), "/", 2) }

func Fill(v reflect.Value) { v.Set(reflect.New(v.Type().Elem())) }

func When(layout, s string) (time.Time, error) { return time.Parse(layout, s) }

const number = `[0-9]+`

var span *regexp.Regexp

func init() { span = regexp.MustCompile(fmt.Sprintf(`(%s)\.\.(%s)`, number, number)) }

func Spans(s string) [][]string { return span.FindAllStringSubmatch(s, -1) }

func Value(s string) (n uint64) {
	if s == "" { // before the loop
		return 0
	}
	for _, c := range s {
		n *= 57
		n += uint64(c)
	}
	return n
}

type Step struct {
	op  int
	arg any
}

var steps []*Step

func Compile(arg [2]int) { steps = append(steps, &Step{1, arg}) }

func Read(r io.Reader) (id [16]byte) {
	io.ReadAtLeast(r, id[:], 1)
	return id
}

func Put(queue, item []byte) int { return copy(queue, item) }

type Lexer struct{ items chan string }

func NewLexer() *Lexer { return &Lexer{items: make(chan string)} }

func (l *Lexer) emit(item string) { l.items <- item }

type Node struct{ attrs []string }

type Selector interface{ Selects(*Node) bool }

type attr string

func (a attr) Selects(n *Node) bool {
	for _, name := range n.attrs {
		if name == string(a) {
			return true
		}
	}
	return false
}

func Selected(selectors []Selector, n *Node) (count int) {
	for _, s := range selectors {
		if s.Selects(n) {
			count++
		}
	}
	return count
}

func Entry(b *strings.Builder, key, value string) { b.WriteString(key + "=" + value) }

func Print(v any) string { return fmt.Sprintf("%s", v) }

func Both(first, second []int) (both []int) {
	both = append(both, first...)
	both = append(both, second...)
	return both
}

type Tree struct {
	root    *Step
	compare func(a, b string) int
	watch   func(*Step)
}

func (t *Tree) Plant(op int) {
	planted := &Step{op: op}
	t.watch(planted)
	t.root = planted
}

func (t *Tree) Less(a, b string) bool { return t.compare(a, b) < 0 }

func Halves(text string) int { return shared([]rune(text)) }

func shared(runes []rune) int { return len(runes) }

func Name(id [4]byte) string { return string(id[:]) }

type Layout struct{ format []byte }

func (l *Layout) Start(date string) { l.format = []byte(date) }

func LastDash(text string) int {
	for i := len(text) - 1; i >= 0; i-- {
		if text[i] == '-' { // from the back
			return i
		}
	}
	return -1
}

func Places(digits []int) (sum int) {
	for _, place := range [4]int{0, 2, 5, 7} {
		sum += digits[place]
	}
	return sum
}

func Snakes(a, b []int) (n int) {
	for d := range a {
		for x := d; x < len(b); x++ {
			if a[d] != b[x] {
				break
			}
			n++
		}
	}
	return n
}

func Unquote(quoted []byte) (text string, err error) {
	err = json.Unmarshal(quoted, &text)
	return text, err
}

func Boxed(v reflect.Value) any { return v.Interface() }

func Tokens() []string { return make([]string, 0, 100) }

type Cell struct{ next *Cell }

func (c *Cell) Insert() { c.next = &Cell{next: c.next} }

func InSet(set string, r rune) bool { return strings.ContainsRune(set, r) }

func HasDot(s string) bool { return strings.ContainsRune(s, '.') }

func IsMark(c byte) bool {
	for _, mark := range []byte("!?.") {
		if c == mark {
			return true
		}
	}
	return false
}

func Dropped(r rune) bool { return r <= ' ' || r == '=' || r == '"' }

func Numeric(data []byte) (n int) {
	for _, b := range data {
		if b >= 0x30 && b <= 0x39 || b == 0x20 {
			n++
		}
	}
	return n
}

func Found(texts []string, pattern []byte) (n int) {
	for _, text := range texts {
		next := 0
		for i := 0; i < len(text); i++ {
			if text[i] == pattern[next] {
				next++
			}
		}
		n += next
	}
	return n
}

func Blocks() map[string]string {
	blocks := make(map[string]string)
	return blocks
}

func Raise(all map[string]Step, key string) {
	step := all[key]
	step.op++
	all[key] = step
}

func Evict[K comparable](items map[K]int, key K) { delete(items, key) }

func Key(name string) reflect.Value { return reflect.ValueOf(name) }

func Tested(t reflect.Type) bool { return reflect.New(t).Interface() != nil }

func Hex(dst, src []byte) { hex.Encode(dst, src) }

func Sent(w *bufio.Writer, text []byte) { w.Write(text) }

func Robot(name string) bool { return span.Match([]byte(name)) }

func Reversed(n int) string {
	digits := make([]byte, n)
	return string(digits)
}

func Moment() time.Time { return time.Now() }

func Copied(fields map[string]any) map[string]any { return maps.Clone(fields) }

func Compiled(compile func(string) *regexp.Regexp, pattern string) { compile(pattern) }

func Groups(re *regexp.Regexp, s string) []string { return re.FindStringSubmatch(s) }
