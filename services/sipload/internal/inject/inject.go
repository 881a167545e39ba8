// Package inject reads SIPp's injection files, which give each call its own values.
package inject

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/hone/hone/services/sipload/internal/textfile"
)

const maxFileSize = 1 << 30

// Order is the way in which calls take rows.
type Order int

// The orders that a file's first line can name.
const (
	Sequential Order = iota
	Random
	ByUser
)

// File is a loaded injection file. Reading it is safe from any goroutine.
type File struct {
	Path  string
	Order Order

	// width is the most fields in a row, and needed the most that the scenario reads.
	width, needed int

	rows   []string
	seed   uint64
	printf printf
	index  map[string]int
}

// printf makes virtual rows, in which %d is offset + multiple × row.
type printf struct{ rows, offset, multiple int }

// Load reads the file at path.
func Load(path string) (*File, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse reads a file's text, whose lines end in LF.
func Parse(path, text string) (*File, error) {
	f := &File{Path: path, seed: rand.Uint64(), printf: printf{multiple: 1}}
	first, rest, _ := strings.Cut(text, "\n")
	if err := f.parseHeading(first); err != nil {
		return nil, fmt.Errorf("%s:1: %w", path, err)
	}
	if err := f.readRows(dialectOf(first, rest), rest); err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return f, nil
}

var printfSetting = regexp.MustCompile(`(PRINTF[A-Z]*)(?:=([^,;|"\s]*))?`)

func (f *File) parseHeading(line string) error {
	switch line = strings.ToUpper(line); {
	case strings.Contains(line, "RANDOM"):
		f.Order = Random
	case strings.Contains(line, "SEQUENTIAL"):
		f.Order = Sequential
	case strings.Contains(line, "USER"):
		f.Order = ByUser
	default:
		return errors.New("the first line must say SEQUENTIAL, RANDOM or USER")
	}
	settings := map[string]*int{"PRINTF": &f.printf.rows, "PRINTFOFFSET": &f.printf.offset, "PRINTFMULTIPLE": &f.printf.multiple}
	for _, m := range printfSetting.FindAllStringSubmatch(line, -1) {
		n, err := strconv.Atoi(m[2])
		if settings[m[1]] == nil || err != nil || n < 0 {
			return fmt.Errorf("%s: want PRINTF, PRINTFOFFSET or PRINTFMULTIPLE, with a whole number", m[0])
		}
		*settings[m[1]] = n
	}
	return nil
}

// Need notes, while a scenario loads, that it reads a field.
func (f *File) Need(field int) { f.needed = max(f.needed, field+1) }

// Warnings says how the file is probably not what its author meant.
func (f *File) Warnings() (warnings []string) {
	if f.needed > f.width {
		warnings = append(warnings, fmt.Sprintf("%s: [field%d] is always empty, as no row has so many fields", f.Path, f.needed-1))
	}
	return warnings
}

// Files are the files of one run. The first is the default.
type Files []*File

// Find returns the file with the given path or base name. An empty name means the first.
func (files Files) Find(name string) (*File, error) {
	var namesakes Files
	for _, f := range files {
		if name == "" || filepath.Clean(name) == filepath.Clean(f.Path) {
			return f, nil
		}
		if filepath.Base(name) == filepath.Base(f.Path) {
			namesakes = append(namesakes, f)
		}
	}
	switch {
	case len(namesakes) == 1:
		return namesakes[0], nil
	case len(namesakes) > 1:
		return nil, fmt.Errorf("injection file %q could be %s or %s: name it as -inf does", name, namesakes[0].Path, namesakes[1].Path)
	case name == "":
		return nil, errors.New("no injection file was given: add -inf FILE")
	}
	return nil, fmt.Errorf("injection file %q was not given: add -inf %s", name, name)
}

// Len returns the number of rows, virtual ones included.
func (f *File) Len() int {
	if f.printf.rows > 0 {
		return f.printf.rows
	}
	return len(f.rows)
}

// Row returns the row of a call; call and user count from 1. It is a pure function,
// so a call need not remember its row.
func (f *File) Row(call, user int) int {
	switch f.Order {
	case Random:
		var source rand.PCG
		source.Seed(f.seed, uint64(call))
		return int(source.Uint64() % uint64(f.Len()))
	case ByUser:
		return user - 1
	}
	return (call - 1) % f.Len()
}

// AppendField appends one field of a row. A missing row or field is empty.
func (f *File) AppendField(dst []byte, row, field int) []byte {
	if row < 0 || row >= f.Len() {
		return dst
	}
	text := f.rows[row%len(f.rows)]
	for ; field > 0 && text != ""; field-- {
		_, text, _ = strings.Cut(text, fieldEnd)
	}
	text, _, _ = strings.Cut(text, fieldEnd)
	if f.printf.rows == 0 {
		return append(dst, text...)
	}
	return appendPrintf(dst, text, f.printf.offset+f.printf.multiple*row)
}

// appendPrintf expands %d, with its flags and width, and %%.
func appendPrintf(dst []byte, format string, n int) []byte {
	for {
		i := strings.IndexByte(format, '%')
		if i < 0 {
			return append(dst, format...)
		}
		dst, format = append(dst, format[:i]...), format[i:]
		switch verb := strings.TrimLeft(format[1:], "0123456789.-"); {
		case strings.HasPrefix(format, "%%"):
			dst, format = append(dst, '%'), format[2:]
		case strings.HasPrefix(verb, "d"):
			dst, format = fmt.Appendf(dst, format[:len(format)-len(verb)+1], n), verb[1:]
		default:
			dst, format = append(dst, '%'), format[1:]
		}
	}
}

// BuildIndex makes rows findable by one field. Of equal keys, the last wins.
func (f *File) BuildIndex(field int) {
	f.index = make(map[string]int, f.Len())
	for row := range f.Len() {
		f.index[string(f.AppendField(nil, row, field))] = row
	}
}

// FindIndexed is like Find, for a file on which BuildIndex must have been called.
func (files Files) FindIndexed(name string) (*File, error) {
	f, err := files.Find(name)
	if err == nil && f.index == nil {
		return nil, fmt.Errorf("%s has no index: add -infindex FILE FIELD", f.Path)
	}
	return f, err
}

// Lookup returns the row whose indexed field is key, or -1.
func (f *File) Lookup(key string) int {
	if row, ok := f.index[key]; ok {
		return row
	}
	return -1
}
