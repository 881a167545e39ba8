package diagnose

import (
	"go/ast"
	"maps"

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
		flames = append(flames, report.Flame{Metric: b.Metric, Unit: cost.UnitOf(b.Metric), Workload: b.Workload.Label(), Root: b.Tree(thinShare)})
	}
	return flames
}

// listings returns the source of the functions of the first groups, each with the costs of the run in which it weighs most.
func (d *diagnosis) listings(groups []ranked) []report.Listing {
	var listings []report.Listing
	listed := map[*ast.FuncDecl]bool{}
	for _, g := range groups[:min(len(groups), 2*d.Top)] {
		for _, l := range g.Lines() {
			pos := d.Locate(l)
			if !pos.Usable() {
				continue
			}
			if decl := pos.File.DeclAt(pos.Line); decl != nil && !listed[decl] {
				listed[decl] = true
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
		if d.Resolver.Path(l.Func.Recorded) != file.Path {
			continue
		}
		if pos := d.Locate(l); pos.Usable() && first <= pos.Line && pos.Line <= last {
			offsets[l.ID] = []int{pos.Line - first}
		}
	}
	shares := map[int]map[report.Metric]float64{}
	for _, b := range w.Breakdowns {
		if !b.IsTelling() {
			continue
		}
		for offset, value := range b.Cumulative(last-first+1, func(l *cost.Line) []int { return offsets[l.ID] }) {
			if value > 0 {
				if shares[first+offset] == nil {
					shares[first+offset] = map[report.Metric]float64{}
				}
				shares[first+offset][b.Metric] = b.Share(value)
			}
		}
	}
	listing := report.Listing{Function: source.FuncIDOfDecl(pkg, decl).String(), File: d.Tree.Relative(file.Path), Workload: w.Label()}
	for n := first; n <= last; n++ {
		if last-first < maxListed || n == first || isNearCost(shares, n) {
			number, _ := d.Revision.Follow(file.Path, n)
			listing.Lines = append(listing.Lines, report.ListedLine{Number: number, Text: file.Text(n), Shares: shares[n]})
		}
	}
	return listing
}

func isNearCost(shares map[int]map[report.Metric]float64, line int) bool {
	const context = 3
	for n := line - context; n <= line+context; n++ {
		for share := range maps.Values(shares[n]) {
			if share >= thinShare {
				return true
			}
		}
	}
	return false
}
