package diagnose

import (
	"fmt"

	"github.com/hone/hone/internal/diagnose/evidence"
	"github.com/hone/hone/internal/report"
)

func (p prospector) findPerItem(g *gauge, c hotChain) {
	stack := p.stackOf(c.chain)
	if len(stack) == 0 {
		return
	}
	if loop, ok := evidence.PerItem(stack); ok {
		fresh := claim{cause: report.Syscalls, at: c.chain[loop.Depth].line, loop: loop, notes: []evidence.Note{loop.Note}}
		staked := p.stake(fresh, loop.Note.Position.String(), g, c, loop.Depth)
		staked.uses[c.use] += c.share
		staked.reopens = staked.reopens || c.use == useOpen && stack.OpensSameFile(loop)
	}
}

// findUnbatched claims a sleep or a receive for each item. Only a batch form of the call shows that to be a request.
func (p prospector) findUnbatched(g *gauge, c hotChain) {
	stack := p.stackOf(c.chain)
	loop, ok := evidence.PerItem(stack)
	if !ok {
		return
	}
	if batch, ok := stack.BatchForm(loop); ok {
		p.stake(claim{
			cause: report.RoundTrips, at: c.chain[loop.Depth].line, notes: []evidence.Note{loop.Note},
			summary: fmt.Sprintf("%s waits for a reply for %s", loop.Call, loop.Each),
			advice:  fmt.Sprintf("Gather the items first, and make one call of %s.", batch),
		}, loop.Note.Position.String(), g, c, loop.Depth).uses[c.use] += c.share
	}
}

// settlePerItem words a claim by what its calls were seen to do, and reports whether that can be mended.
func (c *claim) settlePerItem() bool {
	saw := func(u *use) bool { return c.uses[u] > 0 }
	// A file that is opened only now and then, as a log is rotated, is not the cost.
	opens := c.uses[useOpen] > (c.uses[useFileWrite]+c.uses[useFileRead]+c.uses[useFlush])/4
	switch {
	case saw(useClient) || saw(useNetRead) && (saw(useNetWrite) || saw(useFlush)):
		c.cause = report.RoundTrips
		c.summary = fmt.Sprintf("%s waits for a reply over the network for %s", c.loop.Call, c.loop.Each)
		c.advice = "Ask for all the items at once: a batch command, a pipeline, or one query with IN. Where the protocol has none, send the requests without waiting, and read the replies on another goroutine."
	case opens && c.reopens:
		c.summary = fmt.Sprintf("the same file is opened again for %s", c.loop.Each)
		c.advice = "Open it once, before the loop, and close it afterwards. Write through a bufio.Writer, or keep what was read."
	case opens:
		c.summary = fmt.Sprintf("a file is opened for %s", c.loop.Each)
		c.advice = "Open each file once and keep it while items need it, or keep many items in one file."
	case saw(useFlush):
		c.summary = fmt.Sprintf("%s flushes a buffer for %s", c.loop.Call, c.loop.Each)
		c.advice = "Flush once, after the loop."
		if saw(useFileRead) || saw(useBuffered) {
			c.advice += " If the loop waits for replies to what it writes, read those on another goroutine."
		}
	case saw(useFileWrite) || saw(useNetWrite):
		c.summary = fmt.Sprintf("%s makes a write system call for %s", c.loop.Call, c.loop.Each)
		c.advice = "Put a bufio.Writer around the destination before the loop, write to that, and Flush it afterwards, checking the error."
	case saw(useFileRead):
		c.summary = fmt.Sprintf("%s makes a read system call for %s", c.loop.Call, c.loop.Each)
		c.advice = "Put a bufio.Reader around the source before the loop, or read all of it at once."
	case saw(useSyscall):
		c.summary = fmt.Sprintf("%s makes a system call for %s", c.loop.Call, c.loop.Each)
		c.advice = "Move what is the same for all items out of the loop, such as opening, syncing or closing, and use a call that handles many items if there is one."
	default:
		return false
	}
	return true
}
