package job

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/compare"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
)

var compareCommand = &Command{
	Name:    "compare",
	Usage:   "[-counts OLD,NEW] OLD NEW | -a CMD -b CMD [-load CMD] [-ops REGEXP]",
	Summary: "say what differs between two profiles, benchmark outputs or commands",
	Doc: `Compare takes two of one kind:

	profiles or recordings   what grew and shrank, by line and cause
	outputs of go test -bench, also with -v or -json, or cut from a CI log
	-a CMD -b CMD            whole processes, run in pairs by the shell

Profiles are compared per second, or per operation if -counts gives the work done
during each. A change that sampling noise could explain is left out.

For commands it reports wall time, user and kernel CPU, context switches, peak
memory and threads. With -load, each command is a server: the load starts when
the server has settled, and the server is stopped when the load ends. With -ops,
the figures are per unit of work. A command that fails is an error.`,
	define: func(flags *flag.FlagSet) work {
		var commands compare.Commands
		flags.StringVar(&commands.A, "a", "", "the old shell `command`")
		flags.StringVar(&commands.B, "b", "", "the new shell `command`")
		flags.StringVar(&commands.Load, "load", "", "drive each command with this shell `command`")
		flags.Func("ops", "take the count of work done from the last output that matches `regexp`, or from its first group", func(text string) (err error) {
			commands.Ops, err = regexp.Compile(text)
			return err
		})
		flags.DurationVar(&commands.Timeout, "timeout", 0, "limit each run of a command to this `duration`")
		var profiles compare.Profiles
		flags.Func("counts", "compare profiles per operation, given the `old,new` numbers of operations", func(text string) (err error) {
			profiles.Counts, err = parseCounts(text)
			return err
		})
		m := newMeasureFlags(flags)
		return func(ctx context.Context, j *Job) (r *report.Report, err error) {
			if err := j.CheckOutput("-samples", m.samples); err != nil {
				return nil, err
			}
			switch {
			case commands.A != "" && commands.B != "" && len(j.Targets) == 0:
				r, err = commands.Compare(ctx, j.tree, measure.Options{Threshold: m.threshold, Deadline: time.Now().Add(m.budget), Progress: j.Progress})
			case commands == compare.Commands{} && len(j.Targets) == 2:
				profiles.Threshold, profiles.Page = m.threshold, j.Page
				r, err = compareFiles(ctx, j, profiles)
			default:
				err = usageErrorf("compare takes two files or recordings, or else -a CMD and -b CMD: see 'hone help compare'")
			}
			if err != nil {
				return nil, err
			}
			return r, m.saveSamples(j, r)
		}
	},
}

func parseCounts(text string) (counts [2]float64, err error) {
	old, updated, _ := strings.Cut(text, ",")
	for side, number := range []string{old, updated} {
		counts[side], err = strconv.ParseFloat(strings.TrimSpace(number), 64)
		if positive := counts[side] > 0 && !math.IsInf(counts[side], 0); err != nil || !positive {
			return counts, errors.New("want two positive numbers, such as 120000,150000")
		}
	}
	return counts, nil
}

func compareFiles(ctx context.Context, j *Job, profiles compare.Profiles) (*report.Report, error) {
	// Each is read only once, as it may be a pipe.
	contents := [2][]byte{j.readInput(j.Targets[0]), j.readInput(j.Targets[1])}
	old, updated := benchmarkResults(j.Targets[0], contents[0]), benchmarkResults(j.Targets[1], contents[1])
	switch {
	case old != nil && updated != nil:
		return compare.Benchmarks(old, updated, profiles.Threshold)
	case old != nil:
		return nil, j.notBenchmarks(j.Targets[1], j.Targets[0])
	case updated != nil:
		return nil, j.notBenchmarks(j.Targets[0], j.Targets[1])
	}
	var recordings [2]*record.Recording
	for side, arg := range j.Targets {
		targets, err := record.ParseTargets(j.Dir, []string{arg})
		if err != nil {
			return nil, err
		}
		if kind := targets[0].Kind; kind != record.File && kind != record.Saved {
			return nil, report.Errorf("no-file", "%s is not a file or a recording: save one with 'hone record -o DIR'", report.Redact(arg))
		}
		if info, err := os.Stat(j.Path(arg)); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
			targets[0].Name = "-"
		}
		if recordings[side], err = record.Take(ctx, j.tree, targets, record.Options{Stdin: bytes.NewReader(contents[side])}); err != nil {
			return nil, err
		}
	}
	return profiles.Compare(ctx, j.tree, recordings[0], recordings[1])
}

// maxResultsFile is far more than any log of benchmarks.
const maxResultsFile = 256 << 20

// readInput returns the start of a file, or of standard input for "-". It leaves errors to those who look closer.
func (j *Job) readInput(path string) []byte {
	input := j.Stdin
	if path != "-" {
		f, err := os.Open(j.Path(path))
		if err != nil {
			return nil
		}
		defer f.Close()
		input = f
	}
	data, _ := io.ReadAll(io.LimitReader(input, maxResultsFile+1))
	return data
}

// benchmarkResults returns the results in a file's data, or nil if it is anything else.
func benchmarkResults(path string, data []byte) *compare.Results {
	if len(data) > maxResultsFile || bytes.HasPrefix(data, []byte("\x1f\x8b")) { // gzip, as profiles are
		return nil
	}
	return compare.ReadResults(path, data)
}

func (j *Job) notBenchmarks(path, other string) error {
	if _, err := os.Stat(j.Path(path)); err != nil {
		return report.Errorf("no-file", "%w", err)
	}
	return report.Errorf("no-results", "%s holds benchmark results, but %s has none: save the output of go test -bench . -count=10", other, path)
}
