package diagnose

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// A HotSite is a place that a rule can rewrite, with about 1% or more of some
// metric of some workload, not counting a benchmark's set-up.
type HotSite struct {
	rule.Site
	// Share is its largest share of any metric, calls included.
	Share float64
	// Workloads are those in which it is hot, hottest first.
	Workloads []*record.Workload
}

// A site is a rule's site, blocked or not, with the recorded lines whose cost it has.
type site struct {
	rule.Site
	lines []*cost.Line
}

// findSites returns the sites that have any cost.
func (d *diagnosis) findSites(ctx context.Context, v *variant.Variant, pkgs []*packages.Package, locate func(*cost.Line) source.Position) ([]*site, error) {
	selected := d.Rules
	if selected == nil {
		selected = rules.All
	}
	byFile := map[string][]*cost.Line{}
	for _, l := range d.Lines {
		file := d.Resolver.Path(l.Func.Recorded)
		byFile[file] = append(byFile[file], l)
	}
	found, err := rules.Find(ctx, v, slices.DeleteFunc(slices.Clone(pkgs), d.isHugeAndLean), selected)
	var sites []*site
	for _, s := range found {
		costly := &site{Site: s}
		for _, span := range s.Cost {
			for _, l := range byFile[span.File] {
				if pos := locate(l); pos.Usable() && span.Contains(span.File, pos.Line) {
					costly.lines = append(costly.lines, l)
				}
			}
		}
		if len(costly.lines) > 0 {
			sites = append(sites, costly)
		}
	}
	return sites, err
}

// isHugeAndLean reports whether a package would take the rules many seconds to read, though no line of it is hot for a known cause.
func (d *diagnosis) isHugeAndLean(pkg *packages.Package) bool {
	const hugeBytes = 500 << 10
	size := 0
	for _, file := range pkg.Syntax {
		size += int(file.FileEnd - file.FileStart)
	}
	if size < hugeBytes {
		return false
	}
	for _, b := range d.Breakdowns() {
		for id, c := range b.Charges {
			hot := c.Counts() && c.Cause != report.Compute && b.Share(b.Amounts[id].Value) >= cost.HotShare
			if hot && filepath.Dir(d.Resolver.Path(c.Line.Func.Recorded)) == pkg.Dir {
				return false
			}
		}
	}
	return true
}

func (d *diagnosis) hotSites(ctx context.Context) ([]HotSite, error) {
	sites := d.sites
	if d.Revision != nil && len(d.Revision.Changes) > 0 && len(sites) > 0 {
		// Edits are made to the work tree, so its own sites are the ones to offer.
		pkgs, _ := source.Load(ctx, d.Revision.WorkTree, d.hotPackages()...)
		var err error
		if sites, err = d.findSites(ctx, d.Revision.WorkTree, pkgs, d.locateNow); err != nil {
			return nil, err
		}
	}
	sites = slices.DeleteFunc(slices.Clone(sites), func(s *site) bool { return s.Blocked != "" })
	if len(sites) == 0 {
		return nil, nil
	}
	shares := map[*record.Workload][]float64{}
	for _, w := range d.Workloads {
		shares[w.Workload] = siteShares(w, sites, len(d.Lines))
	}
	var hot []HotSite
	for i, s := range sites {
		h := HotSite{Site: s.Site}
		for _, w := range d.Workloads {
			if share := shares[w.Workload][i]; share >= cost.HotShare {
				h.Share, h.Workloads = max(h.Share, share), append(h.Workloads, w.Workload)
			}
		}
		slices.SortStableFunc(h.Workloads, func(a, b *record.Workload) int { return cmp.Compare(shares[b][i], shares[a][i]) })
		if h.Share > 0 {
			hot = append(hot, h)
		}
	}
	slices.SortStableFunc(hot, func(a, b HotSite) int { return cmp.Compare(b.Share, a.Share) })
	return hot, nil
}

// locateNow finds a line in the work tree. It is stale if it was edited since the revision.
func (d *diagnosis) locateNow(l *cost.Line) source.Position {
	pos, exact := d.Locate(l), true
	if pos.Usable() {
		pos.Line, exact = d.Revision.Follow(pos.File.Path, pos.Line)
	}
	if !exact {
		pos.Fit = source.Stale
	}
	return pos
}

// siteShares returns each site's largest share of any of a workload's metrics.
func siteShares(w *cost.Workload, sites []*site, lines int) []float64 {
	sitesAt := make([][]int, lines)
	for i, s := range sites {
		for _, l := range s.lines {
			sitesAt[l.ID] = append(sitesAt[l.ID], i)
		}
	}
	largest, allocated := make([]float64, len(sites)), []float64(nil)
	for _, b := range w.Breakdowns {
		if !b.IsTelling() || b.IsLevel() {
			continue
		}
		values := b.Cumulative(len(sites), func(l *cost.Line) []int { return sitesAt[l.ID] })
		if b.Metric == report.AllocSpace {
			allocated = values
		}
		for i, value := range values {
			if !b.IsWait() || sites[i].Cause == report.Contention {
				largest[i] = max(largest[i], b.Share(value))
			}
		}
	}
	// A rewrite that only saves allocations cannot help a line that makes none, however long it takes.
	for i, bytes := range allocated {
		if cause := sites[i].Cause; bytes == 0 && (cause == report.Allocation || cause == report.Growth || cause == report.Escape) {
			largest[i] = 0
		}
	}
	return largest
}

// siteFor returns the site that would remove a line's cost for the given cause, or nil.
// A rule knows better than the stack does where the cause is a vague one.
func (d *diagnosis) siteFor(l *cost.Line, cause report.Cause) *rule.Site {
	vague := cause == report.Compute || cause == report.Allocation || cause == report.Escape || cause == report.Copying
	var best *rule.Site
	rank := func(s *rule.Site) int {
		return slices.Index([]bool{s.Cause == cause && s.Blocked == "", s.Cause == cause, s.Blocked == "", true}, true)
	}
	for _, s := range d.sites {
		if (s.Cause == cause || vague && s.Blocked == "") && slices.Contains(s.lines, l) && (best == nil || rank(&s.Site) < rank(best)) {
			best = &s.Site
		}
	}
	return best
}
