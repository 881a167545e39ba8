package cause

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

var syscalls = &Cause{
	Name:     report.Syscalls,
	Patterns: []*cost.Pattern{netRead, bufferedNetRead, netWrite, fileRead, fileWrite, fileOpen, listing, flush, buffered, logWrite, inKernel},
	Claim: func(c Chain) (syntax.Claim, bool) {
		_, claim, ok := itemLoop(c)
		return claim, ok && c.Waits.Wait.IsIO()
	},
	Settle:   wordCallPerItem,
	Describe: describeCalls,
}

var (
	netRead = &cost.Pattern{Depth: 5, Names: "net.(*conn).Read net.(*netFD).read* net.(*netFD).Read* net.(*UDPConn).Read* net.(*pipe).Read", Wait: cost.ForKernel, Refine: unlessBuffered,
		Summary: "%s reads from the network, one system call at a time", Advice: "Read more with each call: wrap the connection in a bufio.Reader, or receive datagrams in batches (recvmmsg)."}
	bufferedNetRead = &cost.Pattern{Wait: cost.ForKernel,
		Summary: "%s fills its buffer from the network, with a system call", Advice: "The reads are buffered already, and each takes what has arrived. Only a peer that sends more at once, as by pipelining, makes them fewer."}
	netWrite = &cost.Pattern{Depth: 5, Names: "net.(*conn).Write net.(*netFD).write* net.(*netFD).Write* net.(*UDPConn).Write* net.(*pipe).Write", Wait: cost.ForKernel, Refine: unlessBuffered,
		Summary: "%s writes to the network, one system call at a time", Advice: "Write more with each call: wrap the connection in a bufio.Writer and flush when there is nothing more to send, or use net.Buffers."}
	fileRead = &cost.Pattern{Depth: 5, Names: "os.(*File).Read os.(*File).ReadAt os.(*File).read", Wait: cost.ForKernel, Refine: unlessBuffered,
		Summary: "%s makes a read system call each time", Advice: "Read through a bufio.Reader, or read the whole file at once."}
	fileWrite = &cost.Pattern{Depth: 5, Names: "os.(*File).Write* os.(*File).write", Wait: cost.ForKernel, Refine: unlessBuffered,
		Summary: "%s makes a write system call each time", Advice: "Write through a bufio.Writer, and call Flush at the end."}
	fileOpen = &cost.Pattern{Depth: 5, Names: "os.OpenFile", Wait: cost.ForKernel,
		Summary: "%s opens a file each time", Advice: "If it is always the same file, open it once and keep it, or keep what was read from it."}
	listing = &cost.Pattern{Depth: 6, Names: "os.ReadDir os.(*File).ReadDir os.(*File).Readdir*", Wait: cost.ForKernel,
		Summary: "%s lists a whole directory, with several system calls", Advice: "If the same directory is listed again, and has not changed, keep its entries. If only one name is wanted, Stat that instead."}
	flush = &cost.Pattern{Names: "bufio.(*Writer).Flush", Wait: cost.ForKernel,
		Summary: "%s makes a write system call each time", Advice: "Flush less often: only when there is nothing more to send."}
	buffered = &cost.Pattern{Wait: cost.ForKernel,
		Summary: "%s fills or empties its buffer with a system call", Advice: "The I/O is buffered already. A larger buffer makes fewer calls; the rest is the kernel's work."}
	logWrite = &cost.Pattern{Wait: cost.ForKernel,
		Summary: "%s makes a write system call for each line", Advice: "Log less on this path, or give the logger a buffered writer that is flushed on a timer and at exit."}
	inKernel = &cost.Pattern{Depth: 4, Wait: cost.ForKernel,
		Summary: "%s spends most of its time in the kernel", Advice: "Faster Go code around it cannot save that. Make fewer calls, or ask the kernel for less in each."}
)

// unlessBuffered keeps a read or write that has a buffer, or that is a logger's, from being told to get one.
func unlessBuffered(c cost.Charge, _ profile.Kind) *cost.Pattern {
	switch {
	case c.Callee.Pattern == logging && strings.HasPrefix(c.Names, "os."):
		return logWrite
	case !c.Marks.Has(cost.Buffered):
		return c.Pattern
	case strings.HasPrefix(c.Names, "net.(*conn).Read"):
		return bufferedNetRead
	case strings.HasPrefix(c.Callee.Name, "Flush"):
		return flush
	}
	return buffered
}

// itemLoop finds the loop that makes a chain's first frame wait once for each item, and starts a claim there.
func itemLoop(c Chain) (loop syntax.ItemLoop, claim syntax.Claim, ok bool) {
	if c.Waits != nil {
		loop, ok = syntax.PerItem(c.Stack)
	}
	return loop, syntax.Claim{Depth: loop.Depth, Reach: loop.Depth, Key: loop.Note.Position.String(), Notes: []syntax.Note{loop.Note}}, ok
}

// waiting returns the share of a claim that waits in any of the given ways.
func (c *Claim) waiting(ways ...*cost.Pattern) float64 {
	return c.Share(func(s Stake) bool { return slices.Contains(ways, s.Waits) })
}

func (c *Claim) saw(ways ...*cost.Pattern) bool { return c.waiting(ways...) > 0 }

// wordCallPerItem words a claim by what its calls were seen to do, and reports whether that can be mended.
func wordCallPerItem(c *Claim) bool {
	loop, _ := syntax.PerItem(c.Stakes[0].Stack)
	// A file that is opened only now and then, as a log is rotated, is not the cost.
	opens := c.waiting(fileOpen) > c.waiting(fileWrite, fileRead, flush)/4
	switch {
	case opens && slices.ContainsFunc(c.Stakes, func(s Stake) bool { return s.Waits == fileOpen && s.Stack.OpensSameFile() }):
		c.Summary = "the same file is opened again"
		c.Advice = "Open it once, before the loop, and close it afterwards. Write through a bufio.Writer, or keep what was read."
	case opens:
		c.Summary, c.Advice = "a file is opened", "Open each file once and keep it while items need it, or keep many items in one file."
	case c.saw(flush):
		c.Summary, c.Advice = loop.Call+" flushes a buffer", "Flush once, after the loop."
		if c.saw(fileRead, buffered, bufferedNetRead) {
			c.Advice += " If the loop waits for replies to what it writes, read those on another goroutine."
		}
	case c.saw(fileWrite, netWrite):
		c.Summary = loop.Call + " makes a write system call"
		c.Advice = "Put a bufio.Writer around the destination before the loop, write to that, and Flush it afterwards, checking the error."
	case c.saw(fileRead):
		c.Summary, c.Advice = loop.Call+" makes a read system call", "Put a bufio.Reader around the source before the loop, or read all of it at once."
	case c.saw(inKernel, listing):
		c.Summary = loop.Call + " makes a system call"
		c.Advice = "Move what is the same for all items out of the loop, such as opening, syncing or closing, and use a call that handles many items if there is one."
	default:
		return false
	}
	c.Summary += " for " + loop.Each
	return true
}

// describeCalls adds where a loop's calls are made, and how many there are.
func describeCalls(f *Finding) {
	lead, w := f.parts[0], f.main.Workload
	if f.group.Claim != nil && lead.line.Func != f.at.Func {
		f.relate(part{entry: lead.entry, line: lead.line}, "calls "+lead.charge().Callee.Short())
	}
	if waits := w.Of(report.Wall); f.group.Claim != nil && waits != nil && w.TraceIterations > 0 {
		if n := mostCalls(f.group.In(waits)) / float64(w.TraceIterations); n >= 2 {
			f.Summary += fmt.Sprintf(": about %.0f in each operation", n)
		}
	}
	if lead.charge().Marks.Has(cost.Piped) {
		f.Summary += " (taking its net.Pipe for a socket)"
	}
}

// mostCalls returns how often the most frequent system call was made, or sleep taken. A reply can take several waits or none, so those are not counted.
func mostCalls(waits cost.Selection) (most float64) {
	column, calls := waits.Column(profile.Contentions), map[*cost.Charge]float64{}
	for sample := range waits.Selected() {
		c := waits.ChargeOf(sample)
		isReply := c.Pattern == netRead || c.Pattern == bufferedNetRead || c.Wait == cost.ForReply || c.Wait == cost.ForValue || c.Marks.Has(cost.Piped)
		if column >= 0 && !isReply {
			calls[c] += float64(waits.Value(sample, column))
			most = max(most, calls[c])
		}
	}
	return most
}
