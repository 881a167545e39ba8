package shapes

import (
	"slices"
	"sort"
	"strings"
)

type unit struct {
	name    string
	aliases []string
}

func Digits(currency string) int {
	minor := map[string]int{
		"JPY": 0, // no coins
		"KWD": 3,
	}
	if d, ok := minor[currency]; ok {
		return d
	}
	return 2
}

func Direct(s string) bool {
	return map[string]bool{"a": true, "go": true}[s] || slices.Contains([]string{"b", "k", "s", "i"}, s)
}

func Nested(s string) string {
	// The order matters.
	units := []unit{{"metre", []string{"a", "m"}}, {"gram", []string{"g"}}, {"second", nil}, {"mole", nil}}
	for _, u := range units {
		if has(u.aliases, s) {
			return u.name
		}
	}
	return ""
}

func has(list []string, s string) bool { return slices.Index(list, s) >= 0 }

func Array(i uint8) int {
	primes := [...]int{2, 3, 5, 7, 11, 13, 17, 19}
	return primes[i%8]
}

func Functions(s string) string {
	filters := map[string]func(string) string{"a": strings.ToUpper, "A": strings.ToLower}
	if f := filters[s]; f != nil {
		return f(s)
	}
	return s
}

func stopWords() map[string]bool { return map[string]bool{"a": true, "i": true} }

func Stop(s string) bool { return stopWords()[s] }

func Changed(k string) int {
	counts := map[string]int{"a": 1}
	bump(counts, k)
	return counts["a"]
}

func bump(m map[string]int, k string) { m[k]++ }

func PartReturned(k string) []int {
	lists := map[string][]int{"a": {1, 2}}
	return lists[k]
}

func PartChanged(k string) int {
	lists := map[string][]int{"a": {1, 2}}
	list, ok := lists[k]
	if !ok {
		return 0
	}
	list[0]++
	return list[0]
}

func Sorted() int {
	order := []int{8, 7, 6, 5, 4, 3, 2, 1}
	first := order[0]
	sort.Ints(order)
	return first
}

func set[M ~map[string]int](m M, k string) { m[k] = 9 }

func ChangedGenerically(k string) int {
	counts := map[string]int{"a": 1}
	first := counts["a"]
	set(counts, k)
	return first
}

func Variable(s string) int { return map[string]int{s: 1}["a"] }

func Operate(op string, a, b int) int {
	operators := map[string]func(int, int) int{
		"":  func(a, b int) int { return a + b },
		"a": func(a, b int) int { difference := a - b; return difference },
	}
	if operate, ok := operators[op]; ok {
		return operate(a, b)
	}
	return 0
}

func Captures(op string, step int) int {
	operators := map[string]func(int) int{"": func(a int) int { return a + step }}
	if operate, ok := operators[op]; ok {
		return operate(1)
	}
	return 0
}

func Recurses(op string) int {
	operators := map[string]func() int{"": func() int { return 1 + Recurses("a") }}
	if operate, ok := operators[op]; ok {
		return operate()
	}
	return 0
}
