package job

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

var pgoBuildCommand = &Command{
	Name:    "pgo build",
	Usage:   "[-o FILE] [flags] TARGET... [-- ARGS]",
	Summary: "make default.pgo",
	Doc: `
Pgo build merges the CPU profiles of the targets, and writes default.pgo beside
the main package. The file holds one sample for each call edge: it is small, has
no paths or labels, and means to the compiler just what the full merge would.
` + targetsDoc,
	Program: true,
	define: func(flags *flag.FlagSet) work {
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
		return func(ctx context.Context, j *Job) (*report.Report, error) {
			check := j.CheckOutput
			if options.Force || filepath.Ext(options.Output) == ".pgo" {
				check = j.checkWritable // it may be rebuilt from itself
			}
			if err := check("-o", options.Output); err != nil {
				return nil, err
			}
			targets, recordOptions, err := targetFlags.parse(j)
			if err != nil {
				return nil, err
			}
			options.Record = recordOptions
			return pgo.Build(ctx, j.tree, targets, options)
		}
	},
}

var pgoCheckCommand = &Command{
	Name:    "pgo check",
	Usage:   "[-min SHARE] [flags] [PACKAGES | BINARY]",
	Summary: "say whether default.pgo still matches the source",
	Doc: `
Pgo check reports how much of a profile's hot call weight still matches a call
in your source, and lists the calls that were shifted, renamed or deleted. One
line added above a call is enough to lose it, and the go command says nothing.
It exits with 1 below -min.

Given a binary, it says whether a profile was applied, and exits with 1 if not.
`,
	define: func(flags *flag.FlagSet) work {
		file := profileFlag(flags)
		least := flags.Float64("min", pgo.DefaultMin, "fail if less than this `share` matches")
		return func(ctx context.Context, j *Job) (*report.Report, error) {
			if !(*least >= 0 && *least <= 1) {
				return nil, usageErrorf("-min is a share between 0 and 1, such as %v", pgo.DefaultMin)
			}
			r, err := checkPGO(ctx, j, *file, *least)
			if err != nil {
				return nil, err
			}
			if p := r.PGO; p.Matched != nil && *p.Matched < *least || p.Applied != nil && !*p.Applied && *least > 0 {
				return r, ErrGate
			}
			return r, nil
		}
	},
}

func checkPGO(ctx context.Context, j *Job, file string, least float64) (*report.Report, error) {
	if len(j.Targets) == 1 {
		if info, err := os.Stat(j.Path(j.Targets[0])); err == nil && !info.IsDir() {
			return pgo.CheckBinary(j.tree, j.Targets[0])
		}
	}
	subjects, err := pgo.FindSubjects(ctx, j.tree, j.Targets, file)
	if err != nil {
		return nil, err
	}
	return pgo.Check(ctx, j.tree, subjects, least)
}

var pgoRebaseCommand = &Command{
	Name:    "pgo rebase",
	Usage:   "[flags] [PACKAGE]",
	Summary: "carry default.pgo across edits",
	Doc: `
Pgo rebase rewrites a profile to match the source, with no new recording. It
moves the calls that were shifted, and follows plain renames of functions, types
and packages. Where git knows the source that the profile matched, that settles
any doubt.
`,
	define: func(flags *flag.FlagSet) work {
		file := profileFlag(flags)
		output := flags.String("o", "", "write the profile to `file`, not in place")
		rev := flags.String("rev", "", "the profile matched the source at this git `revision` (default: where it was last committed)")
		return func(ctx context.Context, j *Job) (*report.Report, error) {
			if err := j.checkWritable("-o", *output); err != nil {
				return nil, err
			}
			subject, err := oneSubject(ctx, j, *file)
			if err != nil {
				return nil, err
			}
			return pgo.Rebase(ctx, j.tree, subject, *rev, *output)
		}
	},
}

var pgoMeasureCommand = &Command{
	Name:    "pgo measure",
	Usage:   "[flags] [PACKAGE] [-- ARGS]",
	Summary: "say whether default.pgo helps",
	Doc: `
Pgo measure compares PGO off with on: on the benchmarks of the main package and
of the module's packages that it imports, or, with -- ARGS, on the program itself.
It gives each effect and their geometric mean, the change in the binary's size,
and the calls that PGO inlined or devirtualized.
`,
	Program: true,
	define: func(flags *flag.FlagSet) work {
		file := profileFlag(flags)
		load := flags.String("load", "", "run the shell `command` as the load on the program")
		selection := selectionFlags(flags)
		measuring := newMeasureFlags(flags)
		// PGO's usual gain is a few percent, which the threshold for a patch would call nothing.
		measuring.threshold = pgo.DefaultThreshold
		flags.Lookup("threshold").Usage = "count as a change only what exceeds this `fraction`, such as 0.05 or 5% (default 2%)"
		return func(ctx context.Context, j *Job) (*report.Report, error) {
			if err := j.CheckOutput("-samples", measuring.samples); err != nil {
				return nil, err
			}
			subject, err := oneSubject(ctx, j, *file)
			if err != nil {
				return nil, err
			}
			r, err := pgo.Measure(ctx, j.tree, subject, pgo.MeasureOptions{
				Prove: prove.Options{Selection: *selection, Threshold: measuring.threshold, Progress: j.Progress},
				Args:  j.Args, Load: *load, Budget: measuring.budget,
			})
			if err != nil {
				return nil, err
			}
			return r, measuring.saveSamples(j, r)
		}
	},
}

func profileFlag(flags *flag.FlagSet) *string {
	return flags.String("pgo", "", "use the profile in `file`, not the package's default.pgo")
}

func oneSubject(ctx context.Context, j *Job, file string) (pgo.Subject, error) {
	subjects, err := pgo.FindSubjects(ctx, j.tree, j.Targets, file)
	if err != nil {
		return pgo.Subject{}, err
	}
	if len(subjects) > 1 {
		return pgo.Subject{}, usageErrorf("%d programs here have a profile: name one, such as %s", len(subjects), subjects[0].Main.ImportPath)
	}
	return subjects[0], nil
}
