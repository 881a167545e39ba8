package words

import (
	"math"
	"strconv"
	"sync"
	"sync/atomic"
)

type Leaf struct{ weight int }

func (l *Leaf) Weight() int { return l.weight }

func Weigh(nodes []interface{ Weight() int }) (sum int) {
	for _, n := range nodes {
		sum += n.Weight()
	}
	return sum
}

func Plant(slots []*Leaf) {
	for i := range slots {
		if slots[i] == nil {
			slots[i] = &Leaf{}
			return
		}
	}
}

func Publish(word *uint64, value uint64) {
	atomic.StoreUint64(word, value)
} // after a store

func Scan(text string, last *int) (kind int) {
	defer func() { *last = kind }()
	if text == "" { // before a defer
		return 0
	}
	return 1
} // runs the defer

func Distance(a, b []rune, row []int) {
	for i := range a {
		for j := range b {
			cost := row[j]
			if a[i] != b[j] {
				cost++
			}
			row[j] = cost
		}
	}
}

func Place(table []int, key int) int {
	low, high := 0, len(table)
	for low < high {
		middle := (low + high) / 2
		if table[middle] < key {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

func Prefix(a, b []rune) (n int) {
	for ; n < len(a) && n < len(b); n++ {
		if a[n] != b[n] {
			break
		}
	}
	return n
}

func TokenEnd(data []byte) int {
	for i, c := range data {
		if c != 32 && c != 10 && c != 9 {
			continue
		}
		return i
	}
	return len(data)
}

func InBase(digits []byte, n, base uint64, width uint8) {
	for i := 0; n > 0 && width == 1; i++ {
		digit := n % base
		digits[i] = byte(digit)
		n -= digit + 1
	}
}

func Execute(code []int) (acc int) {
	for _, op := range code {
		switch op {
		case 0:
		case 1:
		case 2:
		case 3:
		case 4:
		case 5:
		case 6:
		default:
			acc += op
		}
	}
	return acc
}

func Parity(words []uint64) (sum uint64) {
	for _, word := range words {
		sum ^= word
	}
	return sum
}

func Allowed(method string) int {
	methods := make([]string, 0, 9)
	if method == "*" {
		return 0
	}
	return len(append(methods, method))
}

func Spread(to *[8]byte, from string) {
	to[0], to[1], to[2], to[3] = from[0]>>4, from[0]&15, from[1]>>4, from[1]&15
	to[4], to[5], to[6], to[7] = from[2]>>4, from[2]&15, from[3]>>4, from[3]&15
}

func Total(counts map[string]int) (sum int) {
	for key := range counts {
		sum += counts[key]
	}
	return sum
}

func Row(size int) int {
	var row []int
	if size > 32 {
		row = make([]int, size)
	} else {
		row = make([]int, 32)
	}
	return row[size-1]
}

func Channel(text string) (uint64, error) { return strconv.ParseUint(text, 16, 8) }

func Literal(text string) (int64, error) { return strconv.ParseInt(text, 0, 64) }

func Gamma(v float64) float64 { return math.Pow(v, 2.4) }

type Catalog struct {
	mu     sync.RWMutex
	byKey  map[any]int
	byName map[string]int
	order  []string
}

func NewCatalog() *Catalog { return &Catalog{byName: map[string]int{}} }

func (c *Catalog) Get(key any) int {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.byKey[key]
}

func (c *Catalog) Merge(other map[string]int) {
	for k, v := range other {
		c.byName[k] = v
	}
}

func (c *Catalog) Note(name string) {
	if len(c.byName) > 1000 {
		c.byName = map[string]int{} // again
	}
	c.byName[name] = 1
}

func (c *Catalog) Queue(name string) { c.order = append(c.order, name) }

func (c *Catalog) Restart() { c.order = c.order[:0] }

func Days(all []int) int {
	days := make(map[int]bool)
	for _, day := range all {
		days[day%31] = true
	}
	return len(days)
}

type Event struct{ Fields map[string]any }

func Blank() Event { return Event{Fields: make(map[string]any, 6)} }
