package shapes

import (
	"container/list"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync/atomic"
	"unicode/utf8"
)

func Missing(a, b []Row) []Row {
	return slices.DeleteFunc(a, func(x Row) bool { // @missing/1 calls slices.DeleteFunc want quadratic
		return slices.ContainsFunc(b, func(y Row) bool { return x.ID == y.ID }) // @missing/0 calls slices.ContainsFunc
	})
}

func Ranked(ids, rank []int) {
	less := func(i, j int) bool {
		return slices.Index(rank, ids[i]) < slices.Index(rank, ids[j]) // @ranked/0 calls slices.Index
	}
	sort.Slice(ids, less) // @ranked/1 calls sort.Slice want quadratic
}

func (d *Directory) has(r Row) bool {
	return slices.Contains(d.rows, r) // @bound/0 calls slices.Contains
}

func (d *Directory) Unknown(rows []Row) []Row {
	return slices.DeleteFunc(rows, d.has) // @bound/1 calls slices.DeleteFunc want quadratic
}

type Registry struct {
	byID  atomic.Pointer[map[int]Row]
	order atomic.Value
}

func (r *Registry) Register(row Row) {
	next := map[int]Row{}
	if old := r.byID.Load(); old != nil {
		next = maps.Clone(*old) // @cloned/0 calls maps.Clone want quadratic
	}
	next[row.ID] = row
	r.byID.Store(&next)
}

func (r *Registry) Enlist(row Row) {
	next := append(slices.Clone(r.order.Load().([]Row)), row) // @enlisted/0 calls slices.Clone want quadratic
	r.order.Store(next)
}

func Vowels(s string) (n int) {
	for i := 0; i < utf8.RuneCountInString(s); i++ { // @counted/0 calls unicode/utf8.RuneCountInString want quadratic
		if []rune(s)[i] == 'a' { // @runes/0 calls runtime.stringtoslicerune want quadratic
			n++
		}
	}
	return n
}

func Occurrences(s, word string) (n int) {
	for {
		i := strings.Index(strings.ToLower(s), word) // @lowered/0 calls strings.ToLower want quadratic @sought/0 calls strings.Index
		if i < 0 {
			return n
		}
		n, s = n+1, s[i+len(word):]
	}
}

func Expand(s string) string {
	for strings.Contains(s, "$x") {
		s = strings.Replace(s, "$x", "y", 1) // @expanded/0 calls strings.Replace want quadratic
	}
	return s
}

func element(l *list.List, i int) *list.Element {
	e := l.Front()
	for range i {
		e = e.Next() // @indexed/0 calls container/list.(*Element).Next @third/0 calls container/list.(*Element).Next
	}
	return e
}

func Total(l *list.List) (n int) {
	for i := range l.Len() {
		n += element(l, i).Value.(int) // @indexed/1 want quadratic
	}
	return n
}

// The look-alikes.

func OwnRows(dirs []Directory, r Row) []Directory {
	return slices.DeleteFunc(dirs, func(d Directory) bool { // @own/1 calls slices.DeleteFunc
		return slices.Contains(d.rows, r) // @own/0 calls slices.Contains
	})
}

func ByOwnRows(dirs []Directory, r Row) {
	sort.Slice(dirs, func(i, j int) bool { // @keyed/1 calls sort.Slice
		return slices.Index(dirs[i].rows, r) < slices.Index(dirs[j].rows, r) // @keyed/0 calls slices.Index
	})
}

func Defaults(rows []Row) []Row {
	return slices.DeleteFunc(rows, func(r Row) bool { // @defaults/2 calls slices.DeleteFunc
		return listed(defaults, r) // @defaults/1
	})
}

func listed(rows []Row, r Row) bool {
	return slices.Contains(rows, r) // @defaults/0 calls slices.Contains
}

func Bisect(ids, rank []int, at int) int {
	i, _ := slices.BinarySearchFunc(ids, at, func(id, at int) int { // @bisect/1 calls slices.BinarySearchFunc
		return slices.Index(rank, id) - at // @bisect/0 calls slices.Index
	})
	return i
}

func (r *Registry) Forget(id int) {
	next := maps.Clone(*r.byID.Load()) // @forgotten/0 calls maps.Clone
	delete(next, id)
	r.byID.Store(&next)
}

func (r *Registry) With(row Row) map[int]Row {
	next := maps.Clone(*r.byID.Load()) // @with/0 calls maps.Clone
	next[row.ID] = row
	return next
}

func Words(s string) (words []string) {
	for {
		i := strings.IndexByte(s, ' ')
		if i < 0 {
			return append(words, strings.ToLower(s)) // @lastword/0 calls strings.ToLower
		}
		words = append(words, strings.ToLower(s[:i])) // @word/0 calls strings.ToLower
		s = s[i+1:]
	}
}

func Heads(s string) (n int) {
	for len(s) > 0 {
		head := strings.SplitN(s, ",", 2)[0] // @head/0 calls strings.SplitN
		n, s = n+1, s[len(head)+1:]
	}
	return n
}

func Squeeze(s string) string {
	for strings.Contains(s, "  ") {
		s = strings.ReplaceAll(s, "  ", " ") // @halved/0 calls strings.ReplaceAll
	}
	return s
}

func Thirds(l *list.List, ids []int) (n int) {
	for i := range ids {
		n += i * element(l, 3).Value.(int) // @third/1
	}
	return n
}
