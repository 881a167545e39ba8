package around

// In each function the loop may add less than its size says. None of that room may leave.

func inBranch(on bool, xs []int) []int {
	out := []int{}
	if on {
		for _, x := range xs {
			out = append(out, x)
		}
	}
	return out
}

func InBranch(xs []int) ([]int, []int) {
	common := inBranch(false, xs)
	return append(common, 1), append(common, 2)
}

func MapInBranch(on bool, all map[string]int) map[string]int {
	out := map[string]int{}
	if on {
		for k, x := range all {
			out[k] = x
		}
	}
	return out
}

type list struct{ items []int }

func early(on bool, xs []int) *list {
	l := &list{items: []int{}}
	if !on {
		return l
	}
	for _, x := range xs {
		l.items = append(l.items, x)
	}
	return l
}

func Early(xs []int) ([]int, []int) {
	common := early(false, xs).items
	return append(common, 1), append(common, 2)
}

// This return takes nothing with it.
func Refused(on bool, xs []int) []int {
	out := []int{}
	if !on {
		return nil
	}
	for _, x := range xs {
		out = append(out, x)
	}
	return out
}

func (l *list) pop() int {
	x := l.items[0]
	l.items = l.items[1:]
	return x
}

func half(l *list) []int {
	out := []int{}
	for i := 0; i < len(l.items); i++ {
		out = append(out, l.pop())
	}
	return out
}

func Half(a, b int) ([]int, []int) {
	common := half(&list{[]int{a, b}})
	return append(common, 1), append(common, 2)
}

func one(set map[int]string) []string {
	out := []string{}
	for _, v := range set {
		clear(set)
		out = append(out, v)
	}
	return out
}

func One(s string) ([]string, []string) {
	common := one(map[int]string{1: s, 2: s, 3: s})
	return append(common, "a"), append(common, "b")
}

func FirstTwo(names []string) map[int]string {
	out := map[int]string{}
	for i, name := range names {
		out[i] = name
		if len(out) == 2 {
			return out
		}
	}
	return out
}

// The declaration moves down to where the size is known.
func Later(text string) int {
	seen := map[int]rune{}
	runes := decode(&text)
	for i, r := range runes {
		seen[i] = r
	}
	return len(seen)
}

func decode(text *string) (runes []rune) {
	runes, *text = []rune(*text), ""
	return runes
}

// The caller sizes the buffer.
func AppendSpaces(b []byte, n uint8) []byte {
	for i := 0; i < int(n); i++ {
		b = append(b, ' ')
	}
	return b
}

func remaining(set map[int]string) []string {
	out := []string{}
	delete(set, 1)
	for _, v := range set {
		out = append(out, v)
	}
	return out
}

func Remaining(s string) ([]string, []string) {
	common := remaining(map[int]string{1: s, 2: s})
	return append(common, "a"), append(common, "b")
}
