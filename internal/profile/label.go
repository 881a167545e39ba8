package profile

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Labels are the text labels of a sample, as pprof.Do sets them. Equal sets are equal values.
type Labels string

// NewLabels returns the labels with the given keys and values, in turn. It leaves out those with no value.
func NewLabels(pairs ...string) Labels {
	var all []string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			all = append(all, strconv.Quote(pair[0])+":"+strconv.Quote(pair[1]))
		}
	}
	slices.Sort(all)
	return Labels(strings.Join(all, ", "))
}

// quotedPair matches a label as Labels holds it, and as the runtime prints it.
var quotedPair = regexp.MustCompile(`("(?:[^"\\]|\\.)*"): ?("(?:[^"\\]|\\.)*")`)

// parseLabels reads the labels in a line of a text profile.
func parseLabels(line string) Labels {
	var pairs []string
	for key, value := range Labels(line).All() {
		pairs = append(pairs, key, value)
	}
	return NewLabels(pairs...)
}

// All yields the keys and values.
func (l Labels) All() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for _, m := range quotedPair.FindAllStringSubmatch(string(l), -1) {
			key, keyErr := strconv.Unquote(m[1])
			value, valueErr := strconv.Unquote(m[2])
			if keyErr == nil && valueErr == nil && !yield(key, value) {
				return
			}
		}
	}
}

// Get returns the value of a key, or "".
func (l Labels) Get(key string) string {
	for k, value := range l.All() {
		if k == key {
			return value
		}
	}
	return ""
}

// Labels returns a sample's labels.
func (p *Profile) Labels(sample int) Labels {
	if id := p.samples.span(sample).labels; id > 0 {
		return p.labels[id-1]
	}
	return ""
}

// ByLabels sums a column for each set of labels. It returns nil if no sample has any.
func (p *Profile) ByLabels(column int) map[Labels]int64 {
	if len(p.labels) == 0 {
		return nil
	}
	sums := map[Labels]int64{}
	for i := range p.Len() {
		sums[p.Labels(i)] += p.Value(i, column)
	}
	return sums
}
