// Package diagnose turns a recording and the user's source into a verdict and ranked findings.
//
// Package cost charges each sample to one of the user's lines, package cause says why
// those are costly, and package verdict what limits the whole. This package reads
// the source that they need, ranks the causes, and finds the hot sites of the rules.
package diagnose

import (
	"cmp"
	"context"

	"github.com/hone/hone/internal/diagnose/cause"
	"github.com/hone/hone/internal/diagnose/verdict"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/variant"
)

// DefaultTop is the number of findings that are reported unless [Options.Top] says otherwise.
const DefaultTop = 10

// Options adjust a diagnosis.
type Options struct {
	// Rules are those whose sites are looked for. Nil means all.
	Rules []*rule.Rule
	// Rev is the git revision that the profiled program was built from. Findings
	// are explained from the source there, and then placed in the variant's.
	Rev string
	// SitesOnly skips all that [Result.Sites] does not need, and leaves the verdict and findings empty.
	SitesOnly bool
	// Page asks for [Result.Flames] and [Result.Listings].
	Page bool
	// Top limits the number of findings.
	Top      int
	Progress report.Progress
}

// A Result is a diagnosis.
type Result struct {
	Verdict  *report.Verdict
	Latency  *report.Latency
	Memory   *report.Memory
	Labels   []report.LabelCost
	Findings []report.Finding
	Setup    []report.Finding // the cost of test files and of benchmarks' set-up
	Warnings []report.Warning // the recording's own first
	Sites    []HotSite        // hottest first
	Flames   []report.Flame
	Listings []report.Listing
	// Unreadable says why hot source that is at hand could not be type-checked, and so has no sites.
	Unreadable error
}

// Report returns the parts of a report that a diagnosis fills in.
func (r *Result) Report() *report.Report {
	return &report.Report{
		Verdict: r.Verdict, Latency: r.Latency, Memory: r.Memory, Labels: r.Labels, Findings: r.Findings, Setup: r.Setup,
		Flames: r.Flames, Listings: r.Listings, Warnings: r.Warnings,
	}
}

// A diagnosis is the state of one call of [Run].
type diagnosis struct {
	*cause.Finder
	Options
	sites []*site
}

// Run diagnoses a recording. The variant is where to look for the user's source; it may be nil.
func Run(ctx context.Context, v *variant.Variant, recording *record.Recording, options Options) (*Result, error) {
	finder, err := cause.NewFinder(ctx, v, recording, options.Rev)
	if err != nil {
		return nil, err
	}
	d, result := &diagnosis{Finder: finder, Options: options}, &Result{}
	d.SiteFor, d.Top = d.siteFor, cmp.Or(d.Top, DefaultTop)
	if err := d.loadSource(ctx, result); err != nil {
		return nil, err
	}
	if result.Sites, err = d.hotSites(ctx); err != nil {
		return nil, err
	}
	if !d.SitesOnly {
		d.Progress.Step("looking for causes", 0, 0)
		d.Claim()
		d.AskCompiler(ctx, d.Progress)
		result.Verdict = verdict.Of(d.Program)
		groups := rank(joinAcrossFunctions(rank(d.Groups())))
		result.Findings, result.Setup = d.findings(groups, result.Verdict), d.setupFindings()
		d.checkRecording(result)
		d.describeService(result)
		if d.Page {
			result.Flames, result.Listings = d.flames(), d.listings(groups)
		}
	}
	result.Warnings = d.Warnings
	return result, ctx.Err()
}
