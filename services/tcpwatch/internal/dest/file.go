package dest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/hone/hone/services/tcpwatch/internal/format"
)

// console is standard output or error, where nothing can be taken back.
type console struct {
	out     io.Writer
	written int // of a message that failed part of the way
}

func (c *console) Write(_ context.Context, message []byte) error {
	n, err := c.out.Write(message[c.written:])
	if c.written += n; err == nil {
		c.written = 0
	}
	return err
}

func (*console) Close() error { return nil }

// file appends to a path, and follows it when the file is rotated.
type file struct {
	path string
	Options

	f    *os.File
	info os.FileInfo
	end  int64 // the length that is known to load; for a pipe or a device, what has been written
}

func (f *file) open() error {
	opened, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	info, err := opened.Stat()
	if err != nil {
		opened.Close()
		return err
	}
	if f.f != nil {
		f.f.Close()
	}
	f.f, f.info, f.end = opened, info, 0
	return nil
}

// acquire locks the file that is now at the path, against another tcpwatch, and makes it fit to be appended to.
func (f *file) acquire() (release func(), err error) {
	if now, err := os.Stat(f.path); err != nil || !os.SameFile(now, f.info) {
		if err := f.open(); err != nil {
			return nil, err
		}
	}
	if !f.info.Mode().IsRegular() {
		return func() {}, nil
	}
	release = lock(f.f)
	if err = f.mend(); err == nil {
		return release, nil
	}
	release()
	if !errors.Is(err, format.ErrForeign) {
		return nil, err
	}
	if err := f.moveAside(err); err != nil {
		return nil, err
	}
	return f.acquire()
}

// mend cuts off what a crash or a full disk left of a write, which would make all that follows it unreadable.
func (f *file) mend() error {
	info, err := f.f.Stat()
	if err != nil || info.Size() == f.end {
		return err
	}
	reader, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer reader.Close()
	if read, err := reader.Stat(); err != nil || !os.SameFile(read, info) {
		return fmt.Errorf("%s was replaced while it was being checked", f.path)
	}
	whole, err := f.Whole(io.NewSectionReader(reader, 0, info.Size()))
	if err == nil && whole < info.Size() {
		f.Log.Warn("cutting an unfinished write from the end of the file", "path", f.path, "bytes", info.Size()-whole)
		err = f.f.Truncate(whole)
	}
	if err == nil {
		f.end = whole
	}
	return err
}

func (f *file) moveAside(why error) error {
	if link, err := os.Lstat(f.path); err != nil || !link.Mode().IsRegular() { // it may be /dev/stdout
		return fmt.Errorf("%s: %w", f.path, why)
	}
	aside := f.path + "." + newName("old")
	f.Log.Warn("moving the file aside, and starting a new one", "why", why, "to", aside)
	return os.Rename(f.path, aside)
}

func (f *file) Write(_ context.Context, message []byte) error {
	release, err := f.acquire()
	if err != nil {
		return err
	}
	defer release()
	if f.end == 0 && f.Header != nil {
		message = slices.Concat(f.Header, message)
	}
	if _, err := f.f.Write(message); err != nil {
		_ = f.f.Truncate(f.end) // or the retry would repeat rows; the write's error is the one to report
		return err
	}
	f.end += int64(len(message))
	return nil
}

func (f *file) Close() (err error) {
	if f.info.Mode().IsRegular() {
		err = f.f.Sync()
	}
	return errors.Join(err, f.f.Close())
}

func openFile(path string, opts Options) (Sink, error) {
	f := &file{path: path, Options: opts}
	if err := f.open(); err != nil {
		return nil, err
	}
	release, err := f.acquire()
	if err != nil {
		f.f.Close()
		return nil, err
	}
	release()
	return f, nil
}
