package heap

import (
	"bytes"
	"encoding/binary"
	"testing"
)

func TestOnlyPointersAreFollowed(t *testing.T) {
	const global, holder, held, stale = 0x100, 0x1000, 0x2000, 0x3000
	data := []byte("go1.7 heap dump\n")
	numbers := func(all ...uint64) {
		for _, n := range all {
			data = binary.AppendUvarint(data, n)
		}
	}
	// add writes a block of which only the last word is a pointer.
	add := func(tag, addr uint64, words ...uint64) {
		size := 8 * uint64(len(words))
		numbers(tag, addr, size)
		for _, word := range words {
			data = binary.LittleEndian.AppendUint64(data, word)
		}
		numbers(1, size-8, 0)
	}
	add(tagData, global, stale, holder)
	add(tagObject, holder, 0, stale, 0, 0, 0, 0, 0, 0, 0, held)
	add(tagObject, held, 0)
	add(tagObject, stale, 0)
	numbers(tagEOF)

	d, err := readDump(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	w := newWalker(&symbols{dump: d})
	w.walk(t.Context())
	for addr, want := range map[uint64]bool{holder: true, held: true, stale: false} {
		if got := w.paths[find(d.objects, addr)] != nil; got != want {
			t.Errorf("the object at %#x is reached: %t, want %t", addr, got, want)
		}
	}
}
