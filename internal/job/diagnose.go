package job

import (
	"context"
	"flag"

	"github.com/hone/hone/internal/diagnose"
	"github.com/hone/hone/internal/fix"
	"github.com/hone/hone/internal/propose"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

var diagnoseCommand = &Command{
	Name:    "diagnose",
	Usage:   "[flags] [TARGET...] [-- ARGS]",
	Summary: "say where the cost goes, and why",
	Doc: `
Diagnose says what limits a program (the collector, the kernel, contention or its
own code), and ranks the lines of your code that are behind it, each with its
cause, its callers and what to do. It changes nothing.

It needs no source. Run in the program's module, it also shows the lines, gives the
compiler's reasons for escapes, and looks for quadratic work, unused work and a
round trip for each item. If the program was built from another commit, name it
with -rev.
` + targetsDoc,
	SARIF:   true,
	Program: true,
	define: func(flags *flag.FlagSet) work {
		targets := newTargetFlags(flags)
		targets.options.Held = true
		var options diagnose.Options
		flags.StringVar(&options.Rev, "rev", "", "the git `revision` that the profiled program was built from")
		flags.IntVar(&options.Top, "top", diagnose.DefaultTop, "report at most `n` findings")
		return func(ctx context.Context, j *Job) (*report.Report, error) {
			options.Page, options.Progress = j.Page, j.Progress
			return diagnoseTargets(ctx, j, targets, options)
		}
	},
}

func diagnoseTargets(ctx context.Context, j *Job, targets *targetFlags, options diagnose.Options) (*report.Report, error) {
	if options.Top < 1 {
		return nil, usageErrorf("-top takes a number of findings, 1 or more")
	}
	// A mistyped revision must not cost a recording of production.
	if options.Rev != "" {
		if _, err := j.tree.AtRevision(ctx, options.Rev); err != nil {
			return nil, err
		}
	}
	recording, err := targets.take(ctx, j)
	if err != nil {
		return nil, err
	}
	var outputs []report.Output
	if recording.Dir != "" {
		outputs = []report.Output{{Kind: "recording", Path: recording.Dir}}
	}
	result, err := diagnose.Run(ctx, j.tree, recording, options)
	if err != nil && outputs != nil {
		return &report.Report{Outputs: outputs}, err
	}
	if err != nil {
		return nil, err
	}
	if j.Diffs {
		j.suggestRewrites(ctx, result)
	}
	r := result.Report()
	r.Outputs = outputs
	j.offerFirstBenchmarks(ctx, r, recording)
	return r, nil
}

// suggestRewrites gives each finding that a rule can rewrite the diff of that rewrite. It proves nothing.
func (j *Job) suggestRewrites(ctx context.Context, diagnosis *diagnose.Result) {
	root := variant.Root(ctx, j.Dir)
	for i, f := range diagnosis.Findings {
		if patch, err := fix.NewPatch(ctx, j.tree, j.tree.With(propose.Rewrite(j.tree, diagnosis, f))); err == nil && patch.Root == root {
			diagnosis.Findings[i].Diff = patch.Diff()
		}
	}
}
