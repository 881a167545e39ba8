package main

import (
	"context"
	"flag"

	"github.com/hone/hone/internal/report"
)

var recordCommand = &command{
	name:    "record",
	usage:   "-o DIR [flags] [TARGET...] [-- ARGS]",
	summary: "save profiles for later",
	doc: `
Record takes profiles from the targets and saves them in DIR, as ordinary pprof
files beside a manifest.json. DIR is then a target for diagnose, fix, compare
and pgo build. A recording that is already in DIR is replaced.
` + targetsDoc,
	program: true,
	define: func(flags *flag.FlagSet) job {
		targets := newTargetFlags(flags)
		flags.StringVar(&targets.options.Dir, "o", "", "save the recording in `dir`")
		return func(ctx context.Context, s *session) (*report.Report, error) {
			if targets.options.Dir == "" {
				return nil, usageErrorf("record needs -o DIR, the folder in which to save the profiles")
			}
			recording, err := targets.take(ctx, s)
			if err != nil {
				return nil, err
			}
			return &report.Report{
				Outputs:  []report.Output{{Kind: "recording", Path: recording.Dir}},
				Warnings: recording.Warnings,
			}, nil
		}
	},
}
