package shapes

import (
	"crypto/sha256"
	"fmt"
)

func decode(data []byte, e *Entry) {
	e.Size = len(data)
	e.Digest = sha256.Sum256(data) // @filled/0 calls crypto/sha256.Sum256 want unused-work
}

func Sizes(all [][]byte) (n int) {
	for _, data := range all {
		var e Entry
		decode(data, &e) // @filled/1
		n += e.Size
	}
	return n
}

func (e *Entry) parse(data []byte) {
	h := sha256.New()
	h.Write(data) // @parsed/0 calls crypto/sha256.(*Digest).Write want unused-work
	copy(e.Digest[:], h.Sum(nil))
	e.Size = len(data)
}

func parseInto(e *Entry, data []byte) { e.parse(data) } // @parsed/1

func Parsed(data []byte) int {
	e := new(Entry)
	parseInto(e, data) // @parsed/2
	return e.Size
}

// The look-alikes.

func sign(data []byte, e *Entry) {
	e.Digest = sha256.Sum256(data) // @signed/0 calls crypto/sha256.Sum256 @shown/0 calls crypto/sha256.Sum256 @theirs/0 calls crypto/sha256.Sum256 @ranged/0 calls crypto/sha256.Sum256 @named/0 calls crypto/sha256.Sum256
}

func Signed(data []byte) byte {
	var e Entry
	sign(data, &e) // @signed/1
	return e.first()
}

func Shown(data []byte) string {
	var e Entry
	sign(data, &e) // @shown/1
	return fmt.Sprint(e)
}

func Theirs(data []byte, e *Entry) { sign(data, e) } // @theirs/1

func Ranged(data []byte, entries []*Entry) {
	for _, e := range entries {
		sign(data, e) // @ranged/1
	}
}

func Named(data []byte) (e Entry) {
	sign(data, &e) // @named/1
	return
}

func derive(data []byte, e *Entry) {
	e.Digest = sha256.Sum256(data) // @derived/0 calls crypto/sha256.Sum256
	e.Size = int(e.Digest[0])
}

func Derived(data []byte) int {
	var e Entry
	derive(data, &e) // @derived/1
	return e.Size
}

type input struct {
	rest   []byte
	failed bool
}

func (in *input) take(n int) []byte {
	if len(in.rest) < n {
		in.failed = true // @taken/0
		return nil
	}
	return in.rest[:n]
}

func Taken(data []byte) bool {
	in := input{data, false}
	in.take(4) // @taken/1
	return in.failed
}
