package cause

import (
	"slices"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
)

// claimShare is the least share for which a deeper cause replaces the plain one.
const claimShare = 0.02

// A Chain is a hot run of the user's frames, with their source.
type Chain struct {
	cost.Chain
	Stack syntax.Stack // as many of the hops as have source, and at least one
	In    *cost.Breakdown
	Share float64
}

// A Claim is a cause that the source shows further out than the charged lines. It has the words of its first stake.
type Claim struct {
	syntax.Claim
	Stakes []Stake

	at *cost.Line // where the finding is
}

// A Stake is a chain that was claimed, and what was said of it.
type Stake struct {
	Chain
	syntax.Claim
}

// Share returns the largest share of any metric that the matching stakes have.
func (c *Claim) Share(match func(Stake) bool) (largest float64) {
	shares := map[*cost.Breakdown]float64{}
	for _, s := range c.Stakes {
		if match == nil || match(s) {
			shares[s.In] += s.Share
			largest = max(largest, shares[s.In])
		}
	}
	return largest
}

// Claim offers the hot chains to the causes, and moves the samples of those that are claimed.
func (d *Finder) Claim() {
	chains := d.hotChains()
	var standing []*cost.Claim
	for _, cause := range d.causes {
		for _, claim := range cause.claimsOn(chains) {
			if claim.Share(nil) < claimShare || cause.Settle != nil && !cause.Settle(claim) {
				continue
			}
			taken := &cost.Claim{Cause: cause.Name, Chains: map[cost.Chain]bool{}}
			for _, s := range claim.Stakes {
				clear(s.Hops[s.Reach+1:])
				taken.Chains[s.Chain.Chain] = true
			}
			d.claims[taken], standing = claim, append(standing, taken)
		}
	}
	for _, w := range d.Workloads {
		if len(standing) > 0 {
			w.Apply(standing)
		}
	}
}

func (d *Finder) hotChains() (chains []Chain) {
	for _, b := range d.Breakdowns() {
		ranked := b.Weight > 0 || b.IsWait() // a wait can weigh nothing until it is claimed
		if !ranked || b.IsLevel() || b.Metric == report.Mutex || !d.Resolver.HasSource() {
			continue
		}
		for hot, share := range b.HotChains() {
			if stack := d.stackOf(hot); len(stack) > 0 {
				chains = append(chains, Chain{hot, stack, b, share})
			}
		}
	}
	return chains
}

// claimsOn returns one claim for each function and key.
func (c *Cause) claimsOn(chains []Chain) (claims []*Claim) {
	if c.Claim == nil {
		return nil
	}
	for _, chain := range chains {
		said, ok := c.Claim(chain)
		if !ok {
			continue
		}
		at := chain.Hops[said.Depth].Line
		i := slices.IndexFunc(claims, func(c *Claim) bool { return c.at.Func == at.Func && c.Key == said.Key })
		if i < 0 {
			i, claims = len(claims), append(claims, &Claim{Claim: said, at: at})
		}
		claims[i].Stakes = append(claims[i].Stakes, Stake{chain, said})
	}
	return claims
}

// stackOf returns as many of a chain's hops as have source.
func (d *Finder) stackOf(c cost.Chain) (stack syntax.Stack) {
	for _, h := range c.Hops {
		f, ok := d.frameOf(h)
		if !ok {
			break
		}
		stack = append(stack, f)
	}
	return stack
}
