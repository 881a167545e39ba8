package job

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/hone/hone/internal/fix"
	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
)

var proveCommand = &Command{
	Name:    "prove",
	Usage:   "[-base REV] [-checks LIST] [-allow CODES] [-strict] [PACKAGES | [-load CMD] [-stdin FILE] PROGRAM -- ARGS]",
	Summary: "check that a patch is still correct, and whether it is faster",
	Doc: `Prove compares the work tree, with its uncommitted and new files, against a git
revision. It leaves the checkout as it is. The checks are:

	tests     the tests of the changed packages and their importers; only new failures count
	race      those tests, and calls from two goroutines, under the race detector
	behavior  the old and the new code, called with the same inputs; the base's tests on the new code
	speed     the base's benchmarks that reach the change, old against new in short pairs

PACKAGES limit whose tests and benchmarks run; the default is the whole module.

With a main package and --, that program is run with ARGS in place of the benchmarks:
its output and exit status are compared, and its time, CPU time and peak memory measured.

With behavior and speed, it also tries the gain on inputs that the benchmarks do
not have. A gain that is not what it seems makes the patch suspect, unless -allow
names that doubt.

It exits with 1 if the patch breaks something, is slower or is suspect and, with
-strict, also if anything was left unchecked or is inconclusive.`,
	Program: true,
	define: func(flags *flag.FlagSet) work {
		base := flags.String("base", "HEAD", "compare with this git `revision`; REV... is where HEAD parted from REV")
		strict := flags.Bool("strict", false, "fail on anything unchecked or inconclusive too")
		load := flags.String("load", "", "run the shell `command` as the load on the program, which is a server")
		stdin := flags.String("stdin", "", "give the program this `file` as its standard input, in each run")
		selection := selectionFlags(flags)
		proof := newProofFlags(flags)
		return func(ctx context.Context, j *Job) (*report.Report, error) {
			deadline := time.Now().Add(proof.budget)
			if err := j.CheckOutput("-samples", proof.samples); err != nil {
				return nil, err
			}
			old, err := j.tree.AtRevision(ctx, *base)
			if err != nil {
				return nil, err
			}
			options := prove.Options{Packages: j.Targets, Selection: *selection, Threshold: proof.threshold, Allow: proof.allow, Progress: j.Progress}
			if j.Args != nil || *load != "" || *stdin != "" {
				// The tests of what the program imports count too.
				options.Packages, options.Also = nil, j.Targets
				if options.Program, err = j.program(ctx, *load, *stdin); err != nil {
					return nil, err
				}
			}
			prover := prove.New(options)
			answer, err := prover.Prove(ctx, prove.Question{Old: old, New: j.tree, Checks: proof.checks, Deadline: deadline})
			if err != nil {
				return nil, err
			}
			r := &report.Report{Proof: answer.Proof, Measurements: answer.Measurements, Warnings: answer.Warnings}
			if fork := old.ForkPoint(ctx); fork != "" {
				r.Warnings = append(r.Warnings, report.Warningf("base-not-ancestor",
					"%s has commits that HEAD lacks, and undoing them counts as part of the patch: to compare with the merge base, %s, use -base %[1]s...", *base, fork))
			}
			if err := errors.Join(proof.saveSamples(j, r), offer(r, j, "benchmarks", answer.Generated), offer(r, j, "tests", answer.RaceTests)); err != nil {
				return r, err
			}
			if r.Proof.Outcome.Fails() || *strict && len(r.Proof.Gaps) > 0 {
				return r, ErrGate
			}
			return r, nil
		}
	},
}

// program returns the main package that the job's targets name, with its arguments.
func (j *Job) program(ctx context.Context, load, stdin string) (*prove.Program, error) {
	if stdin != "" {
		if info, err := os.Stat(j.Path(stdin)); err != nil || !info.Mode().IsRegular() {
			return nil, fmt.Errorf("-stdin %s: want a regular file, since the program reads it many times", stdin)
		}
		stdin = j.Path(stdin)
	}
	g, err := j.tree.Go()
	if err != nil {
		return nil, err
	}
	pkgs, err := g.List(ctx, append([]string{"-find"}, j.Targets...)...)
	if err != nil {
		return nil, err
	}
	main, err := record.MainPackage(pkgs)
	return &prove.Program{Package: main, Args: j.Args, Stdin: stdin, Load: load}, err
}

// offer saves the benchmarks or tests that hone wrote, as a patch that adds them.
func offer(r *report.Report, j *Job, kind string, files map[string][]byte) error {
	if len(files) == 0 {
		return nil
	}
	patch, err := fix.NewPatch(context.Background(), j.tree, j.tree.With(files))
	if err != nil {
		return err
	}
	path, err := fix.CachePath(j.tree.Dir(), kind)
	if err != nil {
		return err
	}
	r.Outputs = append(r.Outputs, report.Output{Kind: "generated " + kind + ", for git apply", Path: path})
	return patch.Save(path)
}
