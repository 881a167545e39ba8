package shapes

import (
	"bytes"
	"io"
	"iter"
	"maps"
	"slices"
	"sort"
	"strings"
)

func render(buf *bytes.Buffer, words []string) {
	for _, word := range words {
		buf.WriteString(word)
	}
}

func Serve(w io.Writer, words []string) error {
	var buf bytes.Buffer
	render(&buf, words)
	_, err := w.Write(buf.Bytes())
	return err
}

func Text(words []string) string {
	buf := bytes.NewBuffer(nil)
	render(buf, words)
	return buf.String()
}

func Distance(a string, width int) int {
	row := make([]int, width)
	for i, r := range a {
		row[i%width] += int(r)
	}
	return row[0]
}

func Sorted(words []string) string {
	kept := make([]string, 0, len(words))
	for _, word := range words {
		kept = append(kept, word)
	}
	sort.Strings(kept)
	return strings.Join(kept, ",")
}

func Distinct(words []string) int {
	seen := map[string]bool{}
	for _, word := range words {
		seen[word] = true
	}
	return len(seen)
}

func Returned(words []string) []byte {
	var buf bytes.Buffer
	render(&buf, words)
	return buf.Bytes()
}

func Later(w io.Writer, words []string) {
	var data []byte
	defer func() { w.Write(data) }()
	var buf bytes.Buffer
	render(&buf, words)
	data = buf.Bytes()
}

func distinct(words []string) iter.Seq[string] {
	seen := map[string]bool{}
	for _, word := range words {
		seen[word] = true
	}
	return maps.Keys(seen)
}

func Iterated(words []string) []string { return slices.Sorted(distinct(words)) }

func Capacity(words []string) int {
	var buf bytes.Buffer
	render(&buf, words)
	return buf.Cap()
}
