package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const code = `package m

func Lengths(words []string) []int {
	lengths := []int{}
	for _, w := range words {
		lengths = append(lengths, len(w))
	}
	return lengths
}
`

// TestCapacity notices the rewrite, as no proper test would.
const tests = `package m

import "testing"

func TestLength(t *testing.T) {}
func TestBroken(t *testing.T) { t.Fail() }
func TestCapacity(t *testing.T) {
	if cap(Lengths(make([]string, 101))) == 101 {
		t.Fatal("exact")
	}
}
`

func TestTellsNewFailuresFromOld(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	t.Setenv("GOWORK", "off")
	dir := t.TempDir()
	for name, text := range map[string]string{"go.mod": "module example.com/m\ngo 1.24\n", "m.go": code, "m_test.go": tests} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	if err := run(t.Context(), &out, dir, "presize", "", []string{"."}); err == nil {
		t.Error("the soak passed")
	}
	for _, want := range []string{"1 rewrites in 1 packages", "FAIL example.com/m TestCapacity", "1 tests pass, 1 newly fail"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, &out)
		}
	}
}
