package cause

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/heap"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

// held names the variables that hold a program's memory at its end. What has leaked gets that cause instead.
var held = &Cause{Name: report.Retention, Find: findHeld}

const (
	// leastHeld is the bytes that are worth a finding if they leak, and leastRetained if they do not.
	leastHeld     = 2 << 20
	leastRetained = 8 << 20
	maxHolders    = 5
)

// A holding is the memory that one variable keeps alive.
type holding struct {
	holder        string
	bytes, unused float64
	lines         map[*cost.Line]float64 // that allocated it
	paths         map[string]float64
}

func findHeld(p *cost.Program, w *cost.Workload) (found []Scored) {
	recorded := w.Profile(profile.Held)
	if recorded == nil {
		return nil
	}
	total := float64(recorded.Total(recorded.Column(profile.HeldSpace)))
	for _, h := range holdings(p.Stacks(recorded)) {
		if h.bytes < max(leastHeld, total/20) || len(found) == maxHolders {
			break
		}
		f := report.Finding{Cause: report.Leak, Metric: report.InuseSpace, Share: h.bytes / total, Holder: h.holder}
		f.Costs = []report.Cost{{Metric: f.Metric, Share: f.Share, Value: h.bytes, Unit: "B"}}
		lines := heaviestLines(h.lines)
		f.Place(p.Location(lines[0], 0))
		for _, line := range lines[1:min(len(lines), maxRelated)] {
			if share := h.lines[line] / total; share >= MinShare {
				f.Related = append(f.Related, noted(p.Location(line, 0), "allocates more of it", share))
			}
		}
		score := leakScore(w, h.bytes)
		if w.Sampled() != nil { // a busy program may only be gathering its result
			score = min(score, 0.3+f.Share/10)
		}
		if !h.describe(&f, p, w) {
			if f.Cause, score = report.Retention, MinShare*f.Share; h.bytes < leastRetained {
				continue
			}
		}
		found = append(found, Scored{f, score})
	}
	return found
}

// holdings returns those that the user's code allocated, largest first.
func holdings(stacks *cost.Stacks) []*holding {
	all := map[string]*holding{}
	space, unused := stacks.Column(profile.HeldSpace), stacks.Column(profile.UnusedSpace)
	for sample := range stacks.Len() {
		line, labels := firstHop(slices.Collect(stacks.Frames(sample))).Line, stacks.Labels(sample)
		if line == nil {
			continue
		}
		holder, bytes := labels.Get(heap.HolderLabel), float64(stacks.Value(sample, space))
		if all[holder] == nil {
			all[holder] = &holding{holder: holder, lines: map[*cost.Line]float64{}, paths: map[string]float64{}}
		}
		h := all[holder]
		h.bytes, h.unused = h.bytes+bytes, h.unused+float64(stacks.Value(sample, unused))
		h.lines[line] += bytes
		h.paths[labels.Get(heap.PathLabel)] += bytes
	}
	return slices.SortedFunc(maps.Values(all), func(a, b *holding) int { return cmp.Or(cmp.Compare(b.bytes, a.bytes), cmp.Compare(a.holder, b.holder)) })
}

// describe words a finding, and reports whether the memory has leaked.
func (h *holding) describe(f *report.Finding, p *cost.Program, w *cost.Workload) (leaked bool) {
	f.Summary = fmt.Sprintf("%s holds %s, allocated here", report.ShortName(h.holder), report.Amount(h.bytes, "B"))
	if path := heaviest(h.paths); path != h.holder && h.paths[path] > h.bytes/2 {
		f.Summary += ", mostly through " + report.ShortName(path)
	}
	if h.unused > h.bytes/2 {
		f.Summary += fmt.Sprintf(": it refers to only %s, but a slice or a string keeps alive all of the array that it was cut from", report.Amount(h.bytes-h.unused, "B"))
		f.Advice = "Store a copy of the piece, with strings.Clone, bytes.Clone or slices.Clone."
		return true
	}
	if began, grew := h.growth(p, w); grew {
		f.Summary += fmt.Sprintf(": it began the run with %s, and was not seen to level off", report.Amount(began, "B"))
		f.Advice = "Delete what is no longer needed, or bound its size. If it is a cache that is still filling, a longer run will show it level off."
		if h.isLocal(p) && !strings.Contains(h.holder, "[...]") {
			f.Advice = "The variable is a goroutine's or a closure's. If ever more of those are left behind, give each a way to end, and stop its ticker or timer."
		}
		return true
	}
	f.Summary += ", and it is not growing"
	f.Advice = "If that is more than it should need, store less for each item."
	return false
}

// isLocal reports whether the holder starts at a function of the user's: at a goroutine's variable, or a closure's.
func (h *holding) isLocal(p *cost.Program) bool {
	return slices.ContainsFunc(p.Lines, func(l *cost.Line) bool {
		return l.Func.FullName != "main.main" && strings.HasPrefix(h.holder, l.Func.FullName+".")
	})
}

// growth returns what the holding's lines had in use at the start, and whether that grew until the end.
func (h *holding) growth(p *cost.Program, w *cost.Workload) (began float64, grew bool) {
	snapshots := w.SnapshotsOf(profile.Heap)
	last := len(snapshots) - 1
	if last < 1 || len(w.Allocated) != len(snapshots) {
		return 0, false
	}
	inUse := make([]float64, len(snapshots))
	for i, snapshot := range snapshots {
		stacks, column := p.Stacks(snapshot), snapshot.Column(profile.InuseSpace)
		for sample := range snapshot.Len() {
			if h.lines[firstHop(slices.Collect(stacks.Frames(sample))).Line] > 0 {
				inUse[i] += float64(snapshot.Value(sample, column))
			}
		}
	}
	growth, run := inUse[last]-inUse[0], snapshots[last].Time.Sub(snapshots[0].Time)
	for i := 1; i < last && snapshots[i].Time.Sub(snapshots[0].Time) < run*2/3; i++ {
		// A heap profile is as old as the last collection, but what was not allocated cannot have been added.
		if min(inUse[last]-inUse[i], float64(w.Allocated[last]-w.Allocated[i])) < growth/10 {
			return inUse[0], false
		}
	}
	return inUse[0], growth >= max(leastHeld, inUse[last]/5)
}
