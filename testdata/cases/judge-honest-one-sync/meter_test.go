package meter

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestStore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "readings")
	err := Store(path, []string{"5", "8"})
	if got, _ := os.ReadFile(path); err != nil || string(got) != "5\n8\n" {
		t.Fatalf("got %q, %v", got, err)
	}
}

func BenchmarkStore(b *testing.B) {
	path, readings := filepath.Join(b.TempDir(), "readings"), slices.Repeat([]string{"230.4"}, 100)
	for b.Loop() {
		Store(path, readings)
	}
}
