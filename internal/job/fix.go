package job

import (
	"cmp"
	"context"
	"flag"
	"os"

	"github.com/hone/hone/internal/diagnose"
	"github.com/hone/hone/internal/fix"
	"github.com/hone/hone/internal/pgo"
	"github.com/hone/hone/internal/propose"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules"
)

var fixCommand = &Command{
	Name:    "fix",
	Usage:   "[-w] [-checks LIST] [TARGET...] [-- ARGS]",
	Summary: "rewrite the hot code, and keep what is proved",
	Doc: `Fix profiles the target and asks the rules what they can safely rewrite where the
cost is. It builds the rewrites without touching your files, and keeps those that
pass the tests and the race detector, behave as before on generated inputs, and
are measurably better. Then it profiles again, until nothing more wins or the
budget is spent.

The patch is saved for git apply; only -w changes your files. Test files,
generated files and go.mod are never edited. With -checks none, every rewrite
that is hot and safe is applied, unproved. See 'hone help rules' for the rewrites,
and 'hone help prove' for the checks.
` + targetsDoc,
	SARIF:   true,
	Program: true,
	define: func(flags *flag.FlagSet) work {
		f := &fixJob{targets: newTargetFlags(flags), proof: newProofFlags(flags)}
		flags.BoolVar(&f.write, "w", false, "write the patch to your files")
		flags.StringVar(&f.patchFile, "o", "", "save the patch to `file`, not to the cache folder")
		flags.StringVar(&f.rules, "rules", "", "use only this comma-separated `list` of rules; -name leaves one out")
		flags.BoolVar(&f.unmeasured, "unmeasured", false, "also take the changes that nothing could time")
		return f.run
	},
}

type fixJob struct {
	targets *targetFlags
	proof   *proofFlags

	write, unmeasured bool
	patchFile, rules  string
	saved             bool
}

func (f *fixJob) run(ctx context.Context, j *Job) (*report.Report, error) {
	opts, err := f.options(j)
	if err != nil {
		return nil, err
	}
	result, err := fix.Run(ctx, j.tree, opts)
	if result == nil {
		return nil, err
	}
	r := result.Report
	if len(result.Patch.Files) == 0 {
		return r, cmp.Or(err, f.saveNothing(j))
	}
	r.Patch = &report.Patch{Diff: result.Patch.Diff(), Root: result.Patch.Root}
	if !f.saved {
		return r, err // it says why
	}
	r.Patch.Path = f.patchFile
	if err != nil {
		return r, report.Errorf(report.AsError(err).Code, "%v; the changes proved so far are in %s", report.AsError(err), f.patchFile)
	}
	if f.write {
		// Once the files are written, the old code is no longer there to compare with.
		stale := pgo.Staled(ctx, result.Before, result.After)
		if err := ctx.Err(); err != nil {
			return r, err
		}
		if err := result.Patch.Write(); err != nil {
			return r, err
		}
		r.Patch.Written, r.Warnings = true, append(r.Warnings, stale...)
	}
	return r, cmp.Or(f.proof.saveSamples(j, r), offerBenchmarks(r, j, result.Generated))
}

func (f *fixJob) options(j *Job) (opts fix.Options, err error) {
	if err := cmp.Or(j.CheckOutput("-o", f.patchFile), j.CheckOutput("-samples", f.proof.samples)); err != nil {
		return opts, err
	}
	opts = fix.Options{
		Proposers: []propose.Proposer{new(propose.Rules)},
		Checks:    f.proof.checks, Threshold: f.proof.threshold, Budget: f.proof.budget, Unmeasured: f.unmeasured,
		Diagnose: diagnose.Options{Page: j.Page, Progress: j.Progress}, Progress: j.Progress,
		Checkpoint: func(patch fix.Patch) (err error) {
			if f.patchFile == "" {
				if f.patchFile, err = fix.CachePath(j.tree.Dir(), "fix"); err != nil {
					return err
				}
			}
			err = patch.Save(j.Path(f.patchFile))
			f.saved = err == nil
			return err
		},
	}
	if opts.Diagnose.Rules, err = rules.Select(f.rules); err != nil {
		return opts, usageErrorf("-rules: %v", err)
	}
	opts.Targets, opts.Record, err = f.targets.parse(j)
	return opts, err
}

// saveNothing leaves an empty file at -o, so that an earlier run's patch is not taken for this one's.
func (f *fixJob) saveNothing(j *Job) error {
	if f.patchFile == "" || f.saved {
		return nil
	}
	return os.WriteFile(j.Path(f.patchFile), nil, 0o666)
}
