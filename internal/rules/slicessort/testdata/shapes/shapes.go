package shapes

import (
	"bytes"
	"sort"
	"time"
)

type Job struct {
	Name string
	Rank int8
	Cost float64
}

func Plain(ids []int64) { sort.Slice(ids, func(i, j int) bool { return ids[i] < ids[j] }) }

func Descending(names []string) {
	sort.SliceStable(names, func(i, j int) bool { return names[i] > names[j] })
}

func Adapter(ids []int) {
	sort.Sort(sort.Reverse(sort.IntSlice(ids)))
}

// Ties has enough equal keys to show any change in their order.
func Ties(seed []int8) []Job {
	var jobs []Job
	for i := range 40 * len(seed) {
		jobs = append(jobs, Job{Rank: (seed[i%len(seed)] + int8(i*i)) % 5, Cost: float64(i)})
	}
	sort.Slice(jobs, func(i, j int) bool { return jobs[i].Rank > jobs[j].Rank })
	return jobs
}

func TwoKeys(jobs []Job) {
	sort.SliceStable(jobs, func(i, j int) bool {
		if jobs[i].Rank != jobs[j].Rank {
			return jobs[i].Rank < jobs[j].Rank
		}
		return jobs[i].Name < jobs[j].Name
	})
}

func Branches(jobs []Job) {
	sort.Slice(jobs, func(i, j int) bool {
		a, b := jobs[i], jobs[j]
		if a.Rank < b.Rank {
			return true
		}
		if a.Rank > b.Rank {
			return false
		}
		return len(a.Name) < len(b.Name)
	})
}

func ByLookup(names []string, score map[string]int) {
	sort.Slice(names, func(i, j int) bool { return score[names[i]] < score[names[j]] })
}

func Bytes(keys [][]byte) {
	sort.Slice(keys, func(i, j int) bool { return bytes.Compare(keys[i], keys[j]) < 0 })
}

func newest(times []time.Time) {
	sort.Slice(times, func(i, j int) bool { return times[i].After(times[j]) })
}

func Floats(costs []float64) { sort.Slice(costs, func(i, j int) bool { return costs[i] < costs[j] }) }

func ManyFloats(seed []float64) (costs []float64) {
	for i := range 30 * len(seed) {
		costs = append(costs, seed[i%len(seed)]/float64(i*i%7))
	}
	sort.Slice(costs, func(i, j int) bool { return costs[i] > costs[j] })
	return costs
}

func OtherSlice(names []string, ranks []int) {
	sort.Slice(names, func(i, j int) bool { return ranks[i] < ranks[j] })
}

func Counts(ids []int) (calls int) {
	sort.Slice(ids, func(i, j int) bool { calls++; return ids[i] < ids[j] })
	return calls
}
