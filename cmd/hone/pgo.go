package main

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/pgo"
	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/report"
)

var pgoBuildCommand = &command{
	name:    "pgo build",
	usage:   "[-o FILE] [flags] TARGET... [-- ARGS]",
	summary: "make default.pgo",
	doc: `
Pgo build merges the CPU profiles of the targets, and writes default.pgo beside
the main package. The file holds one sample for each call edge: it is small, has
no paths or labels, and means to the compiler just what the full merge would.
` + targetsDoc,
	program: true,
	define: func(flags *flag.FlagSet) job {
		var options pgo.BuildOptions
		targetFlags := newTargetFlags(flags)
		flags.StringVar(&options.Output, "o", "", "write the profile to `file`")
		flags.StringVar(&options.Main, "main", "", "the main `package` that the profile is for, if there are several")
		flags.BoolVar(&options.Force, "force", false, "replace a good profile even by one with next to no samples, or of other code")
		flags.Func("weights", "multiply each target's samples by these `numbers`, such as 3,1", func(list string) error {
			for text := range strings.SplitSeq(list, ",") {
				weight, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
				if err != nil {
					return usageErrorf("%q is not a number", text)
				}
				options.Weights = append(options.Weights, weight)
			}
			return nil
		})
		return func(ctx context.Context, s *session) (*report.Report, error) {
			check := s.checkOutput
			if options.Force || filepath.Ext(options.Output) == ".pgo" {
				check = checkWritable // it may be rebuilt from itself
			}
			if err := check("-o", options.Output); err != nil {
				return nil, err
			}
			targets, recordOptions, err := targetFlags.parse(s)
			if err != nil {
				return nil, err
			}
			options.Record = recordOptions
			return pgo.Build(ctx, s.tree, targets, options)
		}
	},
}

var pgoCheckCommand = &command{
	name:    "pgo check",
	usage:   "[-min SHARE] [flags] [PACKAGES | BINARY]",
	summary: "say whether default.pgo still matches the source",
	doc: `
Pgo check reports how much of a profile's hot call weight still matches a call
in your source, and lists the calls that were shifted, renamed or deleted. One
line added above a call is enough to lose it, and the go command says nothing.
It exits with 1 below -min.

Given a binary, it says whether a profile was applied, and exits with 1 if not.
`,
	define: func(flags *flag.FlagSet) job {
		file := profileFlag(flags)
		least := flags.Float64("min", pgo.DefaultMin, "fail if less than this `share` matches")
		return func(ctx context.Context, s *session) (*report.Report, error) {
			if !(*least >= 0 && *least <= 1) {
				return nil, usageErrorf("-min is a share between 0 and 1, such as %v", pgo.DefaultMin)
			}
			r, err := checkPGO(ctx, s, *file, *least)
			if err != nil {
				return nil, err
			}
			if p := r.PGO; p.Matched != nil && *p.Matched < *least || p.Applied != nil && !*p.Applied && *least > 0 {
				return r, errGate
			}
			return r, nil
		}
	},
}

func checkPGO(ctx context.Context, s *session, file string, least float64) (*report.Report, error) {
	if len(s.args) == 1 {
		if info, err := os.Stat(s.args[0]); err == nil && !info.IsDir() {
			return pgo.CheckBinary(s.args[0])
		}
	}
	subjects, err := pgo.FindSubjects(ctx, s.tree, s.args, file)
	if err != nil {
		return nil, err
	}
	return pgo.Check(ctx, s.tree, subjects, least)
}

var pgoRebaseCommand = &command{
	name:    "pgo rebase",
	usage:   "[flags] [PACKAGE]",
	summary: "carry default.pgo across edits",
	doc: `
Pgo rebase rewrites a profile to match the source, with no new recording. It
moves the calls that were shifted, and follows plain renames of functions, types
and packages. Where git knows the source that the profile matched, that settles
any doubt.
`,
	define: func(flags *flag.FlagSet) job {
		file := profileFlag(flags)
		output := flags.String("o", "", "write the profile to `file`, not in place")
		rev := flags.String("rev", "", "the profile matched the source at this git `revision` (default: where it was last committed)")
		return func(ctx context.Context, s *session) (*report.Report, error) {
			if err := checkWritable("-o", *output); err != nil {
				return nil, err
			}
			subject, err := oneSubject(ctx, s, *file)
			if err != nil {
				return nil, err
			}
			return pgo.Rebase(ctx, s.tree, subject, *rev, *output)
		}
	},
}

var pgoMeasureCommand = &command{
	name:    "pgo measure",
	usage:   "[flags] [PACKAGE] [-- ARGS]",
	summary: "say whether default.pgo helps",
	doc: `
Pgo measure compares PGO off with on: on the benchmarks of the main package and
of the module's packages that it imports, or, with -- ARGS, on the program itself.
It gives each effect and their geometric mean, the change in the binary's size,
and the calls that PGO inlined or devirtualized.
`,
	program: true,
	define: func(flags *flag.FlagSet) job {
		file := profileFlag(flags)
		load := flags.String("load", "", "run the shell `command` as the load on the program")
		selection := selectionFlags(flags)
		measuring := newMeasureFlags(flags)
		// PGO's usual gain is a few percent, which the threshold for a patch would call nothing.
		measuring.threshold = pgo.DefaultThreshold
		flags.Lookup("threshold").Usage = "count as a change only what exceeds this `fraction`, such as 0.05 or 5% (default 2%)"
		return func(ctx context.Context, s *session) (*report.Report, error) {
			if err := s.checkOutput("-samples", measuring.samples); err != nil {
				return nil, err
			}
			subject, err := oneSubject(ctx, s, *file)
			if err != nil {
				return nil, err
			}
			r, err := pgo.Measure(ctx, s.tree, subject, pgo.MeasureOptions{
				Prove: prove.Options{Selection: *selection, Threshold: measuring.threshold, Progress: s.progress},
				Args:  s.programArgs, Load: *load, Budget: measuring.budget,
			})
			if err != nil {
				return nil, err
			}
			return r, measuring.saveSamples(r)
		}
	},
}

func profileFlag(flags *flag.FlagSet) *string {
	return flags.String("pgo", "", "use the profile in `file`, not the package's default.pgo")
}

func oneSubject(ctx context.Context, s *session, file string) (pgo.Subject, error) {
	subjects, err := pgo.FindSubjects(ctx, s.tree, s.args, file)
	if err != nil {
		return pgo.Subject{}, err
	}
	if len(subjects) > 1 {
		return pgo.Subject{}, usageErrorf("%d programs here have a profile: name one, such as %s", len(subjects), subjects[0].Main.ImportPath)
	}
	return subjects[0], nil
}
