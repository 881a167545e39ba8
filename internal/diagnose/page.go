package diagnose

import (
	"go/ast"
	"slices"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

const (
	// thinShare is the share below which a branch of a flame is left out.
	thinShare = 0.002
	// maxFlames bounds the size of a page about many benchmarks.
	maxFlames = 40
	// maxListed is the length of a function above which only the lines near its costs are listed.
	maxListed = 80
)

func (d *diagnosis) flames() []report.Flame {
	var flames []report.Flame
	for _, b := range d.Breakdowns() {
		if len(flames) == maxFlames || b.Total.Value <= 0 || b.IsWait() && b.Workload.IsBenchmark() && !b.IsTelling() {
			continue
		}
		flames = append(flames, b.Flame(thinShare, true))
	}
	return flames
}

// listings returns the source of the functions of the first groups, each with the costs of the run in which it weighs most.
func (d *diagnosis) listings(groups []ranked) []report.Listing {
	var listings []report.Listing
	type key struct {
		decl     *ast.FuncDecl
		workload *cost.Workload
	}
	listed := map[key]bool{}
	for _, g := range groups[:min(len(groups), 2*d.Top)] {
		for _, l := range g.Lines() {
			pos := d.Locate(l)
			if !pos.Usable() {
				continue
			}
			if decl := pos.File.DeclAt(pos.Line); decl != nil && !listed[key{decl, g.best}] {
				listed[key{decl, g.best}] = true
				listings = append(listings, d.listing(g.best, l.Func.Package, pos.File, decl))
			}
		}
	}
	return listings
}

func (d *diagnosis) listing(w *cost.Workload, pkg string, file *source.File, decl *ast.FuncDecl) report.Listing {
	first, last := file.Line(decl.Pos()), file.Line(decl.End())
	offsets := make([][]int, len(d.Lines))
	for _, l := range d.Lines {
		if d.Resolver.Path(l.Func.Recorded) == file.Path && d.Locate(l).Usable() && file.Covers(decl, d.Locate(l).Line) {
			offsets[l.ID] = []int{d.Locate(l).Line - first}
		}
	}
	shares, costly := make([]map[report.Metric]float64, last-first+1), make([]bool, last-first+1)
	for _, b := range slices.DeleteFunc(slices.Clone(w.Breakdowns), func(b *cost.Breakdown) bool { return !b.IsTelling() }) {
		for i, value := range b.Cumulative(len(shares), func(l *cost.Line) []int { return offsets[l.ID] }) {
			if value > 0 && shares[i] == nil {
				shares[i] = map[report.Metric]float64{}
			}
			if value > 0 {
				shares[i][b.Metric], costly[i] = b.Share(value), costly[i] || b.Share(value) >= thinShare
			}
		}
	}
	listing := report.Listing{Function: source.FuncIDOfDecl(pkg, decl).String(), File: d.Tree.Relative(file.Path), Workload: w.Label()}
	for i := range shares {
		const context = 3
		if len(shares) <= maxListed || i == 0 || slices.Contains(costly[max(i-context, 0):min(i+context+1, len(costly))], true) {
			number, _ := d.Revision.Follow(file.Path, first+i)
			listing.Lines = append(listing.Lines, report.ListedLine{Number: number, Text: file.Text(first + i), Shares: shares[i]})
		}
	}
	return listing
}
