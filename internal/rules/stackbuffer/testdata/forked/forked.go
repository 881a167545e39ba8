package forked

import (
	"bytes"
	"sort"
)

func Twice(prefix string) bool {
	var key []byte
	key = append(key, prefix...)
	return bytes.Equal(append(key, 'a'), append(key, 'b'))
}

func SortedCopy(a, b int) int {
	var pair []int
	pair = append(pair, a, b)
	sort.Ints(append(pair, 0))
	return pair[0]
}

func HeldBytes(text string) byte {
	var b bytes.Buffer
	b.WriteString("a")
	first := b.Bytes()
	b.WriteString(text)
	b.Reset()
	b.WriteString(text)
	return first[0]
}
