package job

import (
	"context"
	"flag"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/scale"
)

const defaultSizes = "1000,2000,4000,8000"

var scaleCommand = &Command{
	Name:    "scale",
	Usage:   "[-env NAME [-sizes LIST]] [flags] [PACKAGES]",
	Summary: "find the function whose cost grows faster than the input",
	Doc: `
Scale runs each benchmark at several sizes, and fits the growth of time and memory
for each function. It names the function that repeats superlinear work, with the
exponent and the size at which that cost takes over. Growth is confirmed by counting
statements, so linear and n log n code is not flagged.

The sizes come from the names of sub-benchmarks, such as BenchmarkFill/n=1000, or
from an environment variable that the benchmark reads:

	hone scale -env N -sizes 1000,2000,4000,8000`,
	define: func(flags *flag.FlagSet) work {
		var options scale.Options
		selection := selectionFlags(flags)
		flags.StringVar(&options.Env, "env", "", "give the size to the benchmarks in the environment variable `name`")
		sizes := flags.String("sizes", "", "with -env: the comma-separated `list` of sizes (default "+defaultSizes+")")
		flags.Func("seconds", "profile each benchmark for `n` seconds at each size (default 0.5)", func(text string) (err error) {
			options.Duration, err = parseSpan(text)
			return err
		})
		return func(ctx context.Context, j *Job) (_ *report.Report, err error) {
			options.Selection, options.Progress = *selection, j.Progress
			if options.Sizes, err = parseSizes(options.Env, *sizes); err != nil {
				return nil, err
			}
			return scale.Run(ctx, j.tree, j.packages(), options)
		}
	},
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func parseSizes(env, list string) ([]int, error) {
	switch {
	case env == "" && list == "":
		return nil, nil
	case env == "":
		return nil, usageErrorf("-sizes needs -env NAME, the environment variable from which the benchmarks read their size")
	case !variableName.MatchString(env):
		return nil, usageErrorf("-env takes the name of an environment variable alone, such as N; give its values with -sizes")
	case list == "":
		list = defaultSizes
	}
	var sizes []int
	for text := range strings.SplitSeq(list, ",") {
		size, ok := scale.ParseSize(strings.TrimSpace(text))
		if !ok {
			return nil, usageErrorf("-sizes: %q is not a positive whole number, such as 1000, 4k or 1e6", text)
		}
		sizes = append(sizes, size)
	}
	slices.Sort(sizes)
	if sizes = slices.Compact(sizes); len(sizes) < scale.MinSizes || sizes[len(sizes)-1] < scale.MinSpread*sizes[0] {
		return nil, usageErrorf("-sizes needs at least %d different sizes, the largest at least %d times the smallest, such as %s", scale.MinSizes, scale.MinSpread, defaultSizes)
	}
	return sizes, nil
}
