package job

import (
	"context"
	"flag"
	"time"

	"github.com/hone/hone/internal/bisect"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

var bisectCommand = &Command{
	Name:    "bisect",
	Usage:   "-good REV [-bad REV] [PACKAGES] | -good REV [-load CMD] PACKAGE -- ARGS",
	Summary: "find the commits that changed the speed, and in which function",
	Doc: `Bisect finds every commit after -good, up to -bad, that moved a benchmark's time,
bytes or allocations beyond -threshold. It confirms each against its parent, and
names the function and line whose cost moved. A change that no commit made alone
is reported as drift. With -- ARGS it times a main package instead.

It skips commits that do not build, follows first parents and then goes inside a
merge, and runs the newest version of a benchmark on all the commits. It leaves
the checkout as it is. If it is interrupted, the same command goes on from there.

PACKAGES hold the benchmarks; the default is ./... from the current folder.`,
	Program: true,
	define: func(flags *flag.FlagSet) work {
		options := bisect.Options{Threshold: measure.DefaultThreshold, Budget: 30 * time.Minute}
		flags.StringVar(&options.Good, "good", "", "search the commits after this git `revision`")
		flags.StringVar(&options.Bad, "bad", "HEAD", "search up to this git `revision`")
		flags.StringVar(&options.Load, "load", "", "run the shell `command` as the load on a program")
		var selection *workload.Selection
		declareExcept(flags, []string{"run"}, func(all *flag.FlagSet) { selection = selectionFlags(all) })
		thresholdFlag(flags, &options.Threshold)
		budgetFlag(flags, &options.Budget, "30m")
		return func(ctx context.Context, j *Job) (*report.Report, error) {
			if options.Good == "" {
				return nil, usageErrorf("bisect needs -good REV, a revision from before the change, such as the last release's tag")
			}
			if options.Threshold == 0 {
				return nil, usageErrorf("with a -threshold of 0 every commit is a step: give one such as 2%%")
			}
			options.Packages, options.Selection = j.packages(), *selection
			options.Args, options.Progress = j.Args, j.Progress
			if len(j.Targets) == 0 && j.Args == nil && options.Load == "" {
				options.Packages = []string{"./..."}
			}
			return bisect.Run(ctx, j.tree, options)
		}
	},
}
