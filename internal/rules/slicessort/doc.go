// Package slicessort replaces the reflection of sort.Slice with package slices.
//
// Sort with package slices, which needs no reflection.
//
// Before:
//
//	sort.Slice(ids, func(i, j int) bool { return ids[i] < ids[j] })
//	sort.Slice(jobs, func(i, j int) bool { return jobs[i].Rank > jobs[j].Rank })
//
// After:
//
//	slices.Sort(ids)
//	slices.SortFunc(jobs, func(a, b Job) int { return cmp.Compare(b.Rank, a.Rank) })
//
// It covers Slice and SliceStable, with one key or several, and Sort of an IntSlice or StringSlice.
// Equal elements, and NaNs, end up in the same order as before. The comparison must have no effects,
// and use its indexes only to read the slice. It needs Go 1.21.
package slicessort
