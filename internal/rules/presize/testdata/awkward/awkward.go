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
