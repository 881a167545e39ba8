// Package linediff finds the lines that differ between two texts.
//
// The search of package lcs gives up after about a hundred differences, and then calls all that
// lies between them changed. A week of commits has more, so such texts are first cut at the lines
// that each has exactly once.
package linediff

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/aymanbagabas/go-udiff/lcs"
)

// exactBelow is a number of differences that lcs always finds in full.
const exactBelow = 90

// A Diff replaces the old lines from Start to End by the new ones from ReplStart to ReplEnd.
type Diff = lcs.Diff

// Split returns the lines of a text, each with its end.
func Split(text string) []string { return slices.Collect(strings.Lines(text)) }

// Between returns the runs of lines that differ, in order.
func Between(old, updated []string) []Diff {
	direct := lcs.DiffLines(old, updated)
	if size(direct) < exactBelow {
		return direct
	}
	var anchored []Diff
	var from match
	for _, to := range append(ascending(uniqueMatches(old, updated)), match{len(old), len(updated)}) {
		for _, d := range lcs.DiffLines(old[from.old:to.old], updated[from.updated:to.updated]) {
			anchored = append(anchored, Diff{
				Start: from.old + d.Start, End: from.old + d.End,
				ReplStart: from.updated + d.ReplStart, ReplEnd: from.updated + d.ReplEnd,
			})
		}
		from = match{to.old + 1, to.updated + 1}
	}
	return slices.MinFunc([][]Diff{anchored, direct}, func(a, b []Diff) int { return size(a) - size(b) })
}

// Unified returns a unified diff between texts with the given names, or "" if they are equal.
func Unified(from, to, old, updated string) string {
	oldLines, newLines := Split(old), Split(updated)
	offsets := make([]int, len(oldLines)+1)
	for i, line := range oldLines {
		offsets[i+1] = offsets[i] + len(line)
	}
	var edits []udiff.Edit
	for _, d := range Between(oldLines, newLines) {
		edits = append(edits, udiff.Edit{Start: offsets[d.Start], End: offsets[d.End], New: strings.Join(newLines[d.ReplStart:d.ReplEnd], "")})
	}
	text, err := udiff.ToUnified(from, to, old, edits, udiff.DefaultContextLines)
	if err != nil {
		panic(err) // the edits are in order, and within the text
	}
	return text
}

func size(diffs []Diff) int {
	n := 0
	for _, d := range diffs {
		n += d.End - d.Start + d.ReplEnd - d.ReplStart
	}
	return n
}

// A match is the index of one line in both texts.
type match struct{ old, updated int }

// uniqueMatches returns the lines that each text has exactly once, in their old order.
func uniqueMatches(old, updated []string) []match {
	inOld, inUpdated := uniqueLines(old), uniqueLines(updated)
	var matches []match
	for i, line := range old {
		if j, ok := inUpdated[line]; ok && j >= 0 && inOld[line] >= 0 {
			matches = append(matches, match{i, j})
		}
	}
	return matches
}

// uniqueLines maps each line to its index, or to -1 if it is repeated.
func uniqueLines(lines []string) map[string]int {
	index := make(map[string]int, len(lines))
	for i, line := range lines {
		if _, seen := index[line]; seen {
			i = -1
		}
		index[line] = i
	}
	return index
}

// ascending returns the longest selection of matches that is in order in the new text too.
func ascending(matches []match) []match {
	var ends []int // ends[n] is the match that ends the best selection of n+1
	previous := make([]int, len(matches))
	for i, m := range matches {
		n, _ := slices.BinarySearchFunc(ends, m.updated, func(end, line int) int { return matches[end].updated - line })
		if n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	if len(ends) == 0 {
		return nil
	}
	selection := make([]match, len(ends))
	for n, i := len(ends)-1, ends[len(ends)-1]; n >= 0; n, i = n-1, previous[i] {
		selection[n] = matches[i]
	}
	return selection
}
