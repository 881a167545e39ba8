package cost

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// Locate finds a line in the source that was read.
func (p *Program) Locate(l *Line) source.Position {
	if l.pos == nil {
		callee := ""
		if l.Callee != nil && l.Callee.Nested == "" && l.Callee.Package != "runtime" {
			callee = l.Callee.Name
		}
		l.pos = new(p.Resolver.Locate(l.Func.Recorded, l.Number, callee))
		if l.pos.Fit == source.Stale && p.isInlinedLine(l) {
			l.pos = new(p.Resolver.Locate(l.Func.Recorded, l.Func.Recorded.StartLine, ""))
		}
	}
	return *l.pos
}

// isInlinedLine reports whether a line is another function's, which is just where it was recorded. Now
// and then the compiler gives a function the line of one that it inlined, and that is no sign of an edit.
func (p *Program) isInlinedLine(l *Line) bool {
	file := l.pos.File
	if file == nil || file.DeclAt(l.Number) == nil {
		return false
	}
	decl := file.DeclAt(l.Number)
	other := p.functions[[2]string{source.FuncIDOfDecl(l.Func.Package, decl).String(), l.Func.Recorded.File}]
	return other != nil && other != l.Func && other.Recorded.StartLine == file.Line(decl.Pos())
}

// NameOf returns a function's name as its source would give it.
func (p *Program) NameOf(fn *Func) string {
	if !fn.Own {
		return fn.FullName
	}
	return p.Locate(fn.lines[0]).Function
}

// Location returns where the user will find a line or, if sourceLine is not zero, that line of the same file.
func (p *Program) Location(l *Line, sourceLine int) report.Location {
	pos := p.Locate(l)
	if pos.Fit == source.Moved || pos.Fit == source.Stale {
		p.warnMismatch(pos)
	}
	if pos.Usable() {
		return p.LocationIn(pos.Function, pos.File.Path, cmp.Or(sourceLine, pos.Line))
	}
	at := report.Location{Function: pos.Function, File: p.Resolver.ShortPath(l.Func.Recorded), Line: l.Number}
	if pos.File != nil {
		at.File = p.Tree.Relative(pos.File.Path)
	}
	return at
}

// LocationIn returns where the user will find a line of a file that was read.
func (p *Program) LocationIn(function, path string, line int) report.Location {
	at := report.Location{Function: function, File: p.Tree.Relative(path)}
	if f := p.Tree.File(path); f != nil {
		at.Source = strings.TrimSpace(f.Text(line))
	}
	var exact bool
	if at.Line, exact = p.Revision.Follow(path, line); !exact {
		p.Warnf("changed-since", "some lines, such as %s:%d, have changed since %s: they are shown as they were then, at the nearest line of the work tree", at.File, at.Line, p.Revision.name)
	}
	return at
}

func (p *Program) warnMismatch(pos source.Position) {
	if p.justBuilt {
		return // a line that does not fit is the compiler's slip
	}
	how := "lines were followed to where they are now"
	if pos.Fit == source.Stale {
		how = "some lines could not be found again, and are given as they were recorded"
		p.Warnings = slices.DeleteFunc(p.Warnings, func(w report.Warning) bool { return w.Code == "source-mismatch" })
	}
	p.Warnf("source-mismatch", "the source no longer matches the profile, as in %s: %s. Name the commit that was profiled with -rev", report.ShortName(pos.Function), how)
}

// A Revision is an earlier state of the code, at which the profiles were taken.
type Revision struct {
	WorkTree *variant.Variant              // the code as it is now
	Changes  map[string]variant.FileChange // since the revision, by path

	name  string
	moves map[fileLine]move
}

type fileLine struct {
	file string
	line int
}

type move struct {
	line  int
	exact bool
}

func openRevision(ctx context.Context, now *variant.Variant, name string) (*Revision, *variant.Variant, error) {
	then, err := now.AtRevision(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	changes, err := variant.Diff(then, now)
	r := &Revision{now, map[string]variant.FileChange{}, name, map[fileLine]move{}}
	for _, change := range changes {
		r.Changes[change.Path] = change
	}
	return r, then, err
}

// Follow returns where a line is in the work tree, and whether it is unchanged. With a nil r, no line has moved.
func (r *Revision) Follow(file string, line int) (now int, exact bool) {
	if r == nil {
		return line, true
	}
	change, changed := r.Changes[file]
	if !changed || change.New == nil {
		return line, !changed
	}
	m, ok := r.moves[fileLine{file, line}]
	if !ok {
		m.line, m.exact = change.MapLine(line)
		r.moves[fileLine{file, line}] = m
	}
	return m.line, m.exact
}
