package main

import (
	"context"
	"flag"
	"io"
	"os"
	"regexp"
	"time"

	"github.com/hone/hone/internal/compare"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
)

var compareCommand = &command{
	name:    "compare",
	usage:   "OLD NEW | -a CMD -b CMD [-load CMD] [-ops REGEXP]",
	summary: "say what differs between two profiles, benchmark outputs or commands",
	doc: `Compare takes two of one kind:

	profiles or recordings   what grew and shrank, by line and cause
	outputs of go test -bench, also with -v or -json, or cut from a CI log
	-a CMD -b CMD            whole processes, run in pairs by the shell

For commands it reports wall time, user and kernel CPU, context switches, peak
memory and threads. With -load, each command is a server: the load starts when
the server has settled, and the server is stopped when the load ends. With -ops,
the figures are per unit of work. A command that fails is an error.`,
	define: func(flags *flag.FlagSet) job {
		var commands compare.Commands
		flags.StringVar(&commands.A, "a", "", "the old shell `command`")
		flags.StringVar(&commands.B, "b", "", "the new shell `command`")
		flags.StringVar(&commands.Load, "load", "", "drive each command with this shell `command`")
		flags.Func("ops", "take the count of work done from the last output that matches `regexp`, or from its first group", func(text string) (err error) {
			commands.Ops, err = regexp.Compile(text)
			return err
		})
		flags.DurationVar(&commands.Timeout, "timeout", 0, "limit each run of a command to this `duration`")
		m := newMeasureFlags(flags)
		return func(ctx context.Context, s *session) (r *report.Report, err error) {
			if err := checkWritable("-samples", m.samples); err != nil {
				return nil, err
			}
			switch {
			case commands.A != "" && commands.B != "" && len(s.args) == 0:
				r, err = commands.Compare(ctx, measure.Options{Threshold: m.threshold, Deadline: time.Now().Add(m.budget), Progress: s.progress})
			case commands == compare.Commands{} && len(s.args) == 2:
				r, err = compareFiles(ctx, s, m)
			default:
				err = usageErrorf("compare takes two files or recordings, or else -a CMD and -b CMD: see 'hone help compare'")
			}
			if err != nil {
				return nil, err
			}
			return r, m.saveSamples(r)
		}
	},
}

func compareFiles(_ context.Context, s *session, m *measureFlags) (*report.Report, error) {
	old, updated := benchmarkResults(s.args[0]), benchmarkResults(s.args[1])
	switch {
	case old != nil && updated != nil:
		return compare.Benchmarks(old, updated, m.threshold)
	case old != nil:
		return nil, notBenchmarks(s.args[1], s.args[0])
	case updated != nil:
		return nil, notBenchmarks(s.args[0], s.args[1])
	}
	return nil, notBenchmarks(s.args[0], "")
}

// maxResultsFile is far more than any log of benchmarks.
const maxResultsFile = 256 << 20

// benchmarkResults returns the results in a file, or nil if it is anything else.
func benchmarkResults(path string) *compare.Results {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxResultsFile+1))
	if err != nil || len(data) > maxResultsFile {
		return nil
	}
	return compare.ReadResults(path, data)
}

func notBenchmarks(path, other string) error {
	if _, err := os.Stat(path); err != nil {
		return report.Errorf("no-file", "%w", err)
	}
	return report.Errorf("no-results", "%s holds benchmark results, but %s has none: save the output of go test -bench . -count=10", other, path)
}
