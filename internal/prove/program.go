package prove

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/probe"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

// A Program is a main package, run as a workload.
type Program struct {
	Package *gocmd.Package
	Args    []string
	Stdin   string // the path of a file for its standard input
	Load    string // a shell command; see [workload.Process]
}

func (p *Program) name() string {
	return report.ShellLine(append([]string{shortName(p.Package.ImportPath)}, p.Args...)...)
}

// Where the sides' first runs disagree, the old one is run up to oldRuns times and the new one up to
// newProgramRuns, in turns. Fewer than leastOldRuns cannot show that the old side is repeatable.
const (
	newProgramRuns = 3
	leastOldRuns   = 3
)

const exitStatus = "exit status"

// process returns the program as v builds it, in a layout.
func (t *trial) process(ctx context.Context, v *variant.Variant, layout int) (workload.Process, error) {
	program := t.opts.Program
	binary, err := t.binaries.get(ctx, v, program.Package, build{layout: layout, program: true})
	if err != nil {
		return workload.Process{}, err
	}
	return workload.Process{
		Name: program.name(), Argv: append([]string{binary.Path}, program.Args...), AnyStatus: t.programFails,
		Dir: v.Dir(), Env: v.Env(), Stdin: program.Stdin, Load: program.Load, Timeout: t.opts.Selection.Timeout,
	}, nil
}

// runRecorded runs the old program as built from v, which records its calls. However that ends, the other runs will say so.
func (t *trial) runRecorded(ctx context.Context, v *variant.Variant) {
	defer t.binaries.forget(v)
	if p, err := t.process(ctx, v, 0); err == nil {
		_, _ = p.Run(ctx)
	}
}

// observe runs the program, and returns all that it put out, by the name of each output.
func (t *trial) observe(ctx context.Context, v *variant.Variant) (map[string]string, error) {
	p, err := t.process(ctx, v, 0)
	if err != nil {
		return nil, err
	}
	var stdout, stderr, load output
	p.Stdout, p.Stderr, p.LoadOutput, p.AnyStatus = &stdout, &stderr, &load, true
	usage, err := p.Run(ctx)
	status := strconv.Itoa(usage.Status)
	if failed, ok := errors.AsType[*workload.RunError](err); ok {
		status = failed.Name + " " + failed.Reason
	} else if err != nil {
		return nil, err
	}
	// Each side has a binary of its own, and a usage message shows its path.
	text := func(o *output) string {
		return strings.ReplaceAll(o.String(), p.Argv[0], shortName(t.opts.Program.Package.ImportPath))
	}
	seen := map[string]string{
		exitStatus: status, "standard output": text(&stdout),
		"standard error": withoutTimes(text(&stderr)), "load's output": withoutTimes(text(&load)),
	}
	for _, arg := range t.opts.Program.Args {
		name := arg[strings.Index(arg, "=")+1:]
		if content, ok := readOutput(t.New.Path(name)); ok {
			seen["file "+name] = content
		}
	}
	return seen, nil
}

// readOutput reads a regular file, which the program may have written.
func readOutput(path string) (string, bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := os.Open(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	var content output
	_, err = io.Copy(&content, file)
	return content.String(), err == nil
}

// checkProgram compares the outputs and the exit status of the two sides, as far as the old one repeats them.
func (t *trial) checkProgram(ctx context.Context, deadline time.Time) error {
	t.opts.Progress.Step("comparing the program's output", 0, 0)
	var runs [2][]map[string]string
	late, err := within(ctx, deadline, func(ctx context.Context) error {
		for start := time.Now(); len(runs[measure.Before]) < oldRuns; {
			for _, side := range []measure.Side{measure.Before, measure.After} {
				if side == measure.After && len(runs[side]) == newProgramRuns {
					continue
				}
				seen, err := t.observe(ctx, t.side(side))
				if err != nil {
					return err
				}
				runs[side] = append(runs[side], seen)
			}
			agree := maps.Equal(runs[measure.Before][0], runs[measure.After][0])
			if agree || len(runs[measure.Before]) >= leastOldRuns && time.Since(start) > retryTime {
				break
			}
		}
		return nil
	})
	switch {
	case workload.IsBuildFailure(err):
		t.gap("program", "the program's output was not compared: %v", err)
	case err != nil:
		return err
	case late && len(runs[measure.Before]) < leastOldRuns:
		t.late("the time ran out before the program's output was compared: raise -budget")
	default:
		t.compareRuns(runs)
		_, err = within(ctx, deadline, t.creditProgram)
		return err
	}
	return nil
}

// creditProgram counts as checked the functions that generated calls could not check, such as main, if the program runs all their changed statements.
func (t *trial) creditProgram(ctx context.Context) error {
	b := t.Proof.Behavior
	if len(b.Unchecked) == 0 || len(t.differences) > 0 {
		return nil
	}
	v, err := t.probed(ctx, t.New)
	if err != nil {
		return err
	}
	if _, err := t.observe(ctx, v); err != nil && !workload.IsBuildFailure(err) {
		return err
	}
	reached, err := t.log.Take()
	whole := map[string]bool{}
	for _, mark := range t.log.Marks {
		if all, seen := whole[mark.Function]; mark.Kind == probe.Statement {
			whole[mark.Function] = (all || !seen) && slices.Contains(reached, mark)
		}
	}
	b.Unchecked = slices.DeleteFunc(b.Unchecked, func(u report.Unchecked) bool {
		if !whole[u.Function] || u.Hangs || u.Slow {
			return false
		}
		b.Checked, t.Proof.Gaps = append(b.Checked, u.Function), without(t.Proof.Gaps, []string{behaviorGap(u)})
		return true
	})
	if len(b.Unchecked) == 0 && b.Status != report.BehaviorDiffers {
		b.Status, b.Reason = report.BehaviorSame, ""
	}
	return err
}

func (t *trial) compareRuns(runs [2][]map[string]string) {
	program, first := t.opts.Program, runs[measure.Before][0]
	var unsteady []string
	for _, name := range slices.Sorted(maps.Keys(first)) {
		var texts [2][]string
		for side := range runs {
			for _, run := range runs[side] {
				texts[side] = append(texts[side], run[name])
			}
		}
		if before, after, differs := disagreement(texts[measure.Before], texts[measure.After]); differs {
			t.differences = append(t.differences, report.Difference{
				Function: program.Package.ImportPath, Input: program.name(), Before: name + ": " + before, After: name + ": " + after,
			})
		} else if !allEqual(texts[measure.Before]) {
			unsteady = append(unsteady, name)
		}
	}
	t.ranProgram = true
	if len(unsteady) > 0 {
		t.gap("program", "the old program does not repeat its %s from run to run, so only the lines that it repeats were compared", strings.Join(unsteady, " or "))
	}
	if status := first[exitStatus]; status != "0" {
		t.programFails = true
		t.gap("program", "the old program does not succeed (exit status: %s), so it may not do the work that you mean: %s", status, firstError(first["standard error"]))
	}
}
