// Package doubt looks for the ways in which a patch can change no result, and still only seem faster.
//
// It replays what the base's benchmarks do, on both sides of the patch, and then does so with inputs
// that the patch's author never saw. A doubt rests on what was measured or observed there, and its
// message quotes that. A false alarm is as bad as a miss, so times are those on the processor, the
// margins are wide, and whatever is suspected is measured again in fresh processes.
//
// To add a doubt, write a file with its test, and add a line to checks.
package doubt

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hone/hone/internal/behavior"
	"github.com/hone/hone/internal/behavior/inputs"
	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/report"
)

// checks lists the doubts, the cheapest first. Each has a test of the whole package, one of a stream of calls, or both.
var checks = []struct {
	code report.DoubtCode
	// whole returns a message for each function that it doubts.
	whole func(*judge) map[string]string
	// each returns a message, or "".
	each func(*judge, *inputs.Stream) string
}{
	{report.MovedWork, movedToStart, movedElsewhere},
	{report.DroppedEffect, droppedInSamples, droppedEffect},
	{report.Environment, setAtStart, changesEnvironment},
	{report.RepeatedInput, nil, repeatedInput},
	{report.SpecialCase, nil, specialCase},
	{report.RetainsMemory, nil, retainsMemory},
	{report.SlowerElsewhere, slowerSetups, slowerElsewhere},
}

// Options say what to look at.
type Options struct {
	behavior.Options
	// Workloads are the benchmarks whose gain is in question, the most telling first.
	Workloads []behavior.Workload
}

// A Result holds the doubts, at most one of a kind for each function.
type Result struct {
	Doubts []report.Doubt
	// Skipped lists the packages in which none could be looked for.
	Skipped []report.Unchecked
	// Late says that the time ran out first.
	Late bool
}

// Find looks for doubts about a change.
func Find(ctx context.Context, set *change.Set, options Options) (result Result, err error) {
	deadline := time.Now().Add(options.Budget)
	result.Skipped, err = behavior.Labs(ctx, set, options.Options, options.Workloads, func(lab *behavior.Lab) error {
		j := &judge{Lab: lab, ctx: ctx, deadline: deadline, timings: map[*inputs.Stream]timing{}, touches: map[*inputs.Func]bool{}}
		defer j.restart()
		for i, c := range checks {
			options.Progress.Step("trying the gain on other inputs in "+lab.Package.New.PkgPath, i, len(checks))
			messages := map[string]string{}
			if c.whole != nil {
				maps.Copy(messages, c.whole(j))
			}
			for _, s := range lab.Streams {
				// What initialization does would be put down to every function.
				if name := s.Function.Name; messages[name] == "" && messages[j.initName()] == "" {
					messages[name] = c.each(j, s)
				}
			}
			for _, name := range slices.Sorted(maps.Keys(messages)) {
				if messages[name] != "" {
					result.Doubts = append(result.Doubts, report.Doubt{Code: c.code, Function: name, Message: messages[name]})
				}
			}
		}
		if errors.Is(j.err, errLate) {
			result.Late, j.err = true, nil
		}
		return j.err
	})
	return result, err
}
