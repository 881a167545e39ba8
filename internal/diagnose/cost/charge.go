package cost

import (
	"slices"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

// A Pattern is a known reason for the time or memory that a line spends in the runtime or a library.
type Pattern struct {
	Cause report.Cause
	// Names are functions without type arguments: whole, or prefixes that end in "*".
	Names string
	// Depth is zero for a pattern that counts only when the user's line calls it
	// itself. Any other counts however far down it is, and the highest wins.
	Depth int
	// Summary has a %s for the function that the line calls, unless that is the runtime's.
	Summary, Advice string
	Wait            Wait
	// Boxes says that the call takes its operands as interfaces, which may allocate at the caller's line.
	Boxes bool
	// Refine, if set, is given a charge with this pattern. It returns that, another to use in its place, or nil for none.
	Refine func(c Charge, kind profile.Kind) *Pattern
}

// Patterns reads causes from stacks.
type Patterns interface {
	// Of returns the pattern of a function that is not the user's, or nil.
	Of(name string, class profile.Class) *Pattern
	// Settle returns a charge's pattern, which is never nil. The charge has the deepest one on its stack, if any.
	Settle(c Charge, kind profile.Kind) *Pattern
}

// A Wait is what a goroutine waits for, when it is stopped in a call.
type Wait uint8

// The waits.
const (
	NoWait    Wait = iota
	ForLock        // a mutex
	ForRoom        // in a channel
	ForValue       // from a channel, which is how goroutines wait for work too
	ForTime        // to pass
	ForKernel      // a system call
	ForReply       // from a server
)

// IsIO reports whether w is for a system call or a request.
func (w Wait) IsIO() bool { return w == ForKernel || w == ForReply }

// IsPause reports whether w gives no sign of what it is for.
func (w Wait) IsPause() bool { return w == ForTime || w == ForValue }

// A Standing says how a sample counts.
type Standing uint8

// The standings.
const (
	Counted  Standing = iota
	TestCode          // timed, but spent in a test file: part of the total, and shown apart
	Setup             // outside a benchmark's loop: shown apart
	Overhead          // the profiler's own work
)

// A Charge is a reason for cost that many samples share.
type Charge struct {
	// Line is the innermost of the user's lines. If the stack has none, Callee is its outermost function.
	Hop
	*Pattern
	Claim    *Claim
	Marks    Marks // of the frames beneath the line
	Class    profile.Class
	Standing Standing
	Timed    bool // known to be inside a benchmark's loop
}

// Counts reports whether c is the cost of the user's own code, test files and set-up aside.
func (c Charge) Counts() bool { return c.Standing == Counted && c.Line != nil }

// Allocates reports whether c is the time of one of the user's lines in the allocator or the collector.
func (c Charge) Allocates() bool { return c.Line != nil && c.Class <= profile.ClassMalloc }

// WaitsForReply reports whether c is a system call or a request, or was claimed as one.
func (c Charge) WaitsForReply() bool {
	return c.Wait.IsIO() || c.Claim != nil && c.Claim.Cause == report.RoundTrips
}

// An attribution assigns each sample of a profile to a charge.
type attribution struct {
	*Stacks
	Charges  []Charge
	chargeOf []int32 // by sample
	ids      map[Charge]int32
}

// attribute makes the one pass over a profile that charging needs.
func (p *Program) attribute(recorded *profile.Profile, isBenchmark bool) *attribution {
	s := p.Stacks(recorded)
	s.roots = map[int][]Frame{}
	a := &attribution{s, make([]Charge, 0, min(s.Len(), len(s.frames))), make([]int32, s.Len()), map[Charge]int32{}}
	atLeaf := make([]int32, len(s.frames)) // one more than the charge of a location that decides it alone
	leafDecides := !isBenchmark && !p.hasTests && s.Kind != profile.Heap
	for sample := range s.Len() {
		stack := s.Stack(sample)
		// A leaf that is passed over, as a preemption is, is the same for many lines.
		hasLeaf := leafDecides && len(stack) > 0 && len(s.frames[stack[0]]) > 0
		if hasLeaf && atLeaf[stack[0]] != 0 {
			a.chargeOf[sample] = atLeaf[stack[0]] - 1
		} else if c := s.ChargeFor(sample, isBenchmark); hasLeaf && c.Line != nil && c.Callee == nil {
			a.chargeOf[sample], a.Charges = int32(len(a.Charges)), append(a.Charges, c)
			atLeaf[stack[0]] = int32(len(a.Charges))
		} else {
			a.assign(sample, c)
		}
	}
	return a
}

func (a *attribution) assign(sample int, c Charge) {
	id, ok := a.ids[c]
	if !ok {
		id = int32(len(a.Charges))
		a.ids[c], a.Charges = id, append(a.Charges, c)
	}
	a.chargeOf[sample] = id
}

// ChargeOf returns the charge that a sample was assigned to.
func (a *attribution) ChargeOf(sample int) *Charge { return &a.Charges[a.chargeOf[sample]] }

// ChargeFor reads a sample's stack: only as far as the first of the user's lines, unless there are test files to tell apart.
func (s *Stacks) ChargeFor(sample int, isBenchmark bool) (c Charge) {
	var classes profile.ClassSet
	for f := range s.Frames(sample) {
		if c.Line = f.Line; c.Line != nil {
			break
		}
		classes, c.Marks, c.Callee = classes|f.Func.class, c.Marks|f.Func.Marks, f.Func
		if p := f.Func.Pattern; p != nil && p.Depth > 0 && (c.Pattern == nil || p.Depth >= c.Depth) {
			c.Pattern = p
		}
	}
	c.Class, c.Marks = classes.Class(), c.Marks&^Pooled
	if (s.Kind == profile.Heap || c.Allocates()) && s.refillsPool(sample) {
		c.Marks |= Pooled
	}
	c.Pattern = s.program.patterns.Settle(c, s.Kind)
	if c.Wait == ForLock && c.Line != nil && c.Line.Func.IsLocker() {
		// A wrapper of a mutex holds it for its caller.
		hops := s.Hops(sample, nil)
		c.Hop = hops[max(slices.IndexFunc(hops, func(h Hop) bool { return !h.Line.Func.IsLocker() }), 0)]
	}
	if c.Line != nil && c.Callee != nil {
		c.Line.noteCallee(c.Callee)
	}
	if c.Marks.Has(profiling) {
		c.Standing = Overhead
	} else if c.Marks.Has(pausing) {
		c.Standing = Setup
	} else if isBenchmark || s.program.hasTests {
		s.judgeStanding(&c, sample, isBenchmark)
		s.passOverStandIn(&c, sample)
	}
	return c
}

func (l *Line) noteCallee(callee *Func) {
	if l.Callee == nil {
		l.Callee = callee
	}
	if callee.Pattern != nil && callee.Pattern.Boxes {
		l.BoxesFor = callee
	}
}

// refillsPool reports whether the innermost of the user's lines runs for a pool's Get.
func (s *Stacks) refillsPool(sample int) bool {
	const near = 6 // New, a wrapper and a constructor or two
	above := 0
	for f := range s.Frames(sample) {
		if above > 0 || f.Line != nil {
			above++
		}
		if above > near || above > 0 && f.Func.Marks.Has(Pooled) {
			return above <= near
		}
	}
	return false
}

// judgeStanding lets the innermost test frame that knows say whether a sample was timed.
func (s *Stacks) judgeStanding(c *Charge, sample int, isBenchmark bool) {
	if c.Line != nil && c.Line.Func.Test {
		c.Standing = TestCode
	}
	for f := range s.Frames(sample) {
		switch {
		case f.Line != nil && f.Line.phase == source.Timed:
			c.Timed = true
			return
		case f.Line != nil && f.Line.phase == source.Setup, isBenchmark && f.Func.Marks.Has(mainGoroutine):
			c.Standing = Setup
			return
		}
	}
}

// passOverStandIn charges the user's line with a pause in the test code that it calls: a fake waits as the real thing would.
func (s *Stacks) passOverStandIn(c *Charge, sample int) {
	pauses := c.Standing == TestCode && c.Timed && c.Wait.IsPause()
	if !pauses || s.Column(profile.Delay) < 0 {
		return
	}
	hops := s.Hops(sample, nil)
	if i := slices.IndexFunc(hops, func(h Hop) bool { return !h.Line.Func.Test }); i > 0 {
		c.Hop, c.Marks, c.Standing = hops[i], c.Marks|StandIn, Counted
		c.Pattern = s.program.patterns.Settle(*c, s.Kind)
	}
}
