package linediff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func apply(old, updated []string, diffs []Diff) []string {
	var out []string
	done := 0
	for _, d := range diffs {
		out = append(append(out, old[done:d.Start]...), updated[d.ReplStart:d.ReplEnd]...)
		done = d.End
	}
	return append(out, old[done:]...)
}

func TestManyEditsLeaveTheRestUnchanged(t *testing.T) {
	var old, updated []string
	const functions = 300
	for i := range functions {
		head := fmt.Sprintf("func f%d() {\n", i)
		old = append(old, head, "\tslow()\n", "}\n", "\n")
		updated = append(updated, head, "\tprepare()\n", "\tfast()\n", "}\n", "\n")
	}
	diffs := Between(old, updated)
	if len(diffs) != functions || size(diffs) != 3*functions {
		t.Errorf("got %d runs of %d lines in all, want %d of %d", len(diffs), size(diffs), functions, 3*functions)
	}
}

func TestAMovedLineDoesNotMisalignTheRest(t *testing.T) {
	var old, updated []string
	for i := range 200 {
		kept := fmt.Sprintln("kept", i)
		old, updated = append(old, kept, "old\n"), append(updated, kept)
	}
	old, updated = slices.Insert(old, 0, "moved\n"), append(updated, "moved\n")
	if got := size(Between(old, updated)); got != 202 {
		t.Errorf("got %d changed lines, want 202", got)
	}
}

func TestDiffsLeadFromOldToNew(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		kinds := 1 + random.IntN(600)
		text := func() []string {
			lines := make([]string, random.IntN(300))
			for i := range lines {
				lines[i] = fmt.Sprintln(random.IntN(kinds))
			}
			return lines
		}
		old, updated := text(), text()
		if got := apply(old, updated, Between(old, updated)); !slices.Equal(got, updated) {
			t.Fatalf("from %q got %q, want %q", old, got, updated)
		}
	}
}
