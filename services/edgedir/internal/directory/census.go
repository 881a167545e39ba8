package directory

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

// Census is every transport at one time, without latency. Each of its reports is worked out once, when first asked for.
type Census struct {
	// Records is sorted by id.
	Records []store.Record
	// WithoutSelf returns the census less its self-transports.
	WithoutSelf func() *Census
	// ByEdge counts the transports of each edge by type.
	ByEdge func() map[transport.Key]map[string]int
	// These return the bodies of /all-transports and its two reports.
	ListJSON, StatsJSON, PerKeyStatsJSON func() []byte
}

func newCensus(records []store.Record) *Census {
	c := &Census{Records: records}
	c.WithoutSelf = sync.OnceValue(c.withoutSelf)
	c.ByEdge = sync.OnceValue(c.byEdge)
	c.ListJSON = sync.OnceValue(func() []byte { return encode(records) })
	c.StatsJSON = sync.OnceValue(c.stats)
	c.PerKeyStatsJSON = sync.OnceValue(c.perKeyStats)
	return c
}

func (c *Census) size() int { return len(c.Records) }

func (c *Census) lapses(limit time.Time) time.Time { return store.FirstExpiry(c.Records, limit) }

// With returns the census as it is after entries, which have distinct ids, were registered.
func (c *Census) With(entries []transport.SignedEntry) *Census {
	replaced := map[transport.ID]bool{}
	var records []store.Record
	for i := range entries {
		entry := entries[i].Entry
		at, found := slices.BinarySearchFunc(c.Records, entry.ID, func(r store.Record, id transport.ID) int { return r.ID.Compare(id) })
		if found && c.Records[at].Entry == entry {
			continue
		}
		replaced[entry.ID] = true
		records = append(records, store.Record{Entry: entry})
	}
	if len(records) == 0 {
		return c
	}
	records = slices.Grow(records, len(c.Records))
	for _, record := range c.Records {
		if !replaced[record.ID] {
			records = append(records, record)
		}
	}
	store.SortByID(records)
	return newCensus(records)
}

func (c *Census) withoutSelf() *Census {
	isSelf := func(r store.Record) bool { return r.IsSelf() }
	if !slices.ContainsFunc(c.Records, isSelf) {
		return c
	}
	return newCensus(slices.DeleteFunc(slices.Clone(c.Records), isSelf))
}

func (c *Census) byEdge() map[transport.Key]map[string]int {
	counts := map[transport.Key]map[string]int{}
	for i := range c.Records {
		for _, edge := range c.Records[i].DistinctEdges() {
			if counts[edge] == nil {
				counts[edge] = map[string]int{}
			}
			counts[edge][c.Records[i].Type]++
		}
	}
	return counts
}

// CountByType counts records by their type.
func CountByType(records []store.Record) map[string]int {
	counts := map[string]int{}
	for i := range records {
		counts[records[i].Type]++
	}
	return counts
}

func (c *Census) stats() []byte {
	return marshal(struct {
		Total  int            `json:"total_transports"`
		ByType map[string]int `json:"by_type"`
		Visors int            `json:"unique_visors"`
	}{len(c.Records), CountByType(c.Records), len(c.ByEdge())})
}

func (c *Census) perKeyStats() []byte {
	report := map[transport.Key]map[string]int{}
	for edge, byType := range c.ByEdge() {
		counts := map[string]int{}
		for typ, n := range byType {
			counts[typ] = n
			counts["total"] += n
		}
		report[edge] = counts
	}
	return marshal(report)
}

func marshal(counts any) []byte {
	b, _ := json.Marshal(counts) // cannot fail for maps of numbers
	return append(b, '\n')
}
