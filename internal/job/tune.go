package job

import (
	"context"
	"flag"
	"regexp"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/tune"
)

var tuneCommand = &Command{
	Name:    "tune",
	Usage:   "[-memory SIZE] [-load CMD] PACKAGE -- ARGS | URL",
	Summary: "find the runtime settings that are measured to help a program",
	Doc: `Tune runs a main package under the settings that a model of the collector
suggests, in pairs with today's, and confirms the best on fresh runs. It searches
GOGC, GOMEMLIMIT, GOMAXPROCS and the toolchain's collector experiments. The advice
saves CPU time within -memory, and is empty if nothing was measured to win.

With -load the program is a server: the load starts when it has settled, and the
server is stopped when the load ends. If the load runs for a fixed time, as fast as
it can, say with -ops how much work it did.

A live net/http/pprof server cannot be restarted, so it gets the model's estimate.`,
	Program: true,
	define: func(flags *flag.FlagSet) work {
		options := tune.Options{Threshold: measure.DefaultThreshold}
		var targets *targetFlags
		declareExcept(flags, []string{"bench", "run", "skip", "short", "trace", "label"}, func(all *flag.FlagSet) { targets = newTargetFlags(all) })
		flags.Func("memory", "stay within this `size`, such as 512MiB (default the cgroup's limit, or else twice today's peak)", func(text string) (err error) {
			options.Memory, err = tune.ParseSize(text)
			return err
		})
		flags.Func("ops", "take the count of work done from the last output that matches `regexp`, or from its first group", func(text string) (err error) {
			options.Ops, err = regexp.Compile(text)
			return err
		})
		thresholdFlag(flags, &options.Threshold)
		budgetFlag(flags, &options.Budget, "2m30s, or 20 runs if that is longer")
		return func(ctx context.Context, j *Job) (*report.Report, error) {
			options.Args, options.Load, options.Timeout, options.Progress = j.Args, targets.options.Load, targets.selection.Timeout, j.Progress
			targets.trace = false
			named, recordOptions, err := targets.parse(j)
			if err != nil {
				return nil, err
			}
			if len(record.Names(named, record.Packages)) == len(named) && recordOptions.Fleet.URL == "" {
				return tuneProgram(ctx, j, options)
			}
			if j.Args != nil {
				return nil, usageErrorf("tune takes a main package with its arguments, or a live service, but not both")
			}
			recording, err := record.Take(ctx, j.tree, named, recordOptions)
			if err != nil {
				return nil, err
			}
			return tune.Estimate(recording, options)
		}
	},
}

func tuneProgram(ctx context.Context, j *Job, options tune.Options) (*report.Report, error) {
	g, err := j.tree.Go()
	if err != nil {
		return nil, err
	}
	pkgs, err := g.List(ctx, j.packages()...)
	if err != nil {
		return nil, err
	}
	pkg, err := record.MainPackage(pkgs)
	if err != nil {
		return nil, err
	}
	return tune.Program(ctx, j.tree, pkg, options)
}
