package fix

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/hone/hone/internal/variant"
)

// sources holds the files that may be edited as they were when hone began, so
// that nothing the user does meanwhile can enter a patch or be lost under one.
type sources struct {
	started time.Time
	pinned  map[string][]byte
	// original is the user's code with those files pinned.
	original *variant.Variant
}

func newSources(tree *variant.Variant) *sources {
	return &sources{started: time.Now(), pinned: map[string][]byte{}, original: tree}
}

// pin reads the files that are not yet pinned, and returns them.
func (s *sources) pin(paths []string) (map[string][]byte, error) {
	fresh := map[string][]byte{}
	for _, path := range paths {
		if _, ok := s.pinned[path]; ok {
			continue
		}
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			s.pinned[path] = nil // a proposal adds it
			continue
		}
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		// A time in the future is a wrong clock, not an edit.
		if changed := info.ModTime(); changed.After(s.started) && !changed.After(time.Now()) {
			return nil, changedMeanwhile(path)
		}
		s.pinned[path], fresh[path] = content, content
	}
	if len(fresh) > 0 {
		s.original = s.original.With(fresh)
	}
	return fresh, nil
}

// originalLine returns the line of the user's file that a line of v's came from.
func (s *sources) originalLine(v *variant.Variant, path string, line int) int {
	now, _ := v.ReadFile(path) // a file that cannot be read has no lines to move
	original, _ := s.original.ReadFile(path)
	mapped, _ := variant.FileChange{Old: now, New: original}.MapLine(line)
	return mapped
}
