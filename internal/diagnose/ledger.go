package diagnose

import (
	"slices"
	"strings"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/source"
)

// A standing says how a sample counts.
type standing uint8

const (
	counted  standing = iota
	testCode          // timed, but spent in a test file: part of the total, and shown apart
	setup             // outside a benchmark's loop: shown apart
	overhead          // the profiler's own work
)

// A charge is a reason for cost that many samples share.
type charge struct {
	line     *line     // the innermost of the user's lines; nil if the stack has none
	callee   *function // what that line calls; with no line, the goroutine's outermost function
	use      *use
	class    profile.Class
	standing standing
	timed    bool // known to be inside a benchmark's loop
	parked   bool
	piped    bool // the connection is a net.Pipe
	// contended marks the slow path of a lock or channel, which is taken only when another goroutine is in the way.
	contended bool
	claim     *claim
}

// A ledger assigns each sample of a profile to a charge.
type ledger struct {
	*view
	charges  []charge
	chargeOf []int32 // by sample
}

// newLedger makes the one pass that attribution needs. It reads a stack only as far
// as the first of the user's lines, unless there are test files to tell apart.
func (a *atlas) newLedger(v *view, isBenchmark bool) *ledger {
	l := &ledger{view: v, chargeOf: make([]int32, v.Len()), charges: make([]charge, 0, min(v.Len(), len(v.frames)))}
	ids := map[charge]int32{}
	atLeaf := make([]int32, len(v.frames)) // one more than the charge of a location that decides it alone
	wholeStack := isBenchmark || a.hasTests
	for sample := range v.Len() {
		stack := v.Stack(sample)
		if len(stack) > 0 && atLeaf[stack[0]] != 0 {
			l.chargeOf[sample] = atLeaf[stack[0]] - 1
			continue
		}
		c := v.chargeFor(stack)
		if wholeStack {
			v.judgeStanding(&c, stack, isBenchmark)
			v.passOverStandIn(&c, sample)
		}
		if !wholeStack && c.line != nil && c.callee == nil && v.Kind != profile.Heap {
			l.chargeOf[sample] = int32(len(l.charges))
			l.charges = append(l.charges, c)
			atLeaf[stack[0]] = int32(len(l.charges))
			continue
		}
		l.assign(sample, c, ids)
	}
	return l
}

func (l *ledger) assign(sample int, c charge, ids map[charge]int32) {
	id, ok := ids[c]
	if !ok {
		id = int32(len(l.charges))
		ids[c], l.charges = id, append(l.charges, c)
	}
	l.chargeOf[sample] = id
}

func (v *view) chargeFor(stack []profile.LocationID) charge {
	var c charge
	var classes profile.ClassSet
	var roles role
scan:
	for _, location := range stack {
		for _, f := range v.frames[location] {
			if f.line != nil {
				c.line = f.line
				break scan
			}
			classes, roles, c.callee = classes|f.fn.class, roles|f.fn.role, f.fn
			if u := f.fn.use; u != nil && u.depth > 0 && (c.use == nil || u.depth >= c.use.depth) {
				c.use = u
			}
		}
	}
	c.class, c.parked, c.piped = classes.Class(), roles&roleParked != 0, roles&rolePipe != 0
	c.contended = roles&(roleContended|roleParked) != 0 || classes.Has(profile.ClassLock) || classes.Has(profile.ClassScheduler) || classes.Has(profile.ClassSleep)
	if roles&roleProfiler != 0 {
		c.standing = overhead
	}
	if c.use = settleUse(c, v.Kind); c.use == useAllocate && v.refillsPool(stack) {
		c.use = useRefill
	}
	if c.use == useBufferGrowth && v.Kind != profile.Heap && roles&roleGrowth == 0 {
		c.use = useNone // a write that found room
	}
	if roles&roleBuffer != 0 && (c.use == useFileRead || c.use == useFileWrite || c.use == useNetWrite) {
		if c.use = useBuffered; strings.HasPrefix(c.callee.symbol.Name, "Flush") {
			c.use = useFlush
		}
	}
	if c.line != nil && c.line.callee == nil {
		c.line.callee = c.callee
	}
	if c.line != nil && c.callee != nil && c.callee.takesInterfaces() {
		c.line.boxesFor = c.callee
	}
	return c
}

// refillsPool reports whether the innermost of the user's lines runs for a pool's Get.
func (v *view) refillsPool(stack []profile.LocationID) bool {
	const near = 8 // New, a wrapper and a constructor or two
	own := false
	for _, location := range stack[:min(len(stack), near)] {
		for _, f := range v.frames[location] {
			if own = own || f.line != nil; own && f.fn.role&rolePool != 0 {
				return true
			}
		}
	}
	return false
}

// settleUse chooses between the use found deep in a stack and that of the function which the user's line calls.
func settleUse(c charge, kind profile.Kind) *use {
	switch {
	case c.callee == nil && kind == profile.Heap:
		return useAllocate
	case c.callee == nil:
		return useSelf
	}
	inRuntime := c.callee.symbol.Package == "runtime" || c.callee.symbol.Package == "internal/runtime/maps" || c.callee.symbol.Package == ""
	// A library's own maps are not the user's to size, and a lock that nobody waits for is part of the call's work.
	uncontended := c.use == useLock && (kind == profile.CPU || kind == profile.Wall) && c.class != profile.ClassLock && !c.parked && c.callee.use != useLock
	switch {
	case c.use == useFileWrite && c.callee.use == useLog:
		return useLogWrite
	case c.use != nil && !uncontended && (c.use != useMapGrowth || inRuntime):
		return c.use
	case c.callee.use != nil:
		return c.callee.use
	case inRuntime || c.callee.symbol.Package == "internal/bytealg":
		return useSelf
	}
	return useNone
}

// judgeStanding lets the innermost test frame that knows say whether a sample was timed.
func (v *view) judgeStanding(c *charge, stack []profile.LocationID, isBenchmark bool) {
	if c.standing == overhead {
		return
	}
	if c.line != nil && c.line.fn.test {
		c.standing = testCode
	}
	for _, location := range stack {
		for _, f := range v.frames[location] {
			switch {
			case f.line != nil && f.line.phase == source.Timed:
				c.timed = true
				return
			case f.line != nil && f.line.phase == source.Setup, isBenchmark && f.fn.role&roleMain != 0:
				c.standing = setup
				return
			}
		}
	}
}

// passOverStandIn charges the user's line with a pause in the test code that it calls: a fake waits as the real thing would.
func (v *view) passOverStandIn(c *charge, sample int) {
	if c.standing != testCode || !c.timed || !c.use.isPause() || v.Column(profile.Delay) < 0 {
		return
	}
	hops := v.hops(sample, nil)
	if i := slices.IndexFunc(hops, func(h hop) bool { return !h.line.fn.test }); i > 0 {
		c.line, c.callee, c.use, c.standing = hops[i].line, hops[i].callee, useStandIn, counted
	}
}

// depthIn returns the index of the charged line among a sample's hops.
func (c charge) depthIn(hops []hop) int {
	return max(slices.IndexFunc(hops, func(h hop) bool { return h.line == c.line }), 0)
}

// counts reports whether a sample is the cost of the user's own code, test files aside.
func (l *ledger) counts(sample int) bool {
	c := &l.charges[l.chargeOf[sample]]
	return c.standing == counted && c.line != nil
}
