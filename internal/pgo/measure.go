package pgo

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// DefaultThreshold is the least change that counts as an effect of PGO.
const DefaultThreshold = 0.02

// MeasureOptions say how to compare a program without and with its profile.
type MeasureOptions struct {
	// Prove holds the selection, the threshold and the progress. Measure chooses the packages.
	Prove prove.Options
	// Args, if not nil, says to time the program itself, under Load if there is one.
	Args []string
	Load string
	// Budget is the time for measuring, once both sides are compiled.
	Budget time.Duration
}

// Measure compares PGO off with on: in speed, in size, and in what the compiler decided.
func Measure(ctx context.Context, v *variant.Variant, s Subject, options MeasureOptions) (*report.Report, error) {
	f, err := newFit(ctx, v, s)
	if err != nil {
		return nil, err
	}
	r := f.report(nil)
	r.PGO.Lost = nil
	if matched := *r.PGO.Matched; matched < DefaultMin {
		r.Warnings = append(r.Warnings, report.Warningf("pgo-stale", "only %.0f%% of the profile matches the source: run 'hone pgo rebase', or record a new one", 100*matched))
	}
	off, on := v.WithFlags("-pgo=off"), v.WithFlags("-pgo="+s.Profile)
	options.Prove.Progress.Step("compiling without and with the profile (the first time, the standard library too)", 0, 0)
	if err := f.compareBuilds(ctx, off, on, r.PGO); err != nil {
		return nil, err
	}
	if options.Args != nil || options.Load != "" {
		options.Prove.Packages = []string{s.Main.ImportPath}
		options.Prove.Program = &prove.Program{Package: s.Main, Args: options.Args, Load: options.Load}
	} else if options.Prove.Packages, on, err = f.benchmarkBuild(ctx, on); err != nil {
		return nil, err
	}
	if options.Prove.Packages == nil {
		r.Proof = &report.Proof{Outcome: report.Unmeasured, Summary: "the program's packages have no benchmark: write one, or time the program with '-- ARGS'"}
	} else {
		question := prove.Question{Old: off, New: on, Checks: prove.Checks{Speed: true}, Deadline: time.Now().Add(options.Budget)}
		answer, err := prove.New(options.Prove).Prove(ctx, question)
		if err != nil {
			return nil, err
		}
		r.Proof = &report.Proof{Outcome: answer.Proof.Outcome, Summary: answer.Proof.Summary}
		r.Measurements, r.Warnings = answer.Measurements, append(r.Warnings, answer.Warnings...)
	}
	r.PGO.Geomean = geomean(r.Measurements)
	r.Proof.Summary = conclusion(r.Proof)
	return r, nil
}

// benchmarkBuild returns the packages whose benchmarks count, and the variant that builds them with the profile.
// It compiles them too, so that the budget is left for measuring.
func (f *fit) benchmarkBuild(ctx context.Context, on *variant.Variant) ([]string, *variant.Variant, error) {
	var paths []string
	for _, pkg := range f.program.built {
		if f.program.owns(pkg) && record.DeclaresBenchmark(f.variant, pkg) {
			paths = append(paths, pkg.ImportPath)
		}
	}
	if slices.Sort(paths); slices.Contains(paths, f.Main.ImportPath) {
		dir, err := f.variant.TempDir("pgo")
		if err != nil {
			return nil, nil, err
		}
		renamed := filepath.Join(dir, defaultName)
		if err := f.graph.withPackageRenamed("main", f.Main.ImportPath).save(renamed); err != nil {
			return nil, nil, err
		}
		on = f.variant.WithFlags("-pgo=" + renamed)
	}
	g, err := on.Go()
	if err == nil && paths != nil {
		_, err = g.Output(ctx, "list", append([]string{"-export", "-test", "-f={{.Name}}"}, paths...)...)
	}
	return paths, on, err
}

// compareBuilds builds the program on both sides, and notes the sizes and the compiler's decisions.
func (f *fit) compareBuilds(ctx context.Context, off, on *variant.Variant, pgo *report.PGO) error {
	var logging []string
	for _, pkg := range f.program.built {
		if f.program.owns(pkg) {
			logging = append(logging, "-gcflags="+pkg.ImportPath+"=-m -d=pgodebug=1")
		}
	}
	slices.Sort(logging)
	if m := f.Main.Module; m != nil { // keeps the command line short
		logging = slices.DeleteFunc(logging, func(flag string) bool { return strings.HasPrefix(flag, "-gcflags="+m.Path+"/") })
		logging = append(logging, "-gcflags="+m.Path+"/...=-m -d=pgodebug=1")
	}
	before, _, err := f.link(ctx, off)
	if err != nil {
		return err
	}
	after, log, err := f.link(ctx, on.WithFlags(logging...))
	pgo.SizeBefore, pgo.SizeAfter, pgo.Decisions = before, after, f.decisions(log)
	return err
}

// link returns the size of the program as go build makes it, and what the compiler printed.
func (f *fit) link(ctx context.Context, v *variant.Variant) (size int64, log string, err error) {
	g, err := v.Go()
	if err != nil {
		return 0, "", err
	}
	dir, err := v.TempDir("size")
	if err != nil {
		return 0, "", err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "program")
	var output bytes.Buffer
	cmd := g.Command(ctx, "build", "-o", binary, f.Main.ImportPath)
	cmd.Stderr = &output
	if err := gocmd.Run(cmd); ctx.Err() != nil {
		return 0, "", ctx.Err()
	} else if err != nil {
		const shown = 2000
		return 0, "", report.Errorf("build", "%s does not build:\n%s", f.Main.ImportPath, output.Bytes()[max(0, output.Len()-shown):])
	}
	info, err := os.Stat(binary)
	if err != nil {
		return 0, "", err
	}
	return info.Size(), output.String(), nil
}

var (
	inlinedLine       = regexp.MustCompile(`(?m)^hot-budget check allows inlining for call (?P<callee>.+) \(cost \d+\) at (?P<file>.+?):(?P<line>\d+):\d+ in function `)
	devirtualizedLine = regexp.MustCompile(`(?m)^(?P<file>.+?):(?P<line>\d+):\d+: PGO devirtualizing \w+ call .+ to (?P<callee>.+?)\r?$`)
)

// decisions reads the compiler's log. It repeats a decision wherever the caller is inlined in turn.
func (f *fit) decisions(log string) []report.Decision {
	decisions := []report.Decision{}
	for action, pattern := range map[string]*regexp.Regexp{report.Inlined: inlinedLine, report.Devirtualized: devirtualizedLine} {
		for _, m := range pattern.FindAllStringSubmatch(log, -1) {
			file := m[pattern.SubexpIndex("file")]
			if !filepath.IsAbs(file) {
				file = filepath.Join(f.variant.Dir(), file)
			}
			line, _ := strconv.Atoi(m[pattern.SubexpIndex("line")]) // the pattern admits only digits
			callee := profile.StripTypeArguments(m[pattern.SubexpIndex("callee")])
			decisions = append(decisions, report.Decision{Action: action, Callee: callee, File: f.variant.Rel(file), Line: line})
		}
	}
	slices.SortFunc(decisions, func(a, b report.Decision) int {
		// The user's own files come before those that were inlined into them.
		outside := func(d report.Decision) string { return strconv.FormatBool(!filepath.IsLocal(d.File)) }
		return cmp.Or(cmp.Compare(outside(a), outside(b)), cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Action, b.Action), cmp.Compare(a.Callee, b.Callee))
	})
	return slices.Compact(decisions)
}

// geomean returns the geometric mean of the ratios of time, or 0 if there are none.
func geomean(measurements []report.Measurement) float64 {
	var logs, n float64
	for _, m := range measurements {
		if m.Unit == report.UnitTime && m.Ratio > 0 {
			logs, n = logs+math.Log(m.Ratio), n+1
		}
	}
	if n == 0 {
		return 0
	}
	return math.Exp(logs / n)
}

func conclusion(p *report.Proof) string {
	switch p.Outcome {
	case report.Better:
		return "PGO helps: " + p.Summary
	case report.Worse:
		return "PGO hurts: " + p.Summary
	case report.Same:
		return "PGO gains nothing here: " + p.Summary
	case report.Inconclusive:
		return "PGO gains nothing that could be told from noise: " + p.Summary + "; a larger -budget or a quieter machine may settle it"
	case report.Broken:
		return "with PGO " + p.Summary
	}
	return "PGO's effect is unknown, as " + p.Summary
}
