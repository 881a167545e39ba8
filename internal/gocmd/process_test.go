//go:build unix

package gocmd

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"testing"
)

// Each script leaves a grandchild that holds a pipe open, so the pipe ends only when that is dead.
func TestNoDescendantSurvives(t *testing.T) {
	for name, script := range map[string]string{
		"canceled": "sleep 600 & echo started; wait",
		"orphaned": "sleep 600 & echo started",
	} {
		t.Run(name, func(t *testing.T) {
			r, w, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer r.Close()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			cmd := Shell(ctx, script)
			cmd.Stdout = w
			if err := errors.Join(cmd.Start(), w.Close()); err != nil {
				t.Fatal(err)
			}
			if _, err := bufio.NewReader(r).ReadString('\n'); err != nil {
				t.Fatal(err)
			}
			if name == "canceled" {
				cancel()
			}
			if err := Wait(cmd); (err != nil) != (name == "canceled") {
				t.Errorf("Wait gave %v", err)
			}
			if rest, err := io.ReadAll(r); err != nil || len(rest) > 0 {
				t.Errorf("read %q, %v", rest, err)
			}
		})
	}
}

func TestFailureCarriesStandardError(t *testing.T) {
	_, err := Output(t.Context(), Shell(t.Context(), "echo the reason >&2; exit 3"))
	if failure, ok := errors.AsType[*Failure](err); !ok || failure.Error() != "the reason" {
		t.Errorf("got %v", err)
	}
}
