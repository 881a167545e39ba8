// Package shapes holds the code of the stacks that shapes_test.go builds from the @ comments.
package shapes

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"sort"
	"strings"
)

type Row struct {
	ID   int
	Name string
}

type Envelope struct{ Rows []*Row }

type Batch struct {
	rows     []Row
	envelope *Envelope
	byName   map[string]int
	buf      bytes.Buffer
	buckets  [][]Row
	measured int
	next     int
	max      int
	total    int
}

func (b *Batch) size() int {
	n := 0
	for i := range b.rows {
		n += len(b.rows[i].Name) // @capped/0 @early/0 @apart/0 @drained/0 @window/0 @tiny/0 @doubling/0 @fresh/0 @rebuilt/0 @flushed/0
	}
	return n
}

func (b *Batch) push(r Row) { b.rows = append(b.rows, r) }

func (b *Batch) flush() {
	if len(b.rows) == 0 {
		return
	}
	b.total += b.size() // @flushed/1
	b.rows = b.rows[:0]
}

func (b *Batch) Capped(r Row) {
	b.rows = append(b.rows, r)
	if len(b.rows)%64 == 0 && b.size() >= b.max { // @capped/1 want quadratic
		b.flush()
	}
}

func (b *Batch) EarlyReturn(r Row) {
	b.push(r)
	if b.size() < b.max { // @early/1 want quadratic
		return
	}
	b.flush()
}

func Apart(rows []Row) {
	var b Batch
	for _, r := range rows {
		b.push(r)
		if b.size() > b.max { // @apart/1 want quadratic
			b.flush()
		}
	}
}

func (b *Batch) Encoded(r *Row) bool {
	envelope := b.envelope
	envelope.Rows = append(envelope.Rows, r)
	data, _ := json.Marshal(envelope) // @encoded/0 calls encoding/json.Marshal want quadratic
	return len(data) > b.max
}

func (b *Batch) Sorted(r Row) {
	b.rows = append(b.rows, r)
	sort.Slice(b.rows, func(i, j int) bool { return b.rows[i].ID < b.rows[j].ID }) // @sorted/0 calls sort.Slice want quadratic
}

func (b *Batch) Prepended(r Row) {
	b.rows = append([]Row{r}, b.rows...) // @prepended/0 calls runtime.memmove want quadratic
}

func (b *Batch) Tallied(name string) (sum int) {
	b.byName[name]++
	for _, n := range b.byName { // @tallied/0 want quadratic
		sum += n
	}
	return sum
}

func (b *Batch) Lines(line string) int {
	b.buf.WriteString(line)
	return bytes.Count(b.buf.Bytes(), []byte("\n")) // @lines/0 calls bytes.Count want quadratic
}

func Unique(names []string) (seen []string) {
	for _, name := range names {
		if !slices.Contains(seen, name) { // @unique/0 calls slices.Contains[go.shape.string] want quadratic
			seen = append(seen, name)
		}
	}
	return seen
}

func Wrap(words []string, width int) int {
	var line []string
	for _, word := range words {
		line = append(line, word)
		if len(strings.Join(line, " ")) > width { // @wrap/0 calls strings.Join want quadratic
			line = nil
		}
	}
	return len(line)
}

type node struct{ next *node }

type List struct{ head *node }

func (l *List) Push() {
	if l.head == nil {
		l.head = &node{}
		return
	}
	n := l.head
	for n.next != nil { // want quadratic
		n = n.next // @tail/0
	}
	n.next = &node{}
}

type Set[T comparable] struct{ items []T }

func (s *Set[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, item := range s.items {
			if !yield(item) {
				return
			}
		}
	}
}

func (s *Set[T]) Add(v T) {
	for item := range s.All() { // want quadratic
		if item == v { // @iterator/0
			return
		}
	}
	s.items = append(s.items, v)
}

func addOnce(ids []int, id int) []int {
	for _, other := range ids {
		if other == id { // @helped/0
			return ids
		}
	}
	return append(ids, id)
}

func Helped(b *struct{ ids []int }, id int) {
	b.ids = addOnce(b.ids, id) // @helped/1 want quadratic
}

// The look-alikes.

func (b *Batch) Flushed(r Row) {
	b.rows = append(b.rows, r)
	if len(b.rows) >= b.max {
		b.flush() // @flushed/2
	}
}

func (b *Batch) Drained(r Row) {
	b.rows = append(b.rows, r)
	if len(b.rows) >= b.max {
		b.total += b.size() // @drained/1
		b.rows = b.rows[:0]
	}
}

func (b *Batch) Window(r Row) int {
	b.rows = append(b.rows, r)
	if len(b.rows) > b.max {
		b.rows = b.rows[1:]
	}
	return b.size() // @window/1
}

func (b *Batch) Tiny(r Row) {
	b.rows = append(b.rows, r)
	b.total = b.size() // @tiny/1
	if len(b.rows) == 8 {
		b.flush()
	}
}

func (b *Batch) Doubling(r Row) {
	b.rows = append(b.rows, r)
	if len(b.rows) >= b.next {
		b.total = b.size() // @doubling/1
		b.next *= 2
	}
}

func (b *Batch) Incremental(r Row) {
	b.rows = append(b.rows, r)
	for _, r := range b.rows[b.measured:] {
		b.total += len(r.Name) // @incremental/0
	}
	b.measured = len(b.rows)
}

func (b *Batch) Rebuilt(r Row) int {
	b.rows = b.rows[:0]
	b.rows = append(b.rows, r, r)
	return b.size() // @rebuilt/1
}

func (b *Batch) Bulk(rows []Row) (n int) {
	for _, r := range rows {
		b.rows = append(b.rows, r)
	}
	for _, r := range b.rows {
		n += r.ID // @bulk/0
	}
	return n
}

func (b *Batch) Bucketed(r Row) {
	h := r.ID % len(b.buckets)
	for _, other := range b.buckets[h] {
		if other.ID == r.ID { // @bucketed/0
			return
		}
	}
	b.buckets[h] = append(b.buckets[h], r)
}

func FillBuckets(b *Batch, rows []Row) {
	for _, r := range rows {
		b.Bucketed(r) // @bucketed/1
	}
}

func (b *Batch) Searched(r Row) {
	b.total, _ = slices.BinarySearchFunc(b.rows, r, func(a, b Row) int { return a.ID - b.ID }) // @bisected/0 calls slices.BinarySearchFunc
	b.rows = append(b.rows, r)
}

func (b *Batch) seal(r Row) int {
	b.rows = append(b.rows, r)
	return b.size() // @fresh/1
}

func Fresh(rows []Row) (n int) {
	for _, r := range rows {
		b := &Batch{}
		n += b.seal(r) // @fresh/2
	}
	return n
}

func Breadth(queue []int) int {
	for i := 0; i < len(queue); i++ {
		if queue[i] > 1 { // @breadth/0
			queue = append(queue, queue[i]/2)
		}
	}
	return len(queue)
}

type Schedule struct{ slots []int }

func (s *Schedule) empty(room int) {
	if cap(s.slots) < room {
		s.slots = make([]int, 0, room)
		return
	}
	s.slots = s.slots[:0]
}

func (s *Schedule) refill(n int) {
	s.empty(n)
	for i := range n {
		s.slots = append(s.slots, i)
	}
}

func (s *Schedule) Days(days []int) (sum int) {
	for _, day := range days {
		for _, slot := range s.slots {
			sum += slot // @refilled/0
		}
		if day > 0 {
			s.refill(day)
		}
	}
	return sum
}

func depths(opens []bool) (sum int) {
	var open []int
	for i, opening := range opens {
		for _, at := range open {
			sum += at // @stacked/0
		}
		if opening {
			open = append(open, i)
		} else {
			open = open[:len(open)-1]
		}
	}
	return sum
}
