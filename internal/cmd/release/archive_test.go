package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"testing"
)

var program = entry{"hone-v1/hone", 0o755, []byte("binary")}

func TestTarKeepsTheProgramRunnable(t *testing.T) {
	packed, err := packTar([]entry{program})
	if err != nil {
		t.Fatal(err)
	}
	inflated, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	archive := tar.NewReader(inflated)
	header, err := archive.Next()
	if err != nil {
		t.Fatal(err)
	}
	if content, _ := io.ReadAll(archive); header.Name != program.name || header.Mode != 0o755 || !bytes.Equal(content, program.content) {
		t.Errorf("got %+v with %q", header, content)
	}
}

func TestZipHoldsTheProgram(t *testing.T) {
	packed, err := packZip([]entry{program})
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		t.Fatal(err)
	}
	if content, err := fs.ReadFile(archive, program.name); !bytes.Equal(content, program.content) {
		t.Errorf("got %q, %v", content, err)
	}
}
