package main

import (
	"context"
	"io"
)

// An interruptible reader ends with its context. As hone handles Ctrl-C itself,
// a plain read of a terminal or a pipe would go on waiting.
type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	var n int
	data, done := make([]byte, len(p)), make(chan error, 1) // an abandoned read must not write to p
	go func() {
		var err error
		n, err = r.Reader.Read(data)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, data[:n]), err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}
