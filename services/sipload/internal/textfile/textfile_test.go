package textfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestDecode(t *testing.T) {
	for _, saved := range []string{
		"a\nb\n", "\uFEFFa\r\nb\r\n", "a\rb\r", "a\r\r\nb\n",
		"\xff\xfea\x00\r\x00\n\x00b\x00\n\x00", "\xfe\xff\x00a\x00\n\x00b\x00\n", "a\x00\n\x00b\x00\n\x00",
	} {
		if got := Decode([]byte(saved)); got != "a\nb\n" {
			t.Errorf("%q became %q", saved, got)
		}
	}
	if got := Decode([]byte("caf\xe9\r\n")); got != "caf\xe9\n" {
		t.Errorf("Latin-1 became %q", got)
	}
}

func TestLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(path, []byte("1234"), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path, 3); err == nil {
		t.Error("read past the limit")
	}
	if text, err := Read(path, 4); text != "1234" {
		t.Errorf("got %q, %v", text, err)
	}
}
