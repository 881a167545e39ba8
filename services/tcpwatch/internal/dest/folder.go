package dest

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// newName returns a file name that sorts by time, and that no other host will choose.
func newName(extension string) string {
	return time.Now().UTC().Format("20060102T150405.000Z") + "-" + rand.Text()[:8] + "." + extension
}

// folder makes a file of each message. The file has no name until it is whole, and on the disk.
type folder struct {
	path, extension string
}

func (f *folder) create() error { return os.MkdirAll(f.path, 0o700) }

func (f *folder) Write(_ context.Context, message []byte) error {
	if err := f.create(); err != nil {
		return err
	}
	path := filepath.Join(f.path, newName(f.extension))
	if writeUnnamed(path, message) == nil {
		return nil
	}
	return writeHidden(path, message) // NFS, for one, has no unnamed files
}

func writeHidden(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".unfinished-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(writeAndSync(file, data), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func writeAndSync(file *os.File, data []byte) error {
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Sync()
}

func (*folder) Close() error { return nil }
