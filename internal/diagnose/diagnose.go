// Package diagnose turns a recording and the user's source into a verdict and ranked findings.
//
// Each sample is charged to the innermost of the user's lines on its stack, with
// a cause read from what that line calls. That needs no source. Where there is
// source, package evidence may claim a sample for a deeper cause further out, and
// the syntax and the compiler refine the rest. Charges that one fix would mend are
// grouped, and groups are ranked by the part of the workload's time that they stand for.
package diagnose

import (
	"context"
	"slices"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/source"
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
		Verdict: r.Verdict, Findings: r.Findings, Setup: r.Setup,
		Flames: r.Flames, Listings: r.Listings, Warnings: r.Warnings,
	}
}

// A diagnosis is the state of one call of [Run].
type diagnosis struct {
	*atlas
	Options
	runs       []*run
	code       *source.Code // empty without source
	sites      []*site
	escapes    map[fileLine][]escape
	workTree   *workTree // nil unless the source was read at a revision
	justBuilt  bool      // the profiles are of the very source at hand
	warnings   []report.Warning
	unreadable error
}

// Run diagnoses a recording. The variant is where to look for the user's source; it may be nil.
func Run(ctx context.Context, v *variant.Variant, recording *record.Recording, options Options) (*Result, error) {
	d, err := begin(ctx, v, recording, options)
	if err != nil {
		return nil, err
	}
	if err := d.loadSource(ctx); err != nil {
		return nil, err
	}
	result := &Result{Unreadable: d.unreadable}
	if result.Sites, err = d.hotSites(ctx); err != nil {
		return nil, err
	}
	if !options.SitesOnly {
		d.Progress.Step("looking for causes", 0, 0)
		d.stakeClaims()
		d.readEscapes(ctx)
		result.Verdict = d.verdict()
		groups := d.groups()
		result.Findings, result.Setup = d.findings(groups, result.Verdict.Bound), d.setupFindings()
		d.checkRecording(result)
		if options.Page {
			result.Flames, result.Listings = d.flames(), d.listings(groups)
		}
	}
	result.Warnings = d.warnings
	return result, ctx.Err()
}

// begin finds the user's source and attributes every sample.
func begin(ctx context.Context, v *variant.Variant, recording *record.Recording, options Options) (*diagnosis, error) {
	d := &diagnosis{Options: options, code: source.NewCode(nil), warnings: slices.Clone(recording.Warnings)}
	d.justBuilt = recording.JustBuilt && options.Rev == ""
	if options.Rev != "" {
		old, err := v.AtRevision(ctx, options.Rev)
		if err != nil {
			return nil, err
		}
		if d.workTree, err = newWorkTree(old, v); err != nil {
			return nil, err
		}
		v = old
	}
	tree, err := source.OpenTree(ctx, v, recording.Packages...)
	if err != nil {
		return nil, err
	}
	var profiles []*profile.Profile
	for _, w := range recording.Workloads {
		profiles = slices.Concat(profiles, w.Profiles, w.Snapshots)
		if w.Package != "" {
			tree.Include(ctx, w.Package)
		}
	}
	d.atlas = newAtlas(tree, profiles)
	for _, w := range recording.Workloads {
		d.runs = append(d.runs, d.newRun(w))
	}
	return d, nil
}

func (d *diagnosis) warnf(code, format string, args ...any) {
	if !slices.ContainsFunc(d.warnings, func(w report.Warning) bool { return w.Code == code }) {
		d.warnings = append(d.warnings, report.Warningf(code, format, args...))
	}
}

// gauges returns the gauges of every run.
func (d *diagnosis) gauges() []*gauge {
	var all []*gauge
	for _, r := range d.runs {
		all = append(all, r.gauges...)
	}
	return all
}
