package job

import (
	"cmp"
	"context"
	"flag"
	"os"
	"time"

	"github.com/hone/hone/internal/diagnose"
	"github.com/hone/hone/internal/fix"
	"github.com/hone/hone/internal/pgo"
	"github.com/hone/hone/internal/propose"
	"github.com/hone/hone/internal/propose/agent"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules"
)

var fixCommand = &Command{
	Name:    "fix",
	Usage:   "[-w] [-with CMD [-attempts N]] [-checks LIST] [TARGET...] [-- ARGS]",
	Summary: "rewrite the hot code, and keep what is proved",
	Doc: `Fix profiles the target and asks the rules what they can safely rewrite where the
cost is. It builds the rewrites without touching your files, and keeps those that
pass the tests and the race detector, behave as before on generated inputs, and
are measurably better. Then it profiles again, until nothing more wins or the
budget is spent.

With -with, a coding agent proposes too, after the rules. CMD is claude, codex,
gemini, aider, opencode, or any shell command. It runs with your rights, in a
scratch copy of the repository, with its task on standard input and in the file
$HONE_TASK. What it changes there is kept only if hone proves it better.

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
		flags.StringVar(&f.agent.Command, "with", "", "let a coding agent propose too: a preset, or a shell `command`; the default -budget is then 30m")
		flags.IntVar(&f.agent.Attempts, "attempts", 3, "with -with: try each function up to `n` times")
		return f.run
	},
}

type fixJob struct {
	targets *targetFlags
	proof   *proofFlags
	agent   agent.Options

	write, unmeasured bool
	patchFile, rules  string
	saved             bool
}

func (f *fixJob) run(ctx context.Context, j *Job) (*report.Report, error) {
	opts, err := f.options(j)
	if err != nil {
		return nil, err
	}
	if j.isSet("with") || j.isSet("attempts") {
		proposer, err := f.addAgent(j, &opts)
		if err != nil {
			return nil, err
		}
		defer proposer.Close()
	}
	result, err := fix.Run(ctx, j.tree, opts)
	if result == nil {
		return nil, err
	}
	r := result.Report
	if !j.Page {
		r.Flames, r.Listings = nil, nil
	}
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
	return r, cmp.Or(f.proof.saveSamples(j, r), offer(r, j, "benchmarks", result.Generated))
}

func (f *fixJob) options(j *Job) (opts fix.Options, err error) {
	if err := cmp.Or(j.CheckOutput("-o", f.patchFile), j.CheckOutput("-samples", f.proof.samples)); err != nil {
		return opts, err
	}
	opts = fix.Options{
		Proposers: []propose.Proposer{new(propose.Rules)},
		Checks:    f.proof.checks, Allow: f.proof.allow, Threshold: f.proof.threshold, Budget: f.proof.budget, Unmeasured: f.unmeasured,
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

// agentBudget leaves an agent time to think.
const agentBudget = 30 * time.Minute

func (f *fixJob) addAgent(j *Job, opts *fix.Options) (*agent.Agent, error) {
	switch checks := opts.Checks; {
	case f.agent.Command == "":
		return nil, usageErrorf("-with needs a command, such as claude, and -attempts needs -with")
	case f.agent.Attempts < 1:
		return nil, usageErrorf("-attempts takes a number, 1 or more")
	case !checks.Tests || !checks.Behavior || !checks.Speed:
		return nil, usageErrorf("only a proof vouches for an agent's patch, so with -with, -checks must have tests, behavior and speed")
	}
	if !j.isSet("budget") {
		opts.Budget = agentBudget
	}
	f.agent.Threshold, f.agent.Args, f.agent.Load, f.agent.Progress = opts.Threshold, j.Args, opts.Record.Load, j.Progress
	proposer, err := agent.New(f.agent)
	opts.Proposers = append(opts.Proposers, proposer)
	opts.Findings, opts.Diagnose.Page = true, true // the task quotes the page's listings
	return proposer, err
}

// saveNothing leaves an empty file at -o, so that an earlier run's patch is not taken for this one's.
func (f *fixJob) saveNothing(j *Job) error {
	if f.patchFile == "" || f.saved {
		return nil
	}
	return os.WriteFile(j.Path(f.patchFile), nil, 0o666)
}
