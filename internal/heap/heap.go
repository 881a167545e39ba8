// Package heap finds the variables that keep a program's memory alive.
//
// It reads the dump that the program writes of itself with debug.WriteHeapDump. That has every object with its
// pointers, and the stack that allocated each object that the heap profiler sampled. The binary's DWARF adds the
// names and types of variables. So nothing attaches to the process, which would need privileges, and nothing knows
// how the runtime lays out its heap, which changes with each release.
package heap

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/hone/hone/internal/profile"
)

// The labels of a profile of held memory.
const (
	HolderLabel = "holder" // the path from a variable to the collection that has grown, or to the memory
	PathLabel   = "path"   // the whole path
)

// Holders returns the live heap by the stack that allocated it and by what holds it. The program's heap profile,
// from the same moment, supplies the functions that were inlined.
func Holders(ctx context.Context, dumpPath, binaryPath string, allocs *profile.Profile) (*profile.Profile, error) {
	file, err := os.Open(dumpPath)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	d, err := readDump(file, info.Size())
	if err != nil {
		return nil, err
	}
	binary, err := os.Open(binaryPath)
	if err != nil {
		return nil, err
	}
	defer binary.Close()
	s, err := readSymbols(binary, d)
	if err != nil {
		return nil, fmt.Errorf("the program's debugging information cannot be read: %w", err)
	}
	w := newWalker(s)
	w.walk(ctx)
	return w.profile(allocs), ctx.Err()
}

// unused returns the bytes of an object that nothing refers to, if a small piece of it keeps them alive.
func (w *walker) unused(object int) uint64 {
	const least, ratio = 512, 8
	if size := w.dump.objects[object].size; size >= least && w.used[object] <= size/ratio {
		return size - w.used[object]
	}
	return 0
}

// profile divides each path's exact bytes among the stacks of its sampled objects.
func (w *walker) profile(allocs *profile.Profile) *profile.Profile {
	type total struct{ bytes, sampled float64 }
	totals := map[*path]total{}
	for i, at := range w.paths {
		at.count()
		totals[at] = total{bytes: totals[at].bytes + float64(w.dump.objects[i].size)}
	}
	// A sample stands for all the objects like it that were not chosen.
	weight := func(object int) float64 {
		size := float64(w.dump.objects[object].size)
		return size / -math.Expm1(-size/float64(max(allocs.Period, 1)))
	}
	samples := slices.DeleteFunc(w.dump.samples, func(s sample) bool {
		i := find(w.dump.objects, s.addr)
		return i < 0 || w.paths[i] == nil
	})
	for _, s := range samples {
		i := find(w.dump.objects, s.addr)
		t := totals[w.paths[i]]
		totals[w.paths[i]] = total{t.bytes, t.sampled + weight(i)}
	}
	b, functions := profile.NewBuilder(profile.NewHeader(profile.Held)), functionsByLine(allocs)
	for _, s := range samples {
		i := find(w.dump.objects, s.addr)
		at := w.paths[i]
		var stack []profile.LocationID
		for _, l := range w.dump.buckets[s.bucket] {
			f, ok := functions[sourceLine{file: l.file, line: l.line}]
			if !ok {
				f = profile.Function{Name: l.function, File: l.file}
			}
			stack = append(stack, b.Location(0, profile.Frame{Function: b.Function(f), Line: int32(l.line)}))
		}
		held := totals[at].bytes * weight(i) / totals[at].sampled
		unused := held * float64(w.unused(i)) / float64(w.dump.objects[i].size)
		b.AddLabeled(stack, profile.NewLabels(HolderLabel, at.holder(), PathLabel, at.String()), int64(unused), int64(held))
	}
	return b.Profile()
}

// functionsByLine is needed because the dump gives an inlined function's lines the name of its caller.
func functionsByLine(p *profile.Profile) map[sourceLine]profile.Function {
	functions := map[sourceLine]profile.Function{}
	for _, location := range p.Locations {
		for _, frame := range location.Frames {
			f := p.Functions[frame.Function]
			functions[sourceLine{file: f.File, line: int(frame.Line)}] = f
		}
	}
	return functions
}
