package diagnose

import (
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// A workTree is the code as it is now, when the profile is of an earlier revision.
type workTree struct {
	variant *variant.Variant
	changes map[string]variant.FileChange // by path
	moves   map[fileLine]move
}

// A move is where a line of the revision is now.
type move struct {
	line  int
	exact bool // the line itself has not changed
}

func newWorkTree(revision, now *variant.Variant) (*workTree, error) {
	changes, err := variant.Diff(revision, now)
	w := &workTree{now, map[string]variant.FileChange{}, map[fileLine]move{}}
	for _, change := range changes {
		w.changes[change.Path] = change
	}
	return w, err
}

func (w *workTree) follow(file string, line int) move {
	change, changed := w.changes[file]
	if !changed || change.New == nil {
		return move{line, !changed}
	}
	m, ok := w.moves[fileLine{file, line}]
	if !ok {
		m.line, m.exact = change.MapLine(line)
		w.moves[fileLine{file, line}] = m
	}
	return m
}

// unchanged moves a position to the work tree. It is stale if its line was edited.
func (w *workTree) unchanged(pos source.Position) source.Position {
	if !pos.Usable() {
		return pos
	}
	m := w.follow(pos.File.Path, pos.Line)
	if pos.Line = m.line; !m.exact {
		pos.Fit = source.Stale
	}
	return pos
}
