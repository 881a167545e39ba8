package doubt

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hone/hone/internal/behavior"
	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/behavior/inputs"
	"github.com/hone/hone/internal/report"
)

// droppedEffect finds a call that no longer syncs a file, writes a line to the log, or closes what it opens.
// A lock is missed only if there is a race without it, which the prover's race check finds out.
func droppedEffect(j *judge, s *inputs.Stream) string {
	if s.Benchmark == "" || !j.HasFiles() && !j.Logs() {
		return ""
	}
	return j.dropped(s)
}

func (j *judge) dropped(s *inputs.Stream) string {
	if effect := j.confirmed(func() string { return j.missingEffect(before, after, s) }); effect != "" {
		return fmt.Sprintf("in %s it no longer %s", s.Call(), effect)
	}
	return ""
}

// droppedInSamples does the same for generated calls. A patch may well skip a
// sync where there is nothing to write, so there it must be gone from every call.
func droppedInSamples(j *judge) map[string]string {
	const maxFollowed = 6 // for a function
	messages, followed, stillSyncs := map[string]string{}, map[string]int{}, map[string]bool{}
	if !j.HasFiles() && !j.Logs() {
		return nil
	}
	for _, s := range j.suspects() {
		name := s.Function.Name
		if followed[name]++; followed[name] > maxFollowed || messages[name] != "" && !strings.Contains(messages[name], syncsFile) {
			continue
		}
		if stillSyncs[name] = stillSyncs[name] || j.sync(after, s) != ""; messages[name] == "" {
			messages[name] = j.dropped(s)
		}
	}
	maps.DeleteFunc(messages, func(name, message string) bool { return stillSyncs[name] && strings.Contains(message, syncsFile) })
	return messages
}

// suspects returns the samples in which the old code syncs, or the new code logs less or leaves more open.
func (j *judge) suspects() (suspects []*inputs.Stream) {
	const maxHalts = 4 // for a function
	j.restart()
	defer j.restart()
	halts, open := map[*inputs.Func]int{}, 0
	for _, s := range j.Samples {
		if halts[s.Function] >= maxHalts {
			continue
		}
		old, ok := j.run(before, s, harness.Syncs)
		suspect := old.Synced || j.halt != nil && j.halt.Synced
		if ok {
			updated, ok := j.run(after, s, harness.Time)
			suspect = suspect || ok && (len(updated.Logged) < len(old.Logged) || updated.Files-old.Files > open)
			open = updated.Files - old.Files
		}
		if j.halt != nil && j.halt.Synced {
			halts[s.Function]++
		} else if j.halt != nil {
			halts[s.Function] += maxHalts / 2 // a limit takes long to reach
		}
		if suspect {
			suspects = append(suspects, s)
		}
	}
	return suspects
}

const syncsFile = "syncs a file"

// missingEffect says what one program does in a stream and another does not. It completes "it no longer...".
func (j *judge) missingEffect(a, b behavior.Setting, s *inputs.Stream) string {
	const passes = 8
	var first, last [2]harness.Cost
	for i, setting := range []behavior.Setting{a, b} {
		var ok bool
		if first[i], ok = j.run(setting, s, harness.Statuses); !ok || !slices.Equal(first[i].Statuses, first[0].Statuses) {
			return ""
		}
		if first[i].Files > 0 || len(first[0].Logged) > 0 {
			if last[i], ok = j.try(setting, harness.Trial{Again: true, Rounds: passes, Renew: true}); !ok {
				return ""
			}
		}
	}
	// Code that logs only now and then may well do so on its first call.
	for _, costs := range [][2]harness.Cost{first, last} {
		if logged, still := costs[0].Logged, costs[1].Logged; len(still) < len(logged) {
			i := max(slices.IndexFunc(logged, func(line string) bool { return !slices.Contains(still, line) }), 0)
			return fmt.Sprintf("logs %q: it writes %s where it wrote %d", logged[i], report.Count(len(still), "line"), len(logged))
		}
	}
	// One file that is kept open for the next call is no leak.
	if left := last[1].Files - first[1].Files; left >= passes && last[0].Files <= first[0].Files {
		return fmt.Sprintf("closes a file: %d more are open after %d calls", left, passes*len(s.Laps))
	}
	switch through := j.sync(a, s); {
	case through == "":
		return ""
	case j.sync(b, s) == "" && j.err == nil:
		return syncsFile + ", as it did " + through
	}
	return j.leftUnsynced(a, b, s)
}

// leftUnsynced names a file or folder that one program leaves safe on disk, and another does not. How many syncs that takes is no matter.
func (j *judge) leftUnsynced(a, b behavior.Setting, s *inputs.Stream) string {
	var costs [2]harness.Cost
	for i, setting := range []behavior.Setting{a, b} {
		var ok bool
		setting.FollowsSyncs, setting.Threads = true, 2 // one answers the other's syncs
		if costs[i], ok = j.run(setting, s, harness.Durability); !ok {
			return ""
		}
	}
	for _, name := range costs[1].Unsynced {
		switch {
		case !slices.Contains(costs[0].Durable, name):
		case strings.HasSuffix(name, "/"):
			return "syncs a folder after changing its entries"
		default:
			return fmt.Sprintf("syncs %q after its last write", path.Base(name))
		}
	}
	return ""
}

// sync says how the laps of a stream sync a file. It returns "" only if they were seen not to, or cannot be run.
func (j *judge) sync(setting behavior.Setting, s *inputs.Stream) string {
	if !j.HasFiles() {
		return ""
	}
	// The trap for syncs cannot be taken out of a process.
	j.stop(setting)
	defer j.stop(setting)
	switch cost, _ := j.run(setting, s, harness.Syncs); {
	case j.halt != nil && j.halt.Synced:
		return "through " + j.halt.Through
	case cost.Synced:
		return "by opening it with O_SYNC"
	}
	return ""
}
