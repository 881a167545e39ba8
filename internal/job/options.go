package job

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

// selectionFlags declares the flags that choose tests and benchmarks, as go test spells them.
func selectionFlags(flags *flag.FlagSet) *workload.Selection {
	sel := new(workload.Selection)
	pattern := func(name, usage string, value *string) {
		flags.Func(name, usage, func(text string) error {
			*value = text
			_, err := regexp.Compile(text)
			return err
		})
	}
	pattern("bench", "use only the benchmarks that match `regexp`", &sel.Bench)
	pattern("run", "use only the tests that match `regexp`", &sel.Run)
	pattern("skip", "leave out the tests and benchmarks that match `regexp`", &sel.Skip)
	flags.BoolVar(&sel.Short, "short", false, "tell long tests and benchmarks to shorten their run")
	flags.DurationVar(&sel.Timeout, "timeout", workload.DefaultTimeout, "limit each run of a benchmark or of a package's tests to this `duration`")
	return sel
}

// measureFlags are the flags of the commands that measure one thing against another.
type measureFlags struct {
	threshold float64
	budget    time.Duration
	samples   string
}

func newMeasureFlags(flags *flag.FlagSet) *measureFlags {
	m := &measureFlags{threshold: measure.DefaultThreshold, budget: 5 * time.Minute}
	thresholdFlag(flags, &m.threshold)
	budgetFlag(flags, &m.budget, "5m")
	flags.StringVar(&m.samples, "samples", "", "save the raw samples to `file`, for benchstat -col side")
	return m
}

func thresholdFlag(flags *flag.FlagSet, threshold *float64) {
	flags.Func("threshold", "count as a change only what exceeds this `fraction`, such as 0.02 or 2% (default 5%)", func(text string) error {
		number, percent := strings.CutSuffix(text, "%")
		value, err := strconv.ParseFloat(number, 64)
		if percent {
			value /= 100
		}
		if inRange := value >= 0 && value < 1; err != nil || !inRange {
			return errors.New("want a fraction below 1, such as 0.02, or a percentage, such as 2%")
		}
		*threshold = value
		return nil
	})
}

func budgetFlag(flags *flag.FlagSet, budget *time.Duration, byDefault string) {
	flags.Func("budget", "stop after this `duration`, and report what is known (default "+byDefault+")", func(text string) (err error) {
		*budget, err = parseSpan(text)
		return err
	})
}

// declareExcept gives flags all that declare declares, but for those that mean nothing to a command.
func declareExcept(flags *flag.FlagSet, unwanted []string, declare func(*flag.FlagSet)) {
	all := flag.NewFlagSet("", flag.ContinueOnError)
	declare(all)
	all.VisitAll(func(f *flag.Flag) {
		if !slices.Contains(unwanted, f.Name) {
			flags.Var(f.Value, f.Name, f.Usage)
		}
	})
}

func (m *measureFlags) saveSamples(j *Job, r *report.Report) error {
	if m.samples == "" {
		return nil
	}
	var text bytes.Buffer
	if err := measure.WriteSamples(&text, r.Measurements); err != nil {
		return err
	}
	r.Outputs = append(r.Outputs, report.Output{Kind: "samples", Path: m.samples})
	return os.WriteFile(j.Path(m.samples), text.Bytes(), 0o666)
}

// proofFlags are the flags of the commands that prove a patch.
type proofFlags struct {
	*measureFlags
	checks prove.Checks
	allow  report.DoubtCodes
}

func newProofFlags(flags *flag.FlagSet) *proofFlags {
	p := &proofFlags{measureFlags: newMeasureFlags(flags), checks: prove.AllChecks}
	flags.Var(&p.allow, "allow", "accept the doubts with these comma-separated `codes`, such as retains-memory")
	flags.Var(&p.checks, "checks", "carry out this comma-separated `list` of checks, or none")
	return p
}

// parseSpan reads a number of seconds, a duration, or days such as 2d.
func parseSpan(text string) (time.Duration, error) {
	const longest = 366 * 24 * time.Hour
	number, unit := text, time.Second
	if days, ok := strings.CutSuffix(text, "d"); ok {
		number, unit = days, 24*time.Hour
	}
	span, err := time.ParseDuration(text)
	if n, numberErr := strconv.ParseFloat(number, 64); numberErr == nil && n > 0 && n <= float64(longest/unit) {
		span, err = time.Duration(n*float64(unit)), nil
	}
	if err != nil || span <= 0 || span > longest {
		return 0, errors.New("want a positive number of seconds, or a duration such as 90s or 2h")
	}
	return span, nil
}
