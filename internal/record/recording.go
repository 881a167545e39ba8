// Package record takes profiles from workloads, files, live services and fleets, and keeps them on disk.
package record

import (
	"slices"
	"time"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

// A Recording is every profile taken for one command.
type Recording struct {
	Workloads []*Workload

	// Packages are the patterns that were named beside a file or a URL: they say which source is the user's own.
	Packages []string

	// Dir is the folder in which the recording is kept, if it is.
	Dir string

	// JustBuilt says that every profile is of code that this command built, so the source at hand is theirs.
	JustBuilt bool

	Warnings []report.Warning
}

// An Origin says how a workload's profiles were obtained. The values are stored in recordings.
type Origin string

// The origins.
const (
	FromBenchmark Origin = "benchmark"
	FromTests     Origin = "tests"
	FromProgram   Origin = "program"
	FromFiles     Origin = "files"     // all the files on a command line make one workload
	FromLive      Origin = "live"      // so do all the URLs, as instances of one service
	FromPyroscope Origin = "pyroscope" // its CPU profile has no count of samples: assume one per Period
	FromParca     Origin = "parca"     // nor has this one
)

// A Workload is one thing that was profiled. Its profiles describe the same activity.
type Workload struct {
	Origin Origin `json:"origin"`

	// Name is a benchmark's full name without its -GOMAXPROCS suffix, or else a description for people.
	Name string `json:"name"`

	// Package is the import path of the benchmark, tests or program; empty for other origins.
	Package string `json:"package,omitempty"`

	// Profiles holds at most one profile of each kind.
	//
	// A benchmark's CPU profile covers the whole process, set-up and the testing package's trial runs included,
	// so take shares from it and costs from PerOp. Its heap profile is described by HeapIterations, and is
	// absent if it allocates nothing. Profiles of waiting are absent where there is next to none.
	// A live service's heap, mutex and block profiles cover only the window, except for the in-use columns,
	// which are those at its end.
	Profiles []*profile.Profile `json:"-"`

	// Snapshots are the heap and goroutine profiles read during a live window or a program's run, oldest first, each summed over
	// the instances.
	Snapshots []*profile.Profile `json:"-"`

	// Off lists the kinds that the process does not collect, or may not: their being absent says nothing.
	Off []profile.Kind `json:"off,omitempty"`

	// Instances is the number of processes behind a live workload. The Duration of a profile is their sum.
	Instances int `json:"instances,omitempty"`

	// Wall and CPU are the time that a process started by hone took, and the user and system time that it used.
	Wall time.Duration `json:"wall_ns,omitempty"`
	CPU  time.Duration `json:"cpu_ns,omitempty"`

	// Iterations and PerOp are a benchmark's result under the CPU profiler. PerOp is keyed by unit, as the
	// testing package prints it: "ns/op", "B/op", "allocs/op" and the benchmark's own.
	Iterations int                `json:"iterations,omitempty"`
	PerOp      map[string]float64 `json:"per_op,omitempty"`

	// HeapIterations, if not zero, says that the heap profile counts every allocation of just so many iterations,
	// with one-time set-up taken out. If zero, the heap profile is sampled and covers the whole process.
	HeapIterations int `json:"heap_iterations,omitempty"`

	// TraceIterations is the number of a benchmark's iterations behind the net, sync and syscall profiles.
	// Tracing slows a program: trust their counts and shares, not their times.
	TraceIterations int `json:"trace_iterations,omitempty"`

	// Latency is that of the requests in an execution trace.
	Latency *report.Latency `json:"latency,omitempty"`

	// Memory is that of a program at its end, and Allocated the bytes that it had allocated by each heap snapshot.
	Memory    *report.Memory `json:"memory,omitempty"`
	Allocated []int64        `json:"allocated,omitempty"`

	// encoded holds the bytes that a profile came as, with the numeric labels and mappings that the model drops.
	encoded map[*profile.Profile][]byte
}

// Profile returns the workload's profile of that kind, or nil.
func (w *Workload) Profile(kind profile.Kind) *profile.Profile {
	if i := slices.IndexFunc(w.Profiles, func(p *profile.Profile) bool { return p.Kind == kind }); i >= 0 {
		return w.Profiles[i]
	}
	return nil
}

// SnapshotsOf returns the snapshots of one kind, oldest first.
func (w *Workload) SnapshotsOf(kind profile.Kind) []*profile.Profile {
	return slices.DeleteFunc(slices.Clone(w.Snapshots), func(p *profile.Profile) bool { return p.Kind != kind })
}
