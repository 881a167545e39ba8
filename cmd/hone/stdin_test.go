package main

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestInterruptibleReadsEverything(t *testing.T) {
	const text = "BenchmarkSum 100 2001 ns/op\n"
	if err := iotest.TestReader(interruptible{t.Context(), strings.NewReader(text)}, []byte(text)); err != nil {
		t.Error(err)
	}
}

func TestInterruptEndsAWaitingRead(t *testing.T) {
	silent, w := io.Pipe()
	defer w.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	go interrupt()
	if _, err := io.ReadAll(interruptible{ctx, silent}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
