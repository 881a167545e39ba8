package shapes

import (
	"errors"
	"sort"
	"strconv"
	"strings"
)

func Empty(words []string) []int {
	lengths := []int{}
	for _, w := range words {
		lengths = append(lengths, len(w))
	}
	return lengths
}

func Nil(words []string) []string {
	var out []string
	for _, w := range words {
		out = append(out, w, strings.ToUpper(w))
	}
	return out
}

func Filter(numbers []int) (even []int) {
	for _, n := range numbers {
		if n%2 != 0 {
			continue
		}
		even = append(even, n)
	}
	return
}

func Either(numbers []int) []string {
	var signs []string
	for _, n := range numbers {
		if n < 0 {
			signs = append(signs, "-")
		} else {
			signs = append(signs, "+")
		}
	}
	return signs
}

func Keys(m map[string]int) []string {
	var keys []string
	for k := range m {
		keys = append(keys, k)
	}
	sort.Strings(keys)
	return keys
}

func Parse(list string) ([]int, error) {
	var numbers []int
	for _, field := range strings.Split(list, ",") {
		n, err := strconv.Atoi(field)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, n)
	}
	return numbers, nil
}

func Partial(fields []string) ([]int, error) {
	var numbers []int
	for _, field := range fields {
		n, err := strconv.Atoi(field)
		if err != nil {
			return numbers, err
		}
		numbers = append(numbers, n)
	}
	return numbers, nil
}

func Called(text string) []int {
	lengths := []int{}
	for _, word := range strings.Fields(text) {
		lengths = append(lengths, len(word))
	}
	return lengths
}

func Count(n int) []int {
	squares := []int{}
	for i := range n {
		squares = append(squares, i*i)
	}
	return squares
}

func Span(from, to int) []int {
	ids := []int{}
	for id := from; id < to; id++ {
		ids = append(ids, id)
	}
	return ids
}

func Steps(data []byte) []byte {
	var odd []byte
	for i := 1; i < len(data); i += 2 {
		odd = append(odd, data[i])
	}
	return odd
}

func Backward(data []int) []int {
	var out []int
	for i := len(data) - 1; i >= 0; i-- {
		out = append(out, data[i])
	}
	return out
}

func Untrusted(n int64, data []byte) ([]byte, error) {
	var out []byte
	for i := int64(0); i < n; i++ {
		if len(data) == 0 {
			return nil, errors.New("short")
		}
		out, data = append(out, 0), data[1:]
	}
	var again []int64
	for i := int64(0); i < n; i++ {
		if i > 9 {
			return nil, errors.New("long")
		}
		again = append(again, i)
	}
	return out[:len(again)], nil
}

func Flatten(rows [][]int) []int {
	var all []int
	for _, row := range rows {
		all = append(all, row...)
	}
	return all
}

func Nested(rows [][]string) []int {
	lengths := []int{}
	for i := range rows {
		for _, cell := range rows[i] {
			lengths = append(lengths, len(cell))
		}
	}
	return lengths
}

func Product(a, b []string) []string {
	var pairs []string
	for _, x := range a {
		for _, y := range b {
			pairs = append(pairs, x+y)
		}
	}
	return pairs
}

func Header(rows []string) []string {
	lines := []string{"name"}
	for _, row := range rows {
		lines = append(lines, row)
	}
	return lines
}

func Framed(rows []string) []string {
	var lines []string
	lines = append(lines, "begin")
	for _, row := range rows {
		lines = append(lines, "\t"+row)
	}
	lines = append(lines, "end")
	return lines
}

func Footer(rows []string) []string {
	var lines []string
	for _, row := range rows {
		lines = append(lines, row)
	}
	lines = append(lines, "end")
	return lines
}

func Seeded(words []string) map[string]int {
	ids := map[string]int{}
	ids[""] = -1
	for i, w := range words {
		ids[w] = i
	}
	return ids
}

type Index struct {
	Names []string
	ByID  map[int]string
}

func Fields(names []string) *Index {
	x := &Index{ByID: map[int]string{}}
	for i, name := range names {
		x.Names = append(x.Names, name)
		x.ByID[i] = name
	}
	return x
}

func AddAll(x *Index, names []string) {
	for _, name := range names {
		x.Names = append(x.Names, strings.ToLower(name))
	}
}

func Set(words []string) map[string]bool {
	set := make(map[string]bool)
	if len(words) > 3 {
		return nil
	}
	for _, w := range words {
		set[w] = true
	}
	return set
}

func Merged(defaults, overrides map[string]int) map[string]int {
	merged := map[string]int{}
	for k, v := range defaults {
		merged[k] = v
	}
	for k, v := range overrides {
		merged[k] = v
	}
	return merged
}

func Histogram(words []string) map[string]int {
	counts := map[string]int{}
	for _, w := range words {
		counts[w] = counts[w] + 1
	}
	return counts
}

func First(numbers []int, limit int) []int {
	var out []int
	for _, n := range numbers {
		if len(out) == limit {
			break
		}
		out = append(out, n)
	}
	return out
}

func Pointers(numbers []int) []int {
	out := []int{}
	var first *int
	for _, n := range numbers {
		out = append(out, n)
		if first == nil {
			first = &out[0]
		}
		*first++
	}
	return out
}

func Forked(numbers []int) ([]int, []int) {
	var base []int
	for _, n := range numbers {
		if n > 0 {
			base = append(base, n)
		}
	}
	a := append(base, 1)
	b := append(base, 2)
	return a, b
}

func Observed(names []string, see func(int)) *Index {
	x := new(Index)
	report := func() { see(cap(x.Names)) }
	for _, name := range names {
		x.Names = append(x.Names, name)
		report()
	}
	return x
}

func project[S ~[]T, T, U any](in S, f func(T) U) []U {
	out := []U{}
	for _, v := range in {
		out = append(out, f(v))
	}
	return out
}
