package pgo

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/variant"
)

// A history is the source that a profile probably matched. It only settles doubts: whatever it suggests is
// checked against the calls of today's source. An empty history knows nothing.
type history struct {
	now *variant.Variant
	// bodies are the lines of each function in the files that have changed since.
	bodies map[profile.Symbol][][]byte
	// changed are those files.
	changed map[string]bool
	// exact says that the profile has not been rebased or replaced since.
	exact bool
	known *program
}

// historyOf reads the source at rev, or else at the commit that last changed the profile.
func historyOf(ctx context.Context, v *variant.Variant, p *program, profilePath, rev string) (*history, error) {
	if rev != "" {
		old, err := v.AtRevision(ctx, rev)
		if err != nil {
			return nil, err
		}
		return newHistory(old, v, p, true), nil
	}
	git := func(args ...string) string {
		cmd := gocmd.Command(ctx, "git", append(args, "--", filepath.Base(profilePath))...)
		cmd.Dir = filepath.Dir(profilePath)
		out, _ := gocmd.Output(ctx, cmd) // without git there is no history, which is no fault
		return strings.TrimSpace(string(out))
	}
	rev = git("log", "-1", "--format=%H")
	exact := rev != "" && git("--no-optional-locks", "status", "--porcelain") == ""
	if !exact {
		rev = "HEAD"
	}
	old, err := v.AtRevision(ctx, rev)
	if err != nil {
		return new(history), ctx.Err()
	}
	return newHistory(old, v, p, exact), nil
}

func newHistory(old, now *variant.Variant, p *program, exact bool) *history {
	h := &history{now: now, bodies: map[profile.Symbol][][]byte{}, changed: map[string]bool{}, exact: exact, known: p}
	packageIn := map[string]string{}
	for name, pkg := range p.built {
		packageIn[pkg.Dir] = name
	}
	changes, _ := variant.Diff(old, now) // a file that cannot be read has no history
	for _, change := range changes {
		pkg, ok := packageIn[filepath.Dir(change.Path)]
		if !ok || filepath.Ext(change.Path) != ".go" || strings.HasSuffix(change.Path, "_test.go") {
			continue
		}
		h.changed[change.Path] = true
		for _, f := range declaredIn(change.Path, change.Old, pkg) {
			h.bodies[f.symbol] = linesOf(change.Old, f)
		}
	}
	return h
}

// linesOf returns a function's lines without their indentation, which an edit around them often changes.
func linesOf(text []byte, f *function) [][]byte {
	lines := bytes.Split(text, []byte("\n"))
	if f.start < 1 || f.end < f.start || f.end > len(lines) { // as a line directive can make them
		return nil
	}
	lines = lines[f.start-1 : f.end]
	for i := range lines {
		lines[i] = bytes.TrimSpace(lines[i])
	}
	return lines
}

func (h *history) linesNow(f *function) [][]byte {
	text, _ := h.now.ReadFile(f.file) // it was read a moment ago
	return linesOf(text, f)
}

// declares reports whether the old source is known to have had a function.
func (h *history) declares(s profile.Symbol) bool {
	if h.known == nil {
		return false
	}
	f := h.known.functions[s]
	return h.bodies[s] != nil || f != nil && !h.changed[f.file]
}

// sameBody reports whether f is old under another name.
func (h *history) sameBody(old profile.Symbol, f *function) bool {
	before := h.bodies[old]
	if len(before) == 0 || f.end-f.start+1 != len(before) {
		return false
	}
	return slices.EqualFunc(before, h.linesNow(f), func(a, b []byte) bool {
		return bytes.Equal(bytes.ReplaceAll(a, []byte(old.Name), []byte(f.symbol.Name)), b) || bytes.Equal(a, b)
	})
}

// offsets returns where each line of old is in f, or nil if that is not known.
func (h *history) offsets(old profile.Symbol, f *function) func(offset int) int {
	before := h.bodies[old]
	if before == nil {
		return nil
	}
	join := func(lines [][]byte) []byte { return append(bytes.Join(lines, []byte("\n")), '\n') }
	change := variant.FileChange{Old: join(before), New: join(h.linesNow(f))}
	return func(offset int) int {
		line, _ := change.MapLine(offset + 1)
		return line - 1
	}
}
