package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hone/hone/internal/diagnose/evidence"
	"github.com/hone/hone/internal/report"
)

const (
	// chainLength is the most of the user's frames that evidence is looked for in.
	chainLength = 8
	// maxChains bounds the chains of one gauge that are examined, heaviest first.
	maxChains = 300
	// claimShare is the least share for which a deeper cause replaces the plain one.
	claimShare = 0.02
	// quadraticShare is higher, because a walk that costs little is probably over a short collection.
	quadraticShare = 0.05
)

// A chain is a run of the user's frames, innermost first, padded with zero hops.
type chain [chainLength]hop

// A claim takes samples from the lines that they were charged to, for a cause that the source shows further out.
type claim struct {
	cause           report.Cause
	at              *line // where the finding is
	line            int   // in the source, where that is not at's own
	summary, advice string
	notes           []evidence.Note

	chains map[chain]bool     // the stacks that it takes contain one of these
	shares map[*gauge]float64 // as surveyed

	// For unused work: what is unused, the share under each caller that ignores it, and that of the line under any caller.
	what    string
	callers map[*gauge]map[*function]float64
	// For a call per item: the share of each way in which the calls wait or reach the kernel.
	uses    map[*use]float64
	loop    evidence.ItemLoop
	reopens bool // each turn opens the same file
}

// claimKey identifies the claims that are one finding.
type claimKey struct {
	cause report.Cause
	fn    *function
	what  string
}

// A prospector gathers claims.
type prospector struct {
	*diagnosis
	claims map[claimKey]*claim
}

// stakeClaims finds quadratic work, unused work and calls per item, and moves their samples.
func (d *diagnosis) stakeClaims() {
	if !d.resolver.HasSource() {
		return
	}
	p := prospector{d, map[claimKey]*claim{}}
	for _, g := range d.gauges() {
		if g.metric == report.InuseSpace || g.metric == report.Goroutines || g.metric == report.Mutex || !g.isWait() && g.weight == 0 {
			continue
		}
		everywhere, ofIO := g.hotChains()
		for _, c := range everywhere {
			p.findQuadratic(g, c)
			p.findUnused(g, c)
		}
		for _, c := range ofIO {
			if c.use.isPause() {
				p.findUnbatched(g, c)
			} else {
				p.findPerItem(g, c)
			}
		}
	}
	var claims []*claim
	for _, c := range p.claims {
		if c.settle() {
			claims = append(claims, c)
		}
	}
	if len(claims) == 0 {
		return
	}
	for _, r := range d.runs {
		for _, l := range r.ledgers {
			l.applyClaims(claims)
		}
		r.read()
	}
}

// A hotChain is a chain with its surveyed share. Its use is set if it starts at the line that is charged.
type hotChain struct {
	chain chain
	use   *use
	share float64
}

// hotChains returns the heaviest chains that start at any of the user's lines, and those that start at a system call, a request or a timed pause.
func (g *gauge) hotChains() (everywhere, ofIO []hotChain) {
	all, io := map[hotChain]float64{}, map[hotChain]float64{}
	heat := map[*line]float64{}
	var hops []hop
	for sample, share := range g.survey() {
		for _, h := range g.hops(sample, hops[:0]) {
			heat[h.line] += share
		}
	}
	for sample, share := range g.survey() {
		c := g.charges[g.chargeOf[sample]]
		hops = g.hops(sample, hops[:0])
		hops = hops[c.depthIn(hops):]
		if c.use.isIO() || g.isWait() && c.timed && c.use.isPause() {
			io[hotChain{chain: chainAt(hops, 0), use: c.use}] += share
		}
		for i, h := range hops {
			if heat[h.line] >= hotShare/2 && g.isActive(c) && !slices.Contains(hops[:i], h) {
				all[hotChain{chain: chainAt(hops, i)}] += share
			}
		}
	}
	return heaviest(all), heaviest(io)
}

// chainAt returns the chain that starts at hop i. It ends before the first test frame: what a benchmark does with a result says nothing about the program.
func chainAt(hops []hop, i int) (c chain) {
	for n, h := range hops[i:min(len(hops), i+chainLength)] {
		if h.line.fn.test {
			break
		}
		c[n] = h
	}
	return c
}

func heaviest(shares map[hotChain]float64) []hotChain {
	var chains []hotChain
	for c, share := range shares {
		if c.share = share; c.chain[0].line != nil {
			chains = append(chains, c)
		}
	}
	slices.SortFunc(chains, func(a, b hotChain) int {
		return cmp.Or(cmp.Compare(b.share, a.share), slices.CompareFunc(a.chain[:], b.chain[:], func(a, b hop) int { return cmp.Compare(a.order(), b.order()) }))
	})
	return chains[:min(len(chains), maxChains)]
}

func (h hop) order() int {
	if h.line == nil {
		return -1
	}
	return h.line.id
}

func (p prospector) stackOf(c chain) evidence.Stack {
	var stack evidence.Stack
	for _, h := range c {
		if h.line == nil {
			break
		}
		f, ok := p.frameOf(h)
		if !ok {
			break
		}
		stack = append(stack, f)
	}
	return stack
}

// stake adds the first reach+1 hops of a chain to a claim, which is fresh if there is none for its key yet.
func (p prospector) stake(fresh claim, what string, g *gauge, c hotChain, reach int) *claim {
	key := claimKey{fresh.cause, fresh.at.fn, what}
	if p.claims[key] == nil {
		fresh.chains, fresh.shares = map[chain]bool{}, map[*gauge]float64{}
		fresh.callers, fresh.uses = map[*gauge]map[*function]float64{}, map[*use]float64{}
		p.claims[key] = &fresh
	}
	clear(c.chain[reach+1:])
	p.claims[key].chains[c.chain] = true
	p.claims[key].shares[g] += c.share
	return p.claims[key]
}

func (p prospector) findQuadratic(g *gauge, c hotChain) {
	// Walking costs time, and copying bytes. What else happens inside a walk is no sign that it is long.
	stack := p.stackOf(c.chain)
	if len(stack) == 0 || g.metric != report.CPU && g.metric != report.AllocSpace {
		return
	}
	if found, ok := evidence.Quadratic(stack); ok {
		p.stake(claim{
			cause: report.Quadratic, at: c.chain[found.Depth].line, line: found.Line,
			summary: found.Summary, advice: found.Advice, notes: found.Notes,
		}, fmt.Sprint(found.Line), g, c, found.Reach)
	}
}

func (p prospector) findUnused(g *gauge, c hotChain) {
	stack := p.stackOf(c.chain)
	if len(stack) == 0 {
		return
	}
	found, ok := evidence.UnusedWork(stack)
	if !ok {
		return
	}
	staked := p.stake(claim{cause: report.UnusedWork, at: c.chain[0].line, what: found.What}, found.What, g, c, found.Reach)
	for _, note := range found.Notes {
		if !slices.Contains(staked.notes, note) {
			staked.notes = append(staked.notes, note)
		}
	}
	if staked.callers[g] == nil {
		staked.callers[g] = map[*function]float64{}
	}
	staked.callers[g][c.chain[found.Reach].line.fn] += c.share
}

// settle finishes a claim, and reports whether it stands.
func (c *claim) settle() bool {
	if share := slices.Max(slices.Collect(maps.Values(c.shares))); share < claimShare || c.cause == report.Quadratic && share < quadraticShare {
		return false
	}
	return c.cause != report.Syscalls || c.settlePerItem()
}

// precedence orders claims on one sample. Work that need not be done at all comes before work that could be done better.
func (c *claim) precedence() int {
	return slices.Index([]report.Cause{report.Syscalls, report.RoundTrips, report.Quadratic, report.UnusedWork}, c.cause)
}

func (l *ledger) applyClaims(claims []*claim) {
	type stake struct {
		chain []hop
		claim *claim
	}
	stakes := map[hop][]stake{}
	slices.SortFunc(claims, func(a, b *claim) int { return cmp.Or(a.at.id-b.at.id, a.line-b.line) })
	for _, c := range claims {
		for ch := range c.chains {
			stakes[ch[0]] = append(stakes[ch[0]], stake{slices.DeleteFunc(ch[:], func(h hop) bool { return h.line == nil }), c})
		}
	}
	ids := map[charge]int32{}
	var hops []hop
	for sample := range l.Len() {
		if !l.counts(sample) {
			continue
		}
		c := l.charges[l.chargeOf[sample]]
		hops = l.hops(sample, hops[:0])
		for i, h := range hops {
			for _, s := range stakes[h] {
				applies := len(s.claim.uses) == 0 || i == c.depthIn(hops) && (c.use.isIO() || c.timed && s.claim.uses[c.use] > 0)
				if applies && (c.claim == nil || s.claim.precedence() > c.claim.precedence()) && slices.Equal(s.chain, hops[i:min(len(hops), i+len(s.chain))]) {
					c.claim = s.claim
				}
			}
		}
		if c.claim != nil {
			l.assign(sample, c, ids)
		}
	}
}
