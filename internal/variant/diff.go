package variant

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/hone/hone/internal/linediff"
)

// A FileChange is a file that differs between two variants. Old or New is nil
// where the file does not exist.
type FileChange struct {
	Path     string
	Old, New []byte
}

// Diff returns the files that differ between two variants of one tree, sorted by path.
func Diff(before, after *Variant) ([]FileChange, error) {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before.files)), maps.Keys(after.files))
	slices.Sort(paths)
	var changes []FileChange
	for _, path := range slices.Compact(paths) {
		old, oldErr := before.readIfExists(path)
		updated, newErr := after.readIfExists(path)
		if err := errors.Join(oldErr, newErr); err != nil {
			return nil, err
		}
		if (old == nil) != (updated == nil) || !bytes.Equal(old, updated) {
			changes = append(changes, FileChange{path, old, updated})
		}
	}
	return changes, nil
}

func (v *Variant) readIfExists(path string) ([]byte, error) {
	content, err := v.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

// MapLine returns where a line of Old is in New. A line that was itself changed
// maps to what took its place, and is not exact.
func (c FileChange) MapLine(line int) (mapped int, exact bool) {
	shift := 0
	for _, d := range linediff.Between(linediff.Split(string(c.Old)), linediff.Split(string(c.New))) {
		if line <= d.Start {
			break
		}
		if line <= d.End {
			return min(d.ReplStart+line-d.Start, max(d.ReplEnd, d.ReplStart+1)), false
		}
		shift = d.ReplEnd - d.End
	}
	return line + shift, true
}

// Unified returns the change as a unified diff between files with the given names.
func (c FileChange) Unified(from, to string) string {
	return linediff.Unified(from, to, string(c.Old), string(c.New))
}
