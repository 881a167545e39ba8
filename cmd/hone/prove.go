package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/fix"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/report"
)

var proveCommand = &command{
	name:    "prove",
	usage:   "[-base REV] [-checks LIST] [-strict] [PACKAGES]",
	summary: "check that a patch is still correct, and whether it is faster",
	doc: `Prove compares the work tree, with its uncommitted and new files, against a git
revision. It leaves the checkout as it is. The checks are:

	tests     the tests of the changed packages and their importers; only new failures count
	race      those tests, and the parallel benchmarks, under the race detector
	behavior  the old and the new code, called with the same generated inputs
	speed     the benchmarks that reach the change, old against new in short pairs

PACKAGES limit whose tests and benchmarks run; the default is the whole module.

It exits with 1 if the patch breaks something or is slower and, with -strict,
also if anything was left unchecked or is inconclusive.`,
	define: func(flags *flag.FlagSet) job {
		base := flags.String("base", "HEAD", "compare with this git `revision`; REV... is where HEAD parted from REV")
		strict := flags.Bool("strict", false, "fail on anything unchecked or inconclusive too")
		selection := selectionFlags(flags)
		proof := newProofFlags(flags)
		return func(ctx context.Context, s *session) (*report.Report, error) {
			deadline := time.Now().Add(proof.budget)
			if err := s.checkOutput("-samples", proof.samples); err != nil {
				return nil, err
			}
			old, err := s.tree.AtRevision(ctx, *base)
			if err != nil {
				return nil, err
			}
			prover := prove.New(prove.Options{Packages: s.args, Selection: *selection, Threshold: proof.threshold, Progress: s.progress})
			answer, err := prover.Prove(ctx, prove.Question{Old: old, New: s.tree, Checks: proof.checks, Deadline: deadline})
			if err != nil {
				return nil, err
			}
			r := &report.Report{Proof: answer.Proof, Measurements: answer.Measurements, Warnings: answer.Warnings}
			if fork := old.ForkPoint(ctx); fork != "" {
				r.Warnings = append(r.Warnings, report.Warningf("base-not-ancestor",
					"%s has commits that HEAD lacks, and undoing them counts as part of the patch: to compare with the merge base, %s, use -base %[1]s...", *base, fork))
			}
			if err := errors.Join(proof.saveSamples(r), offerBenchmarks(r, s, answer.Generated)); err != nil {
				return r, err
			}
			if outcome := r.Proof.Outcome; outcome == report.Broken || outcome == report.Worse || *strict && len(r.Proof.Gaps) > 0 {
				return r, errGate
			}
			return r, nil
		}
	},
}

// measureFlags are the flags of the commands that measure one thing against another.
type measureFlags struct {
	threshold float64
	budget    time.Duration
	samples   string
}

func newMeasureFlags(flags *flag.FlagSet) *measureFlags {
	m := &measureFlags{threshold: measure.DefaultThreshold, budget: 5 * time.Minute}
	flags.Func("threshold", "count as a change only what exceeds this `fraction`, such as 0.02 or 2% (default 5%)", func(text string) error {
		number, percent := strings.CutSuffix(text, "%")
		value, err := strconv.ParseFloat(number, 64)
		if percent {
			value /= 100
		}
		if inRange := value >= 0 && value < 1; err != nil || !inRange {
			return errors.New("want a fraction below 1, such as 0.02, or a percentage, such as 2%")
		}
		m.threshold = value
		return nil
	})
	flags.Func("budget", "stop after this `duration`, and report what is known (default 5m)", func(text string) (err error) {
		m.budget, err = parseSpan(text)
		return err
	})
	flags.StringVar(&m.samples, "samples", "", "save the raw samples to `file`, for benchstat -col side")
	return m
}

func (m *measureFlags) saveSamples(r *report.Report) error {
	if m.samples == "" {
		return nil
	}
	var text bytes.Buffer
	if err := measure.WriteSamples(&text, r.Measurements); err != nil {
		return err
	}
	r.Outputs = append(r.Outputs, report.Output{Kind: "samples", Path: m.samples})
	return os.WriteFile(m.samples, text.Bytes(), 0o666)
}

// proofFlags are the flags of the commands that prove a patch.
type proofFlags struct {
	*measureFlags
	checks prove.Checks
}

func newProofFlags(flags *flag.FlagSet) *proofFlags {
	p := &proofFlags{newMeasureFlags(flags), prove.AllChecks}
	flags.Var(&p.checks, "checks", "carry out this comma-separated `list` of checks, or none")
	return p
}

// offerBenchmarks saves the benchmarks that hone wrote, as a patch that adds them.
func offerBenchmarks(r *report.Report, s *session, files map[string][]byte) error {
	if len(files) == 0 {
		return nil
	}
	patch, err := fix.NewPatch(context.Background(), s.tree, s.tree.With(files))
	if err != nil {
		return err
	}
	path, err := fix.CachePath(s.tree.Dir(), "benchmarks")
	if err != nil {
		return err
	}
	r.Outputs = append(r.Outputs, report.Output{Kind: "generated benchmarks, for git apply", Path: path})
	return patch.Save(path)
}
