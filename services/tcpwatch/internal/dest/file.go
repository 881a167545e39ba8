package dest

import (
	"context"
	"io"
	"os"
	"slices"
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
	path   string
	header []byte

	f      *os.File
	info   os.FileInfo
	headed bool // the header is in the file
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
	f.f, f.info, f.headed = opened, info, false
	return nil
}

func (f *file) Write(_ context.Context, message []byte) error {
	if now, err := os.Stat(f.path); err != nil || !os.SameFile(now, f.info) {
		if err := f.open(); err != nil {
			return err
		}
	} else if now.Mode().IsRegular() && now.Size() == 0 {
		f.headed = false // it was rotated by copying and truncating
	}
	if !f.headed && f.header != nil {
		message = slices.Concat(f.header, message)
	}
	n, err := f.f.Write(message)
	f.headed = f.headed || err == nil
	if err != nil && n > 0 {
		// Half a frame, as a full disk leaves, would make all that follows it unreadable.
		if end, err := f.f.Seek(0, io.SeekCurrent); err == nil {
			_ = f.f.Truncate(end - int64(n)) // the write's error is the one to report
		}
	}
	return err
}

func (f *file) Close() error { return f.f.Close() }
