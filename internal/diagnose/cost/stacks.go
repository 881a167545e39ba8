package cost

import (
	"iter"
	"strings"

	"github.com/hone/hone/internal/profile"
)

// A Frame is a function on a stack, with its line if it is the user's.
type Frame struct {
	Func *Func
	Line *Line
}

// Stacks is a profile whose frames have been looked up in a [Program].
type Stacks struct {
	*profile.Profile
	program *Program
	frames  [][]Frame       // by location, innermost first
	roots   map[int][]Frame // by sample: the frames that a cut stack is known to have lost
}

// Stacks looks up the frames of one of p's profiles.
func (p *Program) Stacks(recorded *profile.Profile) *Stacks {
	functions := make([]*Func, len(recorded.Functions))
	for i, fn := range recorded.Functions {
		functions[i] = p.Func(fn)
	}
	s := &Stacks{Profile: recorded, program: p, frames: make([][]Frame, len(recorded.Locations))}
	all := make([]Frame, 0, len(recorded.Locations))
	for i, location := range recorded.Locations {
		start := len(all)
		for _, f := range location.Frames {
			if fn := functions[f.Function]; !fn.Marks.Has(hidden) {
				all = append(all, Frame{fn, p.line(fn, int(f.Line))})
			}
		}
		s.frames[i] = all[start:len(all):len(all)]
	}
	return s
}

// Frames yields a sample's frames, innermost first.
func (s *Stacks) Frames(sample int) iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		for _, location := range s.Stack(sample) {
			for _, f := range s.frames[location] {
				if !yield(f) {
					return
				}
			}
		}
		for _, f := range s.roots[sample] {
			if !yield(f) {
				return
			}
		}
	}
}

// Root returns the outermost function of a sample, or nil, and the marks of all its frames.
func (s *Stacks) Root(sample int) (root *Func, marks Marks) {
	for f := range s.Frames(sample) {
		root, marks = f.Func, marks|f.Func.Marks
	}
	return root, marks
}

// A Hop is one of the user's lines on a stack, and what it was calling. The callee is nil at the leaf.
type Hop struct {
	Line   *Line
	Callee *Func
}

// Hops appends the user's lines of a sample to buf, innermost first.
func (s *Stacks) Hops(sample int, buf []Hop) []Hop {
	var callee, body *Func
	for f := range s.Frames(sample) {
		switch {
		case body != nil:
			// The body of a loop over a function stands for the function around it, so the iterator is passed over.
			if f.Func.Recorded.File == body.Recorded.File && f.Func.Name == body.Name && !f.Func.isLoopBody() {
				body = nil
			}
		case f.Line != nil:
			if buf = append(buf, Hop{f.Line, callee}); f.Func.isLoopBody() {
				body = f.Func
			}
		}
		callee = f.Func
	}
	return buf
}

func (fn *Func) isLoopBody() bool { return fn.Nested != "" && strings.Contains(fn.Nested, "-range") }
