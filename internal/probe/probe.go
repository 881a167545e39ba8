// Package probe plants statements in the user's code, to count or record what runs.
// The go command's own coverage cannot serve, as it ignores overlays. No line
// moves, and a binary with probes is never timed.
package probe

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"

	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/source"
)

// A Plan is the statements to plant. The zero value is ready to use.
type Plan struct{ probes map[*source.File][]probe }

type probe struct {
	offset    int
	statement string
}

// Add plants a statement at a site, after those that are already planted there.
func (p *Plan) Add(site change.Site, format string, args ...any) {
	p.Insert(site.File, site.Pos, fmt.Sprintf(format+";", args...))
}

// Insert plants any text without a line break, such as a name for a result.
func (p *Plan) Insert(file *source.File, at token.Pos, text string) {
	if p.probes == nil {
		p.probes = map[*source.File][]probe{}
	}
	p.probes[file] = append(p.probes[file], probe{file.Offset(at), text})
}

// Files returns the files that have probes, for an overlay. Each gains the given imports, such as `name "path"`.
func (p *Plan) Files(imports ...string) map[string][]byte {
	files := map[string][]byte{}
	for file, probes := range p.probes {
		done := file.Offset(file.Syntax.Name.End())
		out := slices.Clone(file.Content[:done])
		for _, spec := range imports {
			out = append(out, "; import "+spec...)
		}
		slices.SortStableFunc(probes, func(a, b probe) int { return cmp.Compare(a.offset, b.offset) })
		for _, probe := range probes {
			out = append(append(out, file.Content[done:probe.offset]...), probe.statement...)
			done = probe.offset
		}
		files[file.Path] = append(out, file.Content[done:]...)
	}
	return files
}

// Counters are calls of a package's Hit function, each with a number of its own.
type Counters struct {
	Plan
	Changed []change.Site // those with the first numbers
	Count   int           // those, and the ones that only tell paths apart
}

// Count plans counters, up to a limit, for one side's changed statements, and for each
// block of the functions around them. The package with Hit is imported as name.
func Count(pkg *change.Package, side *change.Side, name string, limit int) *Counters {
	changed := pkg.Statements(side)
	sites := slices.Concat(changed, pkg.Blocks(side))
	c := &Counters{Changed: changed[:min(len(changed), limit)], Count: min(len(sites), limit)}
	for number, site := range sites[:c.Count] {
		c.Add(site, "%s.Hit(%d)", name, number)
	}
	return c
}
