package prove

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxOutput is how much of an output is compared line by line.
const maxOutput = 4 << 20

// An output collects what a program writes, in bounded memory: a digest stands for all past maxOutput.
type output struct {
	head []byte
	rest hash.Hash
}

func (o *output) Write(p []byte) (int, error) {
	kept := min(len(p), maxOutput-len(o.head))
	if o.head = append(o.head, p[:kept]...); kept < len(p) {
		if o.rest == nil {
			o.rest = sha256.New()
		}
		o.rest.Write(p[kept:])
	}
	return len(p), nil
}

func (o *output) String() string {
	if o.rest == nil {
		return string(o.head)
	}
	return fmt.Sprintf("%s\n(more, with the SHA-256 digest %x)", o.head, o.rest.Sum(nil))
}

// incidental matches what a faster program rightly logs otherwise: times, durations, addresses and lines of source.
var incidental = regexp.MustCompile(`\d\d:\d\d:\d\d(\.\d+)?|\b(\d+(\.\d+)? ?([nuµm]?s|secs?|seconds|m|h))+\b|\b0x[0-9a-f]+|\.go:\d+`)

func withoutTimes(log string) string { return incidental.ReplaceAllString(log, "…") }

func allEqual(texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return text != texts[0] })
}

// disagreement finds something that every old run of an output has alike, and every new run has otherwise.
// Where the old runs differ, order cannot count: what is left is how often each line occurs, and how many there are.
func disagreement(old, updated []string) (before, after string, differs bool) {
	if allEqual(old) {
		before, after = firstDifference(old[0], updated[0])
		return before, after, !slices.Contains(updated, old[0])
	}
	const total = "" // no line is empty, as it has its end
	count := func(texts []string) (counts []map[string]int) {
		for _, text := range texts {
			lines := map[string]int{}
			for line := range strings.Lines(text) {
				lines[line]++
				lines[total]++
			}
			counts = append(counts, lines)
		}
		return counts
	}
	oldCounts, newCounts := count(old), count(updated)
	for _, line := range slices.Backward(slices.Sorted(maps.Keys(oldCounts[0]))) {
		n := oldCounts[0][line]
		same := func(counts map[string]int) bool { return counts[line] == n }
		if slices.ContainsFunc(newCounts, same) || len(slices.DeleteFunc(slices.Clone(oldCounts), same)) > 0 {
			continue
		}
		what := "lines"
		if line != total {
			what = "× " + quote(line)
		}
		return fmt.Sprint(n, " ", what), fmt.Sprint(newCounts[0][line], " ", what), true
	}
	return "", "", false
}

// firstDifference returns each text's version of the first line in which they differ.
func firstDifference(old, updated string) (before, after string) {
	if !strings.Contains(old+updated, "\n") && max(len(old), len(updated)) <= maxQuoted && old != "" && updated != "" {
		return old, updated
	}
	at := 0
	for at < min(len(old), len(updated)) && old[at] == updated[at] {
		at++
	}
	start := max(strings.LastIndexByte(old[:at], '\n')+1, at-maxQuoted/2)
	show := func(text string) string {
		for line := range strings.Lines(text[start:]) {
			return fmt.Sprintf("line %d has %s", 1+strings.Count(text[:start], "\n"), quote(line))
		}
		return fmt.Sprintf("it ends after %d bytes", start)
	}
	return show(old), show(updated)
}

const maxQuoted = 120

func quote(line string) string { return fmt.Sprintf("%.*q", maxQuoted, line) }
