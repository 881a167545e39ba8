package job

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/bisect"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/report"
)

// acceptTrailer is the key of the commit trailer that accepts a benchmark's slowdown.
const acceptTrailer = "Accept-Slowdown"

var checkCommand = &Command{
	Name:    "check",
	Usage:   "-base REV [-full] [PACKAGES]",
	Summary: "gate a pull request on speed, tests and races",
	Doc: `Check is 'hone prove' for a branch that may mean to change behavior. It compares the
work tree with the commit at which HEAD parted from -base, and exits with 1 if a
test newly fails, there is a new race, or a benchmark is slower. For a slowdown
it names the line whose cost grew.

A trailer in any of the branch's commits accepts the slowdown of one benchmark,
with its sub-benchmarks:

	` + acceptTrailer + `: BenchmarkTotal now rounds each item

With -full it also compares behavior, and fails on a gain that may be false.`,
	SARIF: true,
	define: func(flags *flag.FlagSet) work {
		base := flags.String("base", "", "compare with the merge base of HEAD and this git `revision`")
		full := flags.Bool("full", false, "make all the checks of 'hone prove'")
		selection := selectionFlags(flags)
		m := newMeasureFlags(flags)
		return func(ctx context.Context, j *Job) (*report.Report, error) {
			deadline := time.Now().Add(m.budget)
			if *base == "" {
				return nil, usageErrorf("check needs -base REV, the branch that this one is to be merged into, such as origin/main")
			}
			if err := j.CheckOutput("-samples", m.samples); err != nil {
				return nil, err
			}
			old, err := j.tree.AtRevision(ctx, strings.TrimSuffix(*base, "...")+"...")
			if err != nil {
				return nil, err
			}
			trailers, err := old.Trailers(ctx, acceptTrailer)
			if err != nil {
				return nil, err
			}
			options := prove.Options{Packages: j.Targets, Selection: *selection, Threshold: m.threshold, Progress: j.Progress}
			question := prove.Question{Old: old, New: j.tree, Checks: prove.AllChecks, Deadline: deadline}
			if !*full {
				options.Allow, question.Checks = report.AllDoubts, prove.Checks{Tests: true, Race: true, Speed: true}
			}
			answer, err := prove.New(options).Prove(ctx, question)
			if err != nil {
				return nil, err
			}
			r := &report.Report{Proof: answer.Proof, Measurements: answer.Measurements, Warnings: answer.Warnings}
			slower := slices.DeleteFunc(measure.Group(r.Measurements), func(f measure.Figures) bool { return f.Outcome(m.threshold) != report.Worse })
			accept(r, slower, trailers)
			bisect.ExplainSlowdowns(ctx, r, old, j.tree, slower, bisect.Options{Selection: *selection, Threshold: m.threshold, Progress: j.Progress})
			if err := cmp.Or(ctx.Err(), m.saveSamples(j, r)); err != nil || !r.Fails() {
				return r, err
			}
			return r, ErrGate
		}
	},
}

// accept notes the slowdowns that trailers name, and says how to accept the others.
func accept(r *report.Report, slower []measure.Figures, trailers []string) {
	r.Slowdowns = new(report.Slowdowns)
	s := r.Slowdowns
	for _, figures := range slower {
		name := figures[0].Name
		if slices.ContainsFunc(trailers, func(trailer string) bool { return accepts(trailer, name) }) {
			s.Accepted = append(s.Accepted, name)
		} else {
			s.Refused = append(s.Refused, name)
		}
	}
	switch {
	case r.Proof.Outcome != report.Worse:
	case s.Refused != nil:
		r.Proof.Summary += fmt.Sprintf(". If that is meant, end a commit message with the trailer \"%s: %s\"", acceptTrailer, s.Refused[0])
		for _, trailer := range trailers {
			if !slices.ContainsFunc(r.Measurements, func(m report.Measurement) bool { return accepts(trailer, m.Name) }) {
				r.Warnings = append(r.Warnings, report.Warningf("unused-trailer", "the trailer \"%s: %s\" names no benchmark that was measured", acceptTrailer, trailer))
			}
		}
	case s.Accepted != nil:
		r.Proof.Summary += ", which a commit trailer accepts"
	}
}

// accepts reports whether a trailer starts with a benchmark's name, or with a list that has it. What follows is the reason.
func accepts(trailer, benchmark string) bool {
	for word := range strings.FieldsSeq(trailer) {
		if !strings.HasPrefix(word, "Benchmark") {
			break
		}
		if strings.HasPrefix(benchmark+"/", strings.TrimRight(word, ",:;")+"/") {
			return true
		}
	}
	return false
}
