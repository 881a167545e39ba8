package awkward

import "strconv"

type page struct{ items []int }

func (p *page) seed() { p.items = []int{7} }

type response struct {
	page
	data page
	tags []int
}

func OuterAssigned(first []int, n uint8) []int {
	var r response
	r.data = page{first}
	for i := 0; i < int(n); i++ {
		r.data.items = append(r.data.items, i)
	}
	return r.data.items
}

func OuterMethod(n uint8) []int {
	var r response
	r.data.seed()
	for i := 0; i < int(n); i++ {
		r.data.items = append(r.data.items, i)
	}
	return r.data.items
}

func OtherPath(n uint8) []int {
	var r response
	r.page.items = []int{7}
	for i := 0; i < int(n); i++ {
		r.items = append(r.items, i)
	}
	return r.items
}

func OtherField(n uint8) ([]int, []int) {
	var r response
	r.tags = []int{7}
	for i := 0; i < int(n); i++ {
		r.data.items = append(r.data.items, i)
	}
	return r.data.items, r.tags
}

func EmptyInner(n uint8, row []int) []int {
	var out []int
	for i := 0; i < int(n); i++ {
		out = append(out, row...)
	}
	return out
}

func ReturnInLaterBranch(words []string) ([]int, bool) {
	var out []int
	for _, word := range words {
		if word == "" {
			out = append(out, 0)
		} else {
			n, err := strconv.Atoi(word)
			if err != nil {
				return out, false
			}
			out = append(out, n)
		}
	}
	return out, true
}

type queue struct{ waiting []int }

func (q *queue) drain() []int {
	all := q.waiting
	q.waiting = nil
	return all
}

type batch struct {
	before int
	items  []int
}

func RangeHasEffects(xs []int) (int, []int) {
	q := &queue{xs}
	b := batch{before: len(q.waiting), items: []int{}}
	for _, x := range q.drain() {
		b.items = append(b.items, x)
	}
	return b.before, b.items
}

func RangeNeedsNeighbor(xs []int) []int {
	q, out := &queue{xs}, []int{}
	for _, x := range q.drain() {
		out = append(out, x)
	}
	return out
}

func PastLength(xs []int) []int {
	out := []int{}
	for _, x := range xs {
		if x > 0 {
			out = append(out, x)
		}
	}
	return out[:1]
}

func AtMost(xs []int) []int {
	out := []int{}
	for _, x := range xs {
		if x > 0 {
			out = append(out, x)
		}
	}
	return out[:min(3, len(out))]
}

func ForkedByCopy(xs []int) ([]int, []int) {
	out := []int{}
	for _, x := range xs {
		if x > 0 {
			out = append(out, x)
		}
	}
	other := out
	other = append(other, 1)
	out = append(out, 2)
	return out, other
}

func with(path []int, x int) []int { return append(path, x) }

func ForkedByCall(xs []int) ([]int, []int) {
	out := []int{}
	for _, x := range xs {
		if x > 0 {
			out = append(out, x)
		}
	}
	return with(out, 1), with(out, 2)
}

func ExtendedByCall(xs []int) []int {
	out := []int{}
	for _, x := range xs {
		out = append(out, x)
	}
	out = with(out, 1)
	return with(out, len(out))
}

func fewKeys(n int) map[int]int {
	last := map[int]int{}
	for i := 0; i < n; i++ {
		last[i%7] = i
	}
	return last
}

func manyKeys(n int) map[string]int {
	numbers := map[string]int{}
	for i := 0; i < n; i++ {
		numbers[strconv.Itoa(i)] = i
	}
	return numbers
}

func ClearedEachPass(rows [][]int) (distinct int) {
	seen := map[int]bool{}
	for _, row := range rows {
		clear(seen)
		for _, x := range row {
			seen[x] = true
		}
		distinct += len(seen)
	}
	return distinct
}
