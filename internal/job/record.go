package job

import (
	"context"
	"flag"

	"github.com/hone/hone/internal/report"
)

var recordCommand = &Command{
	Name:    "record",
	Usage:   "-o DIR [flags] [TARGET...] [-- ARGS]",
	Summary: "save profiles for later",
	Doc: `
Record takes profiles from the targets and saves them in DIR, as ordinary pprof
files beside a manifest.json. DIR is then a target for diagnose, fix, compare
and pgo build. A recording that is already in DIR is replaced.
` + targetsDoc,
	Program: true,
	define: func(flags *flag.FlagSet) work {
		targets := newTargetFlags(flags)
		targets.options.Held = true
		flags.StringVar(&targets.options.Dir, "o", "", "save the recording in `dir`")
		return func(ctx context.Context, j *Job) (*report.Report, error) {
			if targets.options.Dir == "" {
				return nil, usageErrorf("record needs -o DIR, the folder in which to save the profiles")
			}
			recording, err := targets.take(ctx, j)
			if err != nil {
				return nil, err
			}
			return &report.Report{
				Outputs:  []report.Output{{Kind: "recording", Path: targets.options.Dir}},
				Warnings: recording.Warnings,
			}, nil
		}
	},
}
