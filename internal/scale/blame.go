package scale

import (
	"cmp"
	"fmt"
	"go/ast"
	"path"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

const (
	// exactLimit is the exponent above which exact counts are superlinear. Over the usual sizes n log n fits to 1.15, and n log² n to 1.3.
	exactLimit = 1.45
	// roughLimit is the same for time, and for bytes, which grow in steps.
	roughLimit = 1.6
	// shownLimit is enough for either where the source shows the work to be quadratic.
	shownLimit = 1.35
	// repeated is the exponent from which the number of calls counts as growing with the input.
	repeated = 0.6
	// leastShare is the least share, at the largest size, that is reported.
	leastShare = 0.01
)

// A suspect is a step of a path whose cost grows faster than the input.
type suspect struct {
	depth    int
	fit      report.Fit
	evidence string // what was fitted, as the subject of a sentence
}

// suspectIn returns the outermost step at which a path's cost is superlinear.
func (s *series) suspectIn(metric report.Metric, p diagnose.Path, explained []report.Finding) (suspect, bool) {
	for depth, step := range slices.Backward(p.Steps) {
		if fit, ok := s.counted(func(c counts) float64 { return slices.Max(c.on(step)) }); ok && fit.Exponent >= exactLimit {
			return suspect{depth, fit, "the number of statements executed"}, true
		}
	}
	step := p.Steps[0]
	fit, ok := fitPower(s.costs(metric, func(other diagnose.Path) bool {
		return other.Steps[0].Location == step.Location && (other.Callee.Name == "") == (p.Callee.Name == "")
	}))
	shown := slices.ContainsFunc(explained, func(f report.Finding) bool { return explains(f, p) })
	if !ok || fit.Exponent < shownLimit || fit.Exponent < roughLimit && !shown {
		return suspect{}, false
	}
	if metric == report.AllocSpace {
		return suspect{0, fit, "the number of bytes allocated"}, fit.Low > 1
	}
	// The first block says how often the line is reached. A later one is of a closure on it.
	calls, ok := s.counted(func(c counts) float64 { return c.on(step)[0] })
	if !ok || calls.Exponent < repeated || !canBeLinear(p.Callee) || !shown && (fit.Exponent-calls.Exponent < 0.5 || fit.Low <= 1) {
		return suspect{}, false
	}
	return suspect{0, fit, "the time in " + path.Base(p.Callee.String())}, true
}

// canBeLinear reports whether one call can cost more as the input grows, other than by missing the cache more often.
func canBeLinear(callee profile.Symbol) bool {
	name := strings.ToLower(callee.Name)
	if callee.Package == "runtime" {
		return slices.ContainsFunc([]string{"memmove", "concat", "typedslicecopy", "slicebytetostring", "stringtoslice", "memclr", "makeslice"},
			func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	return name != "" && callee.Package != "container/heap" && !strings.HasPrefix(callee.Package, "internal/runtime") && !strings.HasPrefix(callee.Package, "sync") &&
		!strings.Contains(name, "search")
}

// repeater returns the depth of the step that repeats a suspect's work. That is
// its caller if the suspect answers a question, such as a size or a search, that is asked again and again.
func (s *series) repeater(p diagnose.Path, depth int) int {
	step := p.Steps[depth]
	calls, ok := s.counted(func(c counts) float64 { return c.calls(step) })
	if ok && calls.Exponent >= repeated && depth+1 < len(p.Steps) && answers(step.Syntax.DeclAt(step.Line)) {
		return depth + 1
	}
	return depth
}

// answers reports whether a function returns more than an error.
func answers(decl *ast.FuncDecl) bool {
	if decl.Type.Results.NumFields() == 0 {
		return false
	}
	first, ok := decl.Type.Results.List[0].Type.(*ast.Ident)
	return !ok || first.Name != "error"
}

// findings returns a finding for each function that repeats superlinear work.
// Where a diagnosis explained the same path, its finding gives the place and the advice.
func (s *series) findings(explained []report.Finding) []report.Finding {
	var findings []report.Finding
	for _, metric := range []report.Metric{report.CPU, report.AllocSpace} {
		paths := slices.SortedStableFunc(slices.Values(s.largest().paths[metric]), func(a, b diagnose.Path) int { return cmp.Compare(b.Share, a.Share) })
		for _, p := range paths {
			found, ok := s.suspectIn(metric, p, explained)
			if !ok {
				continue
			}
			f := s.place(p, found, explained)
			if slices.ContainsFunc(findings, func(other report.Finding) bool { return other.Function == f.Function }) {
				continue
			}
			blamed := func(other diagnose.Path) bool {
				found, ok := s.suspectIn(metric, other, explained)
				return ok && s.place(other, found, explained).Function == f.Function
			}
			if f.Share, _ = s.largest().share(metric, blamed); f.Share >= leastShare {
				s.describe(&f, metric, found, blamed)
				findings = append(findings, f)
			}
		}
	}
	return findings
}

func explains(f report.Finding, p diagnose.Path) bool {
	return f.Cause == report.Quadratic && through(f.Function)(p)
}

func (s *series) place(p diagnose.Path, found suspect, explained []report.Finding) report.Finding {
	for _, f := range explained {
		if explains(f, p) {
			return report.Finding{Function: f.Function, File: f.File, Line: f.Line, Source: f.Source, Summary: f.Summary, Advice: f.Advice, Related: f.Related, Callers: f.Callers}
		}
	}
	depth := s.repeater(p, found.depth)
	at := p.Steps[depth]
	f := report.Finding{
		Function: at.Function, File: at.File, Line: at.Line, Source: at.Source,
		Summary: "the work for each item grows with the number of items",
		Advice:  "Find what is walked or copied again for each item. Keep a running result, index it in a map, or do it once at the end.",
	}
	for _, plain := range explained {
		if plain.File == at.File && plain.Line == at.Line && (plain.Cause == report.StringBuilding || plain.Cause == report.Copying) {
			f.Summary, f.Advice = plain.Summary, plain.Advice
		}
	}
	if walker := p.Steps[found.depth].Location; depth != found.depth {
		f.Summary = fmt.Sprintf("%s is called for each item, and its work grows with their number", path.Base(walker.Function))
		walker.Note = "the work that is repeated"
		f.Related = []report.Location{walker}
	}
	return f
}

func (s *series) describe(f *report.Finding, metric report.Metric, found suspect, blamed func(diagnose.Path) bool) {
	f.Cause, f.Metric, f.Fit, f.Workload = report.Quadratic, metric, &found.fit, s.name
	// The size at which the share is nearest a half says most about where it crosses. A share of all or nothing says only "beyond the sizes".
	const extreme = 0.01
	anchor, share := s.largest(), f.Share
	for _, p := range s.points {
		if other, _ := p.share(metric, blamed); other > 0 && other*(1-other) > share*(1-share) {
			anchor, share = p, other
		}
	}
	if share > 1-extreme {
		anchor, share = s.points[0], 1-extreme
	}
	f.Takeover = takeover(anchor.size, share, max(found.fit.Exponent, exactLimit))
	when := fmt.Sprintf("takes over from a size of about %.0f", f.Takeover)
	if f.Takeover < float64(s.points[0].size) {
		when = fmt.Sprintf("has taken over before the smallest size, at about %.0f or less", f.Takeover)
	}
	f.Summary += fmt.Sprintf("; %s grows as n^%.2f (%.2f to %.2f), and this cost %s", found.evidence, f.Exponent, f.Low, f.High, when)
}

// rank sorts findings by share, and keeps each line once, for the benchmark in which it weighs most.
func rank(findings []report.Finding) []report.Finding {
	slices.SortStableFunc(findings, func(a, b report.Finding) int { return cmp.Compare(b.Share, a.Share) })
	seen := map[string]bool{}
	return slices.DeleteFunc(findings, func(f report.Finding) bool {
		key := fmt.Sprint(f.File, ":", f.Line)
		repeat := seen[key]
		seen[key] = true
		return repeat
	})
}
