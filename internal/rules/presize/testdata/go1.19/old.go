package old

func Nil(words []string) []int {
	var lengths []int
	for _, w := range words {
		lengths = append(lengths, len(w))
	}
	return lengths
}

func Count(n int) []int {
	out := []int{}
	for i := 0; i < n; i++ {
		out = append(out, i)
	}
	return out
}

func Distinct(words []string) (map[string]bool, []string) {
	set := map[string]bool{}
	for _, w := range words {
		set[w] = true
	}
	long := []string{}
	for _, w := range words {
		if len(w) > 3 {
			long = append(long, w)
		}
	}
	return set, long
}
