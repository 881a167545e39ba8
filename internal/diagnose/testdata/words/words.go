// Package words has lines of which the usual words for their cause would be false.
package words

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"reflect"
	"regexp"
	"sort"
	"strings"
	"sync"
	"time"
)

func Number(n json.Number) (int64, error) { return n.Int64() }

func Dynamic(data []byte) (v any, err error) {
	err = json.Unmarshal(data, &v)
	return v, err
}

func Stamp(t time.Time) ([]byte, error) { return json.Marshal(t) }

func Field(t reflect.Type, i int) string { return t.Field(i).Name }

func Sized(names []string) map[string]int {
	index := make(map[string]int, len(names))
	for i, name := range names {
		index[name] = i
	}
	return index
}

type Queue struct{ items []int }

func NewQueue() *Queue { return &Queue{items: make([]int, 0, 8)} }

func (q *Queue) Push(n int) { q.items = append(q.items, n) }

func Texts(buffers []*bytes.Buffer) []string {
	var texts []string
	for _, b := range buffers {
		texts = append(texts, strings.ToValidUTF8(b.String(), "?"))
	}
	return texts
}

func Line(r *bufio.Reader) (string, error) { return r.ReadString('\n') }

func Random(id []byte) { io.ReadFull(rand.Reader, id) }

type DB struct {
	sync.Mutex
	scores []int
	calls  int
}

func (db *DB) With(do func()) {
	db.Lock() // around a callback
	do()
	db.Unlock()
}

func (db *DB) small() int { return len(db.scores) }

func (db *DB) rank() { sort.Sort(sort.IntSlice(db.scores)) }

func (db *DB) Top() int {
	db.Lock() // around a sort
	defer db.Unlock()
	n := db.small()
	db.rank()
	return n
}

type wrapped struct{ mu sync.Mutex }

func (w *wrapped) Lock() { w.mu.Lock() }

func (w *wrapped) Unlock() { w.mu.Unlock() }

type Logger struct {
	guard wrapped
	lines map[string]int
}

func (l *Logger) Log(line string) {
	l.guard.Lock()
	l.lines[line]++
	l.guard.Unlock()
}

func (l *Logger) Format() ([]byte, error) {
	l.lines["total"] = 1
	return json.Marshal(l.lines)
}

func Merge(parts []string) []string {
	parts = append(parts, "")
	for i := 0; i < len(parts); i++ {
		if parts[i] == "" {
			parts = append(parts[:i], parts[i+1:]...)
		}
	}
	return parts
}

type Scopes struct{ names []string }

func (s *Scopes) Use(name string) string {
	s.names = append(s.names, name)
	for _, other := range s.names {
		if other == name {
			return strings.ToTitle(other)
		}
	}
	return ""
}

func First(rules []Rule, text string) int {
	for i, rule := range rules {
		if rule.Match(text) {
			return i
		}
	}
	return -1
}

type Rule interface{ Match(string) bool }

func Keyword(rules []Rule) int { return First(rules, "func") }

func Comment(rules []Rule) int { return First(rules, "//") }

var separators = regexp.MustCompile(`[,;]+`)

func Clean(s string) string { return separators.ReplaceAllString(s, " ") }

func Quoted(s string) (n int) {
	for i := range len(s) {
		if s[i] == '"' || s[i] == '\\' || s[i] == '\n' {
			n++
		}
	}
	return n
}

type (
	Text      struct{ a, b int }
	Link      struct{ a, b int }
	Paragraph struct{ a, b int }
)

func NewText() *Text { return &Text{} }

func NewLink() *Link { return &Link{} }

func paragraph() *Paragraph {
	p := new(Paragraph)
	return p
}

func Words(s string) []string { return strings.Fields(s) }
