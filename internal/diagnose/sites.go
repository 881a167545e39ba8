package diagnose

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/source"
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
	lines []*line
}

// findSites returns the sites that have any cost.
func (d *diagnosis) findSites(pkgs []*packages.Package, locate func(*line) source.Position) ([]*site, error) {
	selected := d.Rules
	if selected == nil {
		selected = rules.All
	}
	byFile := map[string][]*line{}
	for _, l := range d.lines {
		file := d.resolver.Path(l.fn.recorded)
		byFile[file] = append(byFile[file], l)
	}
	found, err := rules.Find(slices.DeleteFunc(slices.Clone(pkgs), d.isHugeAndLean), selected)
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
	for _, g := range d.gauges() {
		for id, c := range g.charges {
			hot := c.line != nil && c.standing == counted && c.use.cause != report.Compute && g.share(g.amounts[id].value) >= hotShare
			if hot && filepath.Dir(d.resolver.Path(c.line.fn.recorded)) == pkg.Dir {
				return false
			}
		}
	}
	return true
}

func (d *diagnosis) hotSites(ctx context.Context) ([]HotSite, error) {
	sites := d.sites
	if d.workTree != nil && len(d.workTree.changes) > 0 && len(sites) > 0 {
		// Edits are made to the work tree, so its own sites are the ones to offer.
		pkgs, _ := source.Load(ctx, d.workTree.variant, d.hotPackages()...)
		var err error
		if sites, err = d.findSites(pkgs, func(l *line) source.Position { return d.workTree.unchanged(d.locate(l)) }); err != nil {
			return nil, err
		}
	}
	sites = slices.DeleteFunc(slices.Clone(sites), func(s *site) bool { return s.Blocked != "" })
	if len(sites) == 0 {
		return nil, nil
	}
	shares := map[*record.Workload][]float64{}
	for _, r := range d.runs {
		shares[r.Workload] = r.siteShares(sites, len(d.lines))
	}
	var hot []HotSite
	for i, s := range sites {
		h := HotSite{Site: s.Site}
		for _, r := range d.runs {
			if share := shares[r.Workload][i]; share >= hotShare {
				h.Share, h.Workloads = max(h.Share, share), append(h.Workloads, r.Workload)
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

// siteShares returns each site's largest share of any of the run's metrics.
func (r *run) siteShares(sites []*site, lines int) []float64 {
	sitesAt := make([][]int, lines)
	for i, s := range sites {
		for _, l := range s.lines {
			sitesAt[l.id] = append(sitesAt[l.id], i)
		}
	}
	largest, allocated := make([]float64, len(sites)), []float64(nil)
	for _, g := range r.gauges {
		if !g.isTelling() || g.metric == report.InuseSpace || g.metric == report.Goroutines {
			continue
		}
		values := g.cumulative(len(sites), func(l *line) []int { return sitesAt[l.id] })
		if g.metric == report.AllocSpace {
			allocated = values
		}
		for i, value := range values {
			if !g.isWait() || sites[i].Cause == report.Contention {
				largest[i] = max(largest[i], g.share(value))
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

// cumulative sums the samples that count into n buckets. A sample goes, once, into each bucket of each of the user's lines on its stack.
func (g *gauge) cumulative(n int, bucketsOf func(*line) []int) []float64 {
	sums, last := make([]float64, n), make([]int, n)
	for sample := range g.Len() {
		value := g.value(sample)
		if value <= 0 || !g.counts(sample) {
			continue
		}
		for _, location := range g.Stack(sample) {
			for _, f := range g.frames[location] {
				if f.line == nil {
					continue
				}
				for _, bucket := range bucketsOf(f.line) {
					if last[bucket] != sample+1 {
						sums[bucket], last[bucket] = sums[bucket]+value, sample+1
					}
				}
			}
		}
	}
	return sums
}

// siteFor returns the site that would remove a line's cost for the given cause, or nil.
// A rule knows better than the stack does where the cause is a vague one.
func (d *diagnosis) siteFor(l *line, cause report.Cause) *site {
	vague := cause == report.Compute || cause == report.Allocation || cause == report.Escape || cause == report.Copying
	var best *site
	rank := func(s *site) int {
		return slices.Index([]bool{s.Cause == cause && s.Blocked == "", s.Cause == cause, s.Blocked == "", true}, true)
	}
	for _, s := range d.sites {
		if (s.Cause == cause || vague && s.Blocked == "") && slices.Contains(s.lines, l) && (best == nil || rank(s) < rank(best)) {
			best = s
		}
	}
	return best
}
