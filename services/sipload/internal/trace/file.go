// Package trace records a run as it happens: in SIPp's -trace_* files, and as HEP.
package trace

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"sync"
)

// File is a buffered trace file that any goroutine may write. A nil File is a trace that is off.
// The first error is kept, and returned by Close.
type File struct {
	path   string
	flags  int
	header string

	mu   sync.Mutex
	file *os.File
	w    *bufio.Writer
	err  error
}

// NewFile returns a file that is created, with its header, by Open or by the first entry.
func NewFile(path, header string, appendToOld bool) *File {
	f := &File{path: path, header: header, flags: os.O_WRONLY | os.O_CREATE | os.O_TRUNC}
	if appendToOld {
		f.flags = os.O_WRONLY | os.O_CREATE | os.O_APPEND
	}
	return f
}

// Open creates the file now.
func (f *File) Open() error {
	f.Add(func(entry []byte) []byte { return entry })
	return f.Flush()
}

// Add writes the entry that build appends to its argument.
func (f *File) Add(build func(entry []byte) []byte) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.w == nil && f.err == nil {
		if f.file, f.err = os.OpenFile(f.path, f.flags, 0o666); f.err == nil {
			f.w = bufio.NewWriterSize(f.file, 64<<10)
			_, f.err = f.w.WriteString(f.header)
		}
	}
	if f.err == nil {
		_, f.err = f.w.Write(build(f.w.AvailableBuffer()))
	}
}

// Printf writes formatted text.
func (f *File) Printf(format string, args ...any) {
	f.Add(func(entry []byte) []byte { return fmt.Appendf(entry, format, args...) })
}

// Flush writes out what is buffered.
func (f *File) Flush() error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.w != nil && f.err == nil {
		f.err = f.w.Flush()
	}
	return f.err
}

// Close flushes and closes the file, once nothing else uses it.
func (f *File) Close() error {
	err := f.Flush()
	if f == nil || f.file == nil {
		return err
	}
	return cmp.Or(err, f.file.Close())
}
