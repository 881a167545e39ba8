package variant

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hone/hone/internal/report"
)

// ReplaceFiles stages every file beside its target before it renames any, so
// that a full disk or a read-only folder changes nothing.
func ReplaceFiles(files map[string][]byte) error {
	staged := map[string]string{}
	defer func() {
		for _, temp := range staged {
			os.Remove(temp)
		}
	}()
	for path, content := range files {
		// A symbolic link stays a link.
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			// A device or a pipe is written to, never replaced.
			if err := os.WriteFile(path, content, 0); err != nil {
				return err
			}
			continue
		}
		temp, err := stage(path, content)
		if temp != "" {
			staged[path] = temp
		}
		if err != nil {
			return report.Errorf("write", "cannot write %s, so no file was changed: %w", path, err)
		}
	}
	for path, temp := range staged {
		if err := os.Rename(temp, path); err != nil {
			return report.Errorf("write", "cannot replace %s: %w", path, err)
		}
		delete(staged, path)
	}
	return nil
}

// stage writes content to a new file beside path, with path's mode and owner.
func stage(path string, content []byte) (string, error) {
	f, err := os.CreateTemp(filepath.Dir(path), ".hone-*")
	if err != nil {
		return "", err
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode()
		keepOwner(f, info)
	}
	_, err = f.Write(content)
	return f.Name(), errors.Join(err, f.Chmod(mode), f.Sync(), f.Close())
}
