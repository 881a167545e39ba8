package words

import (
	"context"
	"reflect"
	"sort"
	"sync"
)

type Points []struct{ x float64 }

func (p Points) Len() int           { return len(p) }
func (p Points) Less(i, j int) bool { return p[i].x < p[j].x }
func (p Points) Swap(i, j int)      { p[i], p[j] = p[j], p[i] }

func (p Points) Order() {
	sort.Sort(p)
}

func Halve(n int) int { return n / 2 }

func word(s string) (string, string) { return s[:1], s[1:] }

func Members(s string) (n int) {
	for s[0] != '}' {
		_, s = word(s) // a whole member
		if s[0] == ',' || s[0] == ':' {
			n++
		}
	}
	return n
}

func Kind(s string) int {
	for i := range len(s) {
		switch s[i] { // by its first
		case ' ':
			continue
		case '{':
			return 1
		case '[':
			return 2
		case '"':
			return 3
		case 't':
			return 4
		case 'f':
			return 5
		case 'n':
			return 6
		default:
			return 7
		}
	}
	return 0
}

func Has(text string, wanted rune) bool {
	for _, r := range text {
		if r == wanted {
			return true
		}
	}
	return false
}

func Mean(all []float64) (total float64) {
	for _, x := range all {
		total += x
	}
	return total
}

func Blend(rows [][]uint8) (out []int32) {
	for _, row := range rows {
		var rgb [2]int32
		for i := 0; i+1 < len(row); i += 2 {
			rgb[0] += int32(row[i])
			rgb[1] += int32(row[i+1])
		}
		out = append(out, rgb[0], rgb[1])
	}
	return out
}

func Radix(in, out []byte) {
	for _, b := range in {
		carry := uint32(b)
		for i := range out {
			carry += 256 * uint32(out[i])
			out[i] = byte(carry % 58)
			carry /= 58
		}
	}
}

type Call struct{ slots [10]int64 }

func Enter(stack []Call, top int, call *Call) {
	stack[top] = *call
}

type Format struct {
	fits     func([]byte) bool
	children []*Format
}

func (f *Format) Narrow(in []byte) *Format {
	for _, child := range f.children {
		if child.fits(in) {
			return child.Narrow(in)
		}
	}
	return f
}

type Shard struct {
	sync.Mutex
	items map[string]int
}

func Store(shards []*Shard, key string) {
	shard := shards[len(key)%len(shards)]
	shard.Lock()
	shard.items[key] = 1
	shard.Unlock()
}

func Await(ctx context.Context) {
	<-ctx.Done()
}

func IsResetter(v reflect.Value) bool {
	_, ok := v.Interface().(interface{ Reset() })
	return ok
}

func Feed(into interface{ UnmarshalText([]byte) error }, text string) error {
	return into.UnmarshalText([]byte(text))
}

func Buffered(buf []byte, n int) string {
	return string(buf[:n])
}

func Pair(key string) map[string]string {
	var pair map[string]string
	pair = make(map[string]string)
	pair[key] = key
	return pair
}

type Address struct {
	at   uintptr
	kind reflect.Type
}

func Visit(seen map[Address]bool, a Address) bool {
	if seen[a] {
		return seen[a]
	}
	seen[a] = true // for the first time
	return false
}

func Hashed(byHash map[uint64]int, hash uint64) int { return byHash[hash] }

func Gather(all []string, texts []reflect.Value) (out []reflect.Value) {
	for _, text := range texts {
		out = append(out, text.MapKeys()...)
	}
	return out
}

func Keys(prefix []byte, ends [][]byte) (keys [][]byte) {
	for _, end := range ends {
		var key []byte
		key = append(key, prefix...)
		keys = append(keys, append(key, end...))
	}
	return keys
}

type Scope struct{ pairs, stack []any }

func (s *Scope) Log(log func(...any), more ...any) {
	all := append(s.pairs, more...)
	log(all...)
}

func (s *Scope) Start(room int) {
	s.stack = make([]any, 0, room)
}

type Fault string

func (f Fault) Error() string { return string(f) }

const ErrDigit = Fault("not a digit")

func Decimal(text string, places []int) error {
	for _, place := range places {
		if int(text[place]) > place {
			return ErrDigit
		}
	}
	return nil
}

func Least(lists [][]int) (least int) {
	for _, list := range lists {
		for _, n := range list {
			least = min(least, n)
		}
	}
	return least
}

func Bytes(word uint64, table *[256]uint64) (out uint64) {
	for i := 0; i < 8; i++ {
		out |= table[byte(word>>(8*i))]
	}
	return out
}

func Spell(texts map[float64]string, x float64) string {
	if text, ok := texts[x]; ok {
		return text
	}
	texts[x] = "?"
	return texts[x]
}

type Sketch struct {
	registers []byte
	spare     *Sketch
}

func (s *Sketch) Fill(n int) {
	s.spare = &Sketch{}
	s.registers = make([]byte, n)
}

func SetOf(names []string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

type Trie struct{ children map[rune]*Trie }

func (t *Trie) Child(r rune) *Trie { return t.children[r] }

func RawKey(s string) (string, string) {
	for i := 0; i < len(s); i++ {
		if s[i] == '"' { // its end
			return s[:i], s[i+1:]
		}
		if s[i] == '\\' {
			return word(s)
		}
	}
	return s, ""
}

func Extended(prefix, end []byte) []byte {
	whole := make([]byte, len(prefix))
	copy(whole, prefix)
	return append(whole, end...)
}

func Scratched(text []byte, kept **Trie) string {
	scratch := make([]byte, len(text))
	copy(scratch, text)
	*kept = new(Trie)
	return string(scratch)
}
