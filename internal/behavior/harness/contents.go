//go:build go1.21

package harness

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
)

// The most that is recorded of a file, and of a folder.
const (
	maxFileSize = 1 << 20
	maxFiles    = 200
)

// unread returns what a reader of the standard library's has left, without reading it.
func unread(v reflect.Value) (string, bool) {
	for v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if v.Kind() != reflect.Struct {
		return "", false
	}
	field := func(name string) reflect.Value { return unlock(addressable(v).FieldByName(name)) }
	switch typeKey(v.Type()) {
	case "bytes.Buffer":
		return addressable(v).Addr().Interface().(*bytes.Buffer).String(), true
	case "bytes.Reader", "strings.Reader", "os.File":
		return rest(addressable(v).Addr().Interface())
	case "io.nopCloser", "io.nopCloserWriterTo":
		return unread(field("Reader"))
	case "bufio.Scanner":
		return unread(field("r"))
	case "bufio.Reader":
		text, ok := unread(field("rd"))
		return string(field("buf").Bytes()[field("r").Int():field("w").Int()]) + text, ok
	}
	return "", false
}

func rest(reader any) (string, bool) {
	offset, err := reader.(io.Seeker).Seek(0, io.SeekCurrent)
	if err != nil {
		return "", false // a pipe or a terminal
	}
	text, _ := io.ReadAll(io.NewSectionReader(reader.(io.ReaderAt), offset, maxFileSize)) // a file for writing gives none
	return string(text), true
}

// path describes a name in a test's temporary folder or in testdata, under a
// relative name, with the files that are there.
func (s *snapshot) path(name string) (Value, bool) {
	const longest = 500
	if len(name) > longest || strings.ContainsAny(name, "\n\x00") || !strings.Contains(name, "/") && name != "testdata" {
		return Value{}, false
	}
	alias := filepath.Clean(name)
	if rel, temporary := strings.CutPrefix(alias, filepath.Clean(os.TempDir())+"/"); temporary {
		_, rel, _ = strings.Cut(rel, "/") // the first part is random
		alias = filepath.Join("files", rel)
	} else if first, _, _ := strings.Cut(alias, "/"); first != "testdata" {
		return Value{}, false
	}
	v := Value{Kind: Path, Text: alias}
	if !s.paths[name] {
		s.paths[name] = true
		v.Elems = append(s.files(name, alias), Value{Field: filepath.Dir(alias) + "/"})
	}
	return v, true
}

// files lists what is at or under a name. Each has its alias in Field, which for a folder ends with a slash.
func (s *snapshot) files(root, alias string) (files []Value) {
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || len(files) == maxFiles {
			return fs.SkipAll
		}
		rel, _ := filepath.Rel(root, name)
		if entry.IsDir() {
			files = append(files, Value{Field: filepath.Join(alias, rel) + "/"})
		} else if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() <= maxFileSize {
			content, _ := os.ReadFile(name)
			file := s.text(Text, string(content))
			file.Field = filepath.Join(alias, rel)
			files = append(files, file)
		}
		return nil
	})
	return files
}
