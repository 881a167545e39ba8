package shapes

import (
	"slices"
	"strings"
)

type Directory struct{ rows []Row }

func (d *Directory) Rows() []Row { return d.rows }

func find(rows []Row, name string) *Row {
	for i := range rows {
		if rows[i].Name == name { // @join/0 @method/0 @once/0 @each/0 @few/0
			return &rows[i]
		}
	}
	return nil
}

func Join(names []string, rows []Row) (n int) {
	for _, name := range names {
		if find(rows, name) != nil { // @join/1 want quadratic
			n++
		}
	}
	return n
}

func (d *Directory) Lookup(name string) *Row { return find(d.Rows(), name) } // @method/1 @once/1

func Resolve(d *Directory, names []string) (found []*Row) {
	for i := 0; i < len(names); i++ {
		found = append(found, d.Lookup(names[i])) // @method/2 want quadratic
	}
	return found
}

func Inline(ids []int, rows []Row) (n int) {
	for _, id := range ids {
		for _, r := range rows { // want quadratic
			if r.ID == id { // @inline/0
				n++
			}
		}
	}
	return n
}

func Callback(ids []int, rows []Row) (n int) {
	for _, id := range ids {
		n += slices.IndexFunc(rows, func(r Row) bool { return r.ID == id }) // @callback/0 calls slices.IndexFunc want quadratic
	}
	return n
}

func Pairs(ids []int) (n int) {
	for i := range ids {
		for j := i + 1; j < len(ids); j++ { // want quadratic
			n += ids[i] * ids[j] // @pairs/0
		}
	}
	return n
}

func sum(ids []int) (n int) {
	for _, id := range ids {
		n += id // @invariant/0 @groups/0 @stepped/0
	}
	return n
}

func Invariant(rows []Row, ids []int) (n int) {
	for _, r := range rows {
		n += r.ID / sum(ids) // @invariant/1 want quadratic
	}
	return n
}

func Removed(ids []int) []int {
	for i := 0; i < len(ids); i++ {
		if ids[i] < 0 {
			ids = append(ids[:i], ids[i+1:]...) // @removed/0 calls runtime.memmove want quadratic
			i--
		}
	}
	return ids
}

func Drained(queue []int) (n int) {
	for len(queue) > 0 {
		n += queue[0]
		queue = append(queue[:0], queue[1:]...) // @dequeued/0 calls runtime.memmove want quadratic
	}
	return n
}

func Shifted(queue []int) (n int) {
	for len(queue) > 0 {
		n += queue[0]
		copy(queue, queue[1:]) // @shifted/0 calls runtime.memmove want quadratic
		queue = queue[:len(queue)-1]
	}
	return n
}

func Compacted(pending []byte, sizes []int) {
	for _, used := range sizes {
		pending = append(pending[:0], pending[used:]...) // @compacted/0 calls runtime.memmove
	}
}

func LineNumbers(text string, offsets []int) (n int) {
	for _, offset := range offsets {
		n += strings.Count(text[:offset], "\n") // @rescanned/0 calls strings.Count want quadratic
	}
	return n
}

// The look-alikes.

func Once(d *Directory) bool { return d.Lookup("a") != nil } // @once/2

func Each(dirs []Directory, name string) (n int) {
	for _, d := range dirs {
		if find(d.rows, name) != nil { // @each/1
			n++
		}
	}
	return n
}

var defaults = []Row{{1, "a"}, {2, "b"}}

func Few(names []string) (n int) {
	for _, name := range names {
		if find(defaults, name) != nil { // @few/1
			n++
		}
	}
	return n
}

var methods = []string{"GET", "PUT"}

func Table(names []string) (n int) {
	for _, name := range names {
		if slices.Contains(methods, name) { // @table/0 calls slices.Contains
			n++
		}
	}
	return n
}

func Groups(groups [][]int) (n int) {
	for _, group := range groups {
		n += sum(group) // @groups/1
	}
	return n
}

func Transpose(m [][]int) {
	for i := range m {
		for j := range m {
			m[i][j] = m[j][i] // @matrix/0
		}
	}
}

func Filter(signal, taps []float64) (y float64) {
	for _, x := range signal {
		for _, t := range taps {
			y += x * t // @product/0
		}
	}
	return y
}

func Tokens(text, sep string) (n int) {
	for len(text) > 0 {
		i := strings.Index(text, sep) // @tokens/0 calls strings.Index
		text = text[i+1:]
		n++
	}
	return n
}

func Serve(names chan string, rows []Row) {
	for name := range names {
		for _, r := range rows {
			if r.Name == name { // @serve/0
				break
			}
		}
	}
}

func Simulate(state []int, steps int, advance func([]int)) (n int) {
	for range steps {
		advance(state)
		n += sum(state) // @stepped/1
	}
	return n
}

func Runs(ids []int) (n int) {
	for i := 0; i < len(ids); i++ {
		for j := i + 1; j < len(ids); j++ {
			if ids[j] != ids[i] { // @runs/0
				i = j - 1
				break
			}
		}
		n++
	}
	return n
}

func product(lists [][]int, depth int) (n int) {
	for _, first := range lists[depth] {
		n += level(lists, depth+1, first) // @product/1
	}
	return n
}

func level(lists [][]int, depth, first int) (n int) {
	for _, item := range lists[depth] {
		n += first * item // @product/0
	}
	return n
}

func marked(text string, marks []string) bool {
	for _, mark := range marks {
		if strings.Contains(text, mark) { // @marked/0 calls strings.Contains
			return true
		}
	}
	return false
}

type Sequence struct {
	step func() []int
	next *Sequence
}

func (s *Sequence) parse() (out []int) {
	for n := s; n != nil; n = n.next {
		child := n.step() // @sequence/0
		out = append(out, child...)
		if child == nil && n == s {
			return nil
		}
	}
	return out
}

func repeated(s *Sequence, most int) (out []int) {
	for i := 0; i < most; i++ {
		out = append(out, s.parse()...) // @sequence/1
	}
	return out
}

func passes(row Row, filter string) bool { return filter != "" }

func passesAll(row Row, filters []string) bool {
	for _, filter := range filters {
		if !passes(row, filter) { // @filtered/0
			return false
		}
	}
	return true
}

func filtered(rows []Row, filters []string) (n int) {
	for _, row := range rows {
		if passesAll(row, filters) { // @filtered/1
			n++
		}
	}
	return n
}
