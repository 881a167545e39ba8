package compare

import (
	"maps"
	"slices"

	"github.com/hone/hone/internal/diagnose"
)

// A linePair is one line and cause, in the old profile and the new. A side that lacks it is zero.
type linePair [2]diagnose.LineCost

// pairLines matches the user's lines across an edit, which moves lines that it does not change.
func pairLines(old, updated []diagnose.LineCost, scale [2]float64) []linePair {
	byFunction := map[string][2][]diagnose.LineCost{}
	for side, lines := range [][]diagnose.LineCost{old, updated} {
		for _, line := range lines {
			if line.File != "" {
				sides := byFunction[line.Function]
				sides[side] = append(sides[side], line)
				byFunction[line.Function] = sides
			}
		}
	}
	var pairs []linePair
	for _, function := range slices.Sorted(maps.Keys(byFunction)) {
		pairs = append(pairs, pairWithin(byFunction[function][0], byFunction[function][1], scale)...)
	}
	return pairs
}

// pairWithin pairs the lines of one function, given largest first: those that moved with the function as a
// whole, and then each of the rest with the nearest that makes the same call.
func pairWithin(old, updated []diagnose.LineCost, scale [2]float64) []linePair {
	moved := likeliestMove(old, updated, scale)
	distance := func(a, b diagnose.LineCost) int { return max(b.Line-a.Line-moved, a.Line+moved-b.Line) }
	var pairs []linePair
	for _, fits := range []func(a, b diagnose.LineCost) bool{
		func(a, b diagnose.LineCost) bool { return distance(a, b) == 0 && a.Callee == b.Callee },
		func(a, b diagnose.LineCost) bool { return distance(a, b) == 0 },
		func(a, b diagnose.LineCost) bool { return a.Callee == b.Callee },
	} {
		old = slices.DeleteFunc(old, func(a diagnose.LineCost) bool {
			best := -1
			for i, b := range updated {
				if a.Cause == b.Cause && fits(a, b) && (best < 0 || distance(a, b) < distance(a, updated[best])) {
					best = i
				}
			}
			if best >= 0 {
				pairs = append(pairs, linePair{a, updated[best]})
				updated = slices.Delete(updated, best, best+1)
			}
			return best >= 0
		})
	}
	for _, a := range old {
		pairs = append(pairs, linePair{0: a})
	}
	for _, b := range updated {
		pairs = append(pairs, linePair{1: b})
	}
	return pairs
}

// likeliestMove returns the number of lines by which a function moved: the one that lines up most of its cost.
func likeliestMove(old, updated []diagnose.LineCost, scale [2]float64) int {
	const considered = 50
	overlap := map[int]float64{}
	for _, a := range old[:min(len(old), considered)] {
		for _, b := range updated[:min(len(updated), considered)] {
			if a.Cause == b.Cause && a.Callee == b.Callee {
				overlap[b.Line-a.Line] += min(a.Value*scale[0], b.Value*scale[1])
			}
		}
	}
	best := 0
	for _, move := range slices.Sorted(maps.Keys(overlap)) {
		if overlap[move] > overlap[best] {
			best = move
		}
	}
	return best
}
