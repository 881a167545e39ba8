package record

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/heap"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

// addHeld gives a program's workload what piled up in it: its snapshots, its memory at the end, and who holds that.
func (s *session) addHeld(ctx context.Context, w *Workload, dir folder, binary string) {
	figures := dir.figures()
	w.Memory = memoryOf(figures)
	for _, i := range dir.spreadSnapshots(figures) {
		for _, kind := range []profile.Kind{profile.Heap, profile.Goroutine} {
			if p, err := ReadFile("", dir.file(fmt.Sprint(kind, i)), nil, profile.Decode); err == nil {
				w.Snapshots = append(w.Snapshots, withoutHarness(p, FromProgram))
			}
		}
		w.Allocated = append(w.Allocated, figures[fmt.Sprint("allocated", i)])
	}
	if goroutines := w.SnapshotsOf(profile.Goroutine); len(goroutines) > 0 {
		w.Profiles = append(w.Profiles, goroutines[len(goroutines)-1])
	}
	if p, err := dir.read(profile.Leaked, FromProgram); err == nil {
		w.Profiles = append(w.Profiles, p)
	}
	if figures["tooLarge"] != 0 {
		s.warnf("no-holder", "the live heap is past the limit, of 4 GiB or 40 million objects, for finding the variables that hold it: use a smaller load")
	}
	if !dir.has("heapdump") {
		return
	}
	// The dump has all the program's data, so it is never kept.
	defer os.Remove(dir.file("heapdump"))
	s.Progress.Step("finding what holds the memory", 0, 0)
	held, err := heap.Holders(ctx, dir.file("heapdump"), binary, w.Profile(profile.Heap))
	if err != nil {
		s.warnf("no-holder", "the variables that hold the memory could not be found: %v", err)
		return
	}
	w.Profiles = append(w.Profiles, withoutHarness(held, FromProgram))
}

// figures returns the numbers that the agent noted, by name.
func (f folder) figures() map[string]int64 {
	figures := map[string]int64{}
	text, _ := os.ReadFile(f.file("figures")) // without the file, nothing is known
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) >= 2 {
			figures[fields[0]], _ = strconv.ParseInt(fields[1], 10, 64)
		}
	}
	return figures
}

// spreadSnapshots returns the numbers of those that come nearest to being evenly spread in time.
func (f folder) spreadSnapshots(figures map[string]int64) (chosen []int) {
	var times []int64
	for i := 0; f.has(fmt.Sprint(profile.Goroutine, i)); i++ {
		times = append(times, figures[fmt.Sprint("time", i)])
	}
	for i := range readings * min(len(times), 1) {
		wanted := times[0] + (times[len(times)-1]-times[0])*int64(i)/(readings-1)
		next, _ := slices.BinarySearch(times, wanted)
		if next > 0 && wanted-times[next-1] < times[next]-wanted {
			next--
		}
		chosen = append(chosen, next)
	}
	return slices.Compact(chosen)
}

// memoryOf divides the memory as it was before the agent's own collection, which only shows how much was garbage.
func memoryOf(figures map[string]int64) *report.Memory {
	if figures["live"] == 0 {
		return nil
	}
	const kB = 1024 // the unit of /proc/self/status
	anonymous, live := kB*figures["RssAnon:"], min(figures["live"], figures["objects"])
	m := &report.Memory{Resident: kB * figures["VmRSS:"], Peak: kB * figures["VmHWM:"], Parts: []report.MemoryPart{
		{Name: "live heap", Bytes: live},
		{Name: "garbage", Bytes: figures["objects"] - live},
		{Name: "gaps between objects", Bytes: figures["spans"] - figures["objects"]},
		{Name: "free but unreleased", Bytes: figures["free"]},
		{Name: "stacks", Bytes: figures["stacks"]},
		{Name: "runtime", Bytes: figures["runtime"]},
	}}
	if m.Resident == 0 {
		return m
	}
	rest := anonymous
	for _, part := range m.Parts {
		rest -= part.Bytes
	}
	m.Untouched = max(-rest, 0)
	m.Parts = append(m.Parts, report.MemoryPart{Name: "C and other", Bytes: max(rest, 0)}, report.MemoryPart{Name: "code and mapped files", Bytes: m.Resident - anonymous})
	return m
}
