package xref

import (
	"bytes"
	"testing"
)

func TestObject(t *testing.T) {
	var file bytes.Buffer
	if Object(&file, "page"); !bytes.HasPrefix(file.Bytes(), []byte("obj page at ")) {
		t.Fatalf("got %q", &file)
	}
}

func BenchmarkObject(b *testing.B) {
	var file bytes.Buffer
	for b.Loop() {
		file.Reset()
		for _, name := range []string{"catalog", "pages", "page"} {
			Object(&file, name)
		}
	}
}
