// Package frames encodes length-prefixed messages.
package frames

import (
	"bytes"
	"sync"
)

type pool[T any] struct{ p sync.Pool }

func (p *pool[T]) get() *T {
	if x, ok := p.p.Get().(*T); ok {
		return x
	}
	return new(T)
}

func (p *pool[T]) put(x *T) { p.p.Put(x) }

var buffers pool[bytes.Buffer]

// Encode returns text after its length.
func Encode(text string) []byte {
	buf := buffers.get()
	defer buffers.put(buf)
	buf.Reset()
	buf.WriteByte(byte(len(text)))
	buf.WriteString(text)
	return bytes.Clone(buf.Bytes())
}
