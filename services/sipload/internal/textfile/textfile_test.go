package textfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRead(t *testing.T) {
	for saved, want := range map[string]string{
		"a\nb\n": "a\nb\n", "\uFEFFa\r\nb\r\n": "a\nb\n", "a\rb\r": "a\nb\n", "a\r\r\nb\n": "a\nb\n", "caf\xe9\r\n": "caf\xe9\n",
		"\xff\xfea\x00\r\x00\n\x00": "a\n", "\xfe\xff\x00a\x00\n": "a\n",
		"a\x00\n\x00": "", // UTF-16 without its mark is refused
	} {
		path := filepath.Join(t.TempDir(), "f")
		if err := os.WriteFile(path, []byte(saved), 0o666); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path, 100); got != want || (err != nil) != (want == "") {
			t.Errorf("%q became %q, %v", saved, got, err)
		}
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
