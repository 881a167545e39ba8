package fix

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose"
	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// A candidate is a hot site, and the entry that the report will have for it.
type candidate struct {
	diagnose.HotSite
	change report.Change
	key    candidateKey
	// hotIn are the benchmarks in which the site is hot.
	hotIn []prove.Benchmark
}

// A candidateKey recognizes a site from one round to the next, wherever it has moved.
type candidateKey struct {
	rule, function, edit string
}

// candidates turns the sites of base into those to try in this round, and those that overlap them.
func (s *search) candidates(base *variant.Variant, sites []diagnose.HotSite, round int) (now []*candidate, waiting []diagnose.HotSite, err error) {
	for _, site := range sites {
		c, err := s.newCandidate(base, site, round)
		switch {
		case err != nil:
			return nil, nil, err
		case c == nil || s.tried[c.key]:
		case slices.ContainsFunc(now, func(other *candidate) bool { return other.Overlaps(site.Site) }):
			waiting = append(waiting, site)
		default:
			now = append(now, c)
		}
	}
	return now, waiting, nil
}

func (s *search) newCandidate(base *variant.Variant, site diagnose.HotSite, round int) (*candidate, error) {
	files, _, err := rules.Apply(base.ReadFile, []rule.Site{site.Site})
	if err != nil {
		// One rule's fault must not cost the user the other rewrites.
		s.warn(report.Warningf("rule-failed", "%s could not be applied in %s: %v", site.Rule, site.Function, err))
		return nil, nil
	}
	patch, err := newPatch(s.root, base, base.With(files))
	if err != nil || len(patch.Files) == 0 {
		return nil, err
	}
	file, err := filepath.Rel(base.Dir(), site.File)
	if err != nil {
		file = site.File
	}
	c := &candidate{HotSite: site, key: candidateKey{site.Rule, site.Function, editedLines(patch.Diff())}}
	c.change = report.Change{
		Rule: site.Rule, Function: site.Function, Summary: site.Summary, Round: round, Diff: patch.Diff(),
		File: filepath.ToSlash(file), Line: s.sources.originalLine(base, site.File, site.Line),
	}
	for _, w := range site.Workloads {
		// A saved benchmark may be gone by now.
		if w.Origin == record.FromBenchmark && s.repeatable() {
			c.hotIn = append(c.hotIn, prove.Benchmark{Package: w.Package, Name: w.Name})
		}
	}
	return c, nil
}

// editedLines returns what a diff removes, without the positions that other edits shift.
func editedLines(diff string) string {
	var removed strings.Builder
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "-") {
			removed.WriteString(line)
		}
	}
	return removed.String()
}

// refind returns the sites that waited, as they are in the current code. A
// profile from elsewhere cannot be taken again, but what was hot still is.
func (s *search) refind(ctx context.Context, waiting []diagnose.HotSite) ([]diagnose.HotSite, error) {
	if len(waiting) == 0 {
		return nil, nil
	}
	var paths []string
	for _, site := range waiting {
		paths = append(paths, site.Package)
	}
	slices.Sort(paths)
	pkgs, err := source.Load(ctx, s.current(), slices.Compact(paths)...)
	if err != nil {
		return nil, err
	}
	found, err := rules.Find(pkgs, rules.All)
	if err != nil {
		return nil, err
	}
	var sites []diagnose.HotSite
	for _, site := range found {
		i := slices.IndexFunc(waiting, func(w diagnose.HotSite) bool { return w.Rule == site.Rule && w.Function == site.Function })
		if i >= 0 && site.Blocked == "" {
			hot := waiting[i]
			hot.Site = site
			sites = append(sites, hot)
		}
	}
	return sites, nil
}
