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
