package traps

import (
	"bytes"
	"io"
	"maps"
	"strings"
)

// A datagrams reader drops what does not fit in a Read.
type datagrams struct{ left []int }

func (d *datagrams) Read(p []byte) (int, error) {
	if len(d.left) == 0 {
		return 0, io.EOF
	}
	n := min(len(p), 1000*max(d.left[0], 0))
	d.left = d.left[1:]
	clear(p[:n])
	return n, nil
}

// The reader sees how much room the buffer has.
func Received(sizes []int) int {
	var buf bytes.Buffer
	buf.ReadFrom(&datagrams{sizes})
	return buf.Len()
}

func Copied(sizes []int) int {
	var buf bytes.Buffer
	io.Copy(&buf, &datagrams{sizes})
	return buf.Len()
}

// These maps may end up empty, with room for very many keys.
func Unclosed(text string) int {
	open := map[string]bool{}
	for _, word := range strings.Fields(text) {
		toggle(open, word)
	}
	return len(open)
}

func toggle(open map[string]bool, word string) {
	if open[word] {
		delete(open, word)
	} else {
		open[word] = true
	}
}

func Repeated(text string) int {
	count := map[string]int{}
	for _, word := range strings.Fields(text) {
		count[word]++
	}
	maps.DeleteFunc(count, func(_ string, n int) bool { return n < 2 })
	return len(count)
}
