package propose

import (
	"context"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// maxOffers guards against rules that would undo each other for ever.
const maxOffers = 12

// Rules proposes the rewrites that the rules have for hot code. The zero value is ready to use.
type Rules struct {
	offers  int
	offered []siteKey
	// waiting are the sites that overlapped others of the last offer.
	waiting []diagnose.HotSite
}

// A siteKey recognizes a site from one diagnosis to the next, wherever it has moved.
type siteKey struct{ rule, function, text string }

// Propose offers the hot sites that are new, and do not overlap.
func (r *Rules) Propose(ctx context.Context, state State) (offer *Offer, err error) {
	hot := state.Diagnosis.Sites
	if state.Stale {
		if hot, err = r.findWaiting(ctx, state.Code); err != nil {
			return nil, err
		}
	}
	r.waiting, offer = nil, new(Offer)
	var sites []rule.Site
	for _, site := range hot {
		key, err := keyOf(state.Code, site.Site)
		switch {
		case err != nil:
			// One rule's fault must not cost the user the other rewrites.
			state.Warn(report.Warningf("rule-failed", "%s could not be applied in %s: %v", site.Rule, site.Function, err))
		case slices.Contains(r.offered[:len(r.offered)-len(sites)], key):
		case slices.ContainsFunc(sites, site.Overlaps):
			r.waiting = append(r.waiting, site)
		default:
			sites, r.offered = append(sites, site.Site), append(r.offered, key)
			offer.Proposals = append(offer.Proposals, &Proposal{
				Author: report.ByRule, Rule: site.Rule, Package: site.Package, Function: site.Function,
				File: site.File, Line: site.Line, Summary: site.Summary, Workloads: site.Workloads,
			})
		}
	}
	if len(sites) == 0 || r.offers == maxOffers {
		return nil, nil
	}
	r.offers++
	offer.Edits = func(chosen []*Proposal) (map[string][]byte, error) {
		var taken []rule.Site
		for _, p := range chosen {
			taken = append(taken, sites[slices.Index(offer.Proposals, p)])
		}
		return rewrite(state.Code, taken...)
	}
	return offer, nil
}

func rewrite(code *variant.Variant, sites ...rule.Site) (map[string][]byte, error) {
	files, _, err := rule.Apply(code.ReadFile, sites)
	return files, err
}

// keyOf returns the key of a site that can be applied.
func keyOf(code *variant.Variant, site rule.Site) (siteKey, error) {
	if _, err := rewrite(code, site); err != nil {
		return siteKey{}, err
	}
	text, err := code.ReadFile(site.File)
	lines := strings.Split(string(text), "\n")
	line := lines[min(site.Line, len(lines))-1]
	return siteKey{site.Rule, site.Function, line[min(site.Column-1, len(line)):]}, err
}

// findWaiting returns the sites that waited, as they are in code. What was hot still is.
func (r *Rules) findWaiting(ctx context.Context, code *variant.Variant) ([]diagnose.HotSite, error) {
	if len(r.waiting) == 0 {
		return nil, nil
	}
	var paths []string
	for _, site := range r.waiting {
		paths = append(paths, site.Package)
	}
	slices.Sort(paths)
	pkgs, err := source.Load(ctx, code, slices.Compact(paths)...)
	if err != nil {
		return nil, err
	}
	found, err := rules.Find(ctx, code, pkgs, rules.All)
	var sites []diagnose.HotSite
	for _, site := range found {
		i := slices.IndexFunc(r.waiting, func(w diagnose.HotSite) bool { return w.Rule == site.Rule && w.Function == site.Function })
		if i >= 0 && site.Blocked == "" {
			hot := r.waiting[i]
			hot.Site = site
			sites = append(sites, hot)
		}
	}
	return sites, err
}

// Rewrite returns the files as the rule for a finding would leave them, or nil if there is no such rule.
func Rewrite(code *variant.Variant, diagnosis *diagnose.Result, f report.Finding) map[string][]byte {
	file := code.Path(f.File)
	for _, s := range diagnosis.Sites {
		costs := slices.ContainsFunc(s.Cost, func(span rule.Span) bool { return span.Contains(file, f.Line) })
		if here := s.File == file && s.Line == f.Line; s.Rule == f.Rule && (costs || here) {
			files, _ := rewrite(code, s.Site) // a rewrite that cannot be made is not offered
			return files
		}
	}
	return nil
}
