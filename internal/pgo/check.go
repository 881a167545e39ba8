package pgo

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// DefaultMin is the share of a profile that must match for it to count as fresh.
const DefaultMin = 0.8

// A fit is a profile held against the source.
type fit struct {
	Subject
	variant *variant.Variant
	graph   *Graph
	program *program
}

func newFit(ctx context.Context, v *variant.Variant, s Subject) (*fit, error) {
	g, p, err := readGraph(s.Profile)
	if err != nil {
		return nil, err
	}
	if !p.CompilerReads() {
		return nil, report.Errorf("bad-profile", "%s is gzipped more than once, which the compiler rejects: mend it with 'hone pgo build -force -o %[1]s %[1]s'", v.Rel(s.Profile))
	}
	program, err := loadProgram(ctx, v, s.Main, g)
	return &fit{s, v, g, program}, err
}

// calls returns the hot edges that the source should have.
func (f *fit) calls() []Edge {
	return slices.DeleteFunc(f.graph.hot(), func(e Edge) bool { return !f.program.checkable(e) })
}

// matched returns the share of the hot calls that match. With no such calls, nothing can be stale.
func (f *fit) matched() float64 {
	if calls := f.calls(); len(calls) > 0 {
		return f.graph.share(calls, f.program.matches)
	}
	return 1
}

func (f *fit) plan(ctx context.Context, rev string) (plan, error) {
	h, err := historyOf(ctx, f.variant, f.program, f.Profile, rev)
	if err != nil {
		return nil, err
	}
	return makePlan(f.program, f.graph, h), nil
}

// report says how far the profile matches, and what became of each hot call that does not.
func (f *fit) report(moves plan) *report.Report {
	calls, hot, matched := f.calls(), f.graph.hot(), f.matched()
	r := &report.Report{PGO: &report.PGO{
		Package: f.Main.ImportPath, Profile: f.variant.Rel(f.Profile), Edges: len(f.graph.edges), HotEdges: len(hot),
		Matched: &matched, Own: f.graph.share(hot, f.program.checkable), Unchecked: len(calls) == 0, Lost: []report.LostCall{},
	}}
	if r.PGO.Unchecked {
		r.Warnings = append(r.Warnings, report.Warningf("no-own-calls",
			"no hot call of %s is made from this program's own code, so there is nothing to check: it has too few samples, or is another program's", r.PGO.Profile))
	}
	var total int64
	for _, e := range calls {
		total += f.graph.weight(e)
	}
	for _, e := range calls {
		if !f.program.matches(e) {
			r.PGO.Lost = append(r.PGO.Lost, f.lost(e, moves.of(e), float64(f.graph.weight(e))/float64(total)))
		}
	}
	return r
}

func (f *fit) lost(was, now Edge, share float64) report.LostCall {
	caller, callee := parse(was.Caller), parse(was.Callee)
	lost := report.LostCall{Caller: caller.String(), Callee: callee.String(), Share: share, Fate: report.CallDeleted}
	in := f.program.functions[parse(now.Caller)]
	if in != nil {
		lost.File, lost.Line = f.variant.Rel(in.file), in.start
	}
	switch {
	case in == nil:
		lost.Detail = lost.Caller + " is gone"
	case f.program.missing(parse(now.Callee)):
		lost.Detail = lost.Callee + " is gone"
	case f.program.erased(now):
		lost.Detail = "the profile lacks the type arguments of a generic function"
	case !f.program.matches(now):
		lost.Detail = "the call is gone"
	case now.Caller != was.Caller:
		lost.Fate, lost.Detail = report.CallRenamed, fmt.Sprintf("%s is now %s", caller, parse(now.Caller))
	case now.Callee != was.Callee:
		lost.Fate, lost.Detail = report.CallRenamed, fmt.Sprintf("%s is now %s", callee, parse(now.Callee))
	default:
		lost.Fate, lost.Detail = report.CallShifted, fmt.Sprintf("the call moved by %+d within its function", now.Offset-was.Offset)
	}
	if lost.Fate != report.CallDeleted {
		lost.Line += now.Offset
	}
	return lost
}

// Check says how much of a profile still matches the source. Of several subjects it reports the stalest, and
// warns of the others that are below least.
func Check(ctx context.Context, v *variant.Variant, subjects []Subject, least float64) (*report.Report, error) {
	var reports []*report.Report
	for _, s := range subjects {
		f, err := newFit(ctx, v, s)
		if err != nil {
			return nil, err
		}
		var moves plan
		if f.matched() < 1 {
			if moves, err = f.plan(ctx, ""); err != nil {
				return nil, err
			}
		}
		reports = append(reports, f.report(moves))
	}
	slices.SortStableFunc(reports, func(a, b *report.Report) int { return cmp.Compare(*a.PGO.Matched, *b.PGO.Matched) })
	r := reports[0]
	r.PGO.Min = least
	for _, other := range reports[1:] {
		r.Warnings = append(r.Warnings, other.Warnings...)
		if matched := *other.PGO.Matched; matched < least {
			r.Warnings = append(r.Warnings, report.Warningf("pgo-stale", "%s is stale too: %.0f%% of it matches", other.PGO.Profile, 100*matched))
		}
	}
	return r, nil
}

// CheckBinary says whether a profile was applied to a Go binary.
func CheckBinary(v *variant.Variant, path string) (*report.Report, error) {
	info, err := buildinfo.ReadFile(v.Path(path))
	if err != nil {
		return nil, report.Errorf("usage", "%s is not a Go binary: give a binary or a main package, and name a profile with -pgo FILE", path)
	}
	pgo := &report.PGO{Package: info.Path, Binary: path, Applied: new(bool)}
	for _, setting := range info.Settings {
		if setting.Key == "-pgo" && setting.Value != "" && setting.Value != "off" {
			*pgo.Applied, pgo.Profile = true, setting.Value
		}
	}
	return &report.Report{PGO: pgo}, nil
}

// Rebase rewrites a profile so that it names today's calls, and saves it to output, or else in place. Rev, if
// given, is the revision whose source the profile matched.
func Rebase(ctx context.Context, v *variant.Variant, s Subject, rev, output string) (*report.Report, error) {
	f, err := newFit(ctx, v, s)
	if err != nil {
		return nil, err
	}
	moves, err := f.plan(ctx, rev)
	if err != nil {
		return nil, err
	}
	r := f.report(moves)
	f.graph = f.graph.moved(moves.of)
	after := f.matched()
	r.PGO.MatchedBefore, r.PGO.Matched, r.PGO.Moved = r.PGO.Matched, &after, len(moves)
	if len(moves) == 0 && output == "" {
		return r, nil
	}
	output = cmp.Or(output, r.PGO.Profile)
	r.Outputs = []report.Output{{Kind: "profile", Path: output}}
	return r, f.graph.save(v.Path(output))
}

// Staled warns of each default.pgo that the edits from before to after make less of a match. It has no error to
// give: a profile that cannot be checked is no reason to hold the edits up.
func Staled(ctx context.Context, before, after *variant.Variant) []report.Warning {
	pkgs, _ := list(ctx, before, "-e", "work")
	changes, _ := variant.Diff(before, after)
	edited := map[string]bool{}
	for _, pkg := range pkgs {
		edited[pkg.ImportPath] = slices.ContainsFunc(changes, func(c variant.FileChange) bool { return filepath.Dir(c.Path) == pkg.Dir })
	}
	var warnings []report.Warning
	for _, s := range withProfiles(slices.DeleteFunc(pkgs, notMain)) {
		if !edited[s.Main.ImportPath] && !slices.ContainsFunc(s.Main.Deps, func(path string) bool { return edited[path] }) {
			continue
		}
		old, oldErr := newFit(ctx, before, s)
		updated, newErr := newFit(ctx, after, s)
		if oldErr != nil || newErr != nil || updated.matched() >= old.matched() {
			continue
		}
		warnings = append(warnings, report.Warningf("pgo-stale",
			"these edits stale %s: %.1f%% of its hot calls match the source, down from %.1f%%; carry it over with 'hone pgo rebase %s', or record a new one",
			before.Rel(s.Profile), 100*updated.matched(), 100*old.matched(), s.Main.ImportPath))
	}
	return warnings
}
