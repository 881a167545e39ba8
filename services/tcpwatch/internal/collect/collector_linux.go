// Package collect polls namespaces for their sockets, and turns what it reads into messages.
//
// A poll is a pipeline that exists only while it runs. Readers each take a namespace and dump it. For a format that is
// slow to write, decoders take the packets from any reader, so that one busy namespace is shared among them all.
// The poll flushes once every packet is decoded, which is why no row can be overtaken by the end of its dump.
package collect

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hone/hone/services/internal/pool"
	"github.com/hone/hone/services/tcpwatch/internal/batch"
	"github.com/hone/hone/services/tcpwatch/internal/diag"
	"github.com/hone/hone/services/tcpwatch/internal/format"
	"github.com/hone/hone/services/tcpwatch/internal/netns"
	"github.com/hone/hone/services/tcpwatch/internal/record"
)

// packetsPerJob is enough work for a decoder to be worth waking.
const packetsPerJob = 8

// Identity is copied into every row.
type Identity struct {
	Version, Hostname, Location, Label, Tag string
}

// Output takes finished messages, from several goroutines at once.
type Output interface {
	// Put copies a message. It may wait for room until deadline.
	Put(deadline time.Time, message []byte, rows int)
}

// Config describes a Collector.
type Config struct {
	Host     *netns.Host
	Identity Identity
	Want     diag.Attributes
	Limits   batch.Limits
	Format   *format.Format
	Output   Output

	Workers     int             // the number of readers, and of decoders
	Receivers   []diag.Receiver // one for each reader; nil means plain reads
	Reads       int             // the reads that one of the Receivers makes at a time
	PacketSize  int
	ReadTimeout time.Duration
}

// A Collector runs one poll at a time.
type Collector struct {
	cfg      Config
	packets  *pool.Pool[diag.Packet]
	readers  []*diag.Dumper
	decoders []*decoder
	resumeAt int // where the last poll ran out of time
}

// New returns a Collector. It holds no goroutine or socket until it polls.
func New(cfg Config) *Collector {
	c := &Collector{cfg: cfg, packets: pool.New(func() *diag.Packet { return &diag.Packet{Data: make([]byte, cfg.PacketSize)} })}
	for i := range cfg.Workers {
		dump := diag.DumpConfig{Want: cfg.Want, Receiver: diag.PlainReads{}, Reads: packetsPerJob, Packets: c.packets, Timeout: cfg.ReadTimeout}
		if cfg.Receivers != nil {
			dump.Receiver, dump.Reads = cfg.Receivers[i], cfg.Reads
		}
		c.readers = append(c.readers, diag.NewDumper(dump))
		c.decoders = append(c.decoders, newDecoder(&c.cfg, i))
	}
	return c
}

// Result is what one poll did.
type Result struct {
	Rows   int
	Unread int     // namespaces that were not read to the end when time ran out
	Errors []error // of namespaces and packets that were lost
}

// A job is some packets of one dump.
type job struct {
	ns      *netns.Namespace
	fd      int
	packets [packetsPerJob]*diag.Packet // nil after the last
}

// Poll reads every socket of the namespaces, and has put every row that it read by the time it returns.
// It stops reading after timeout. It waits for room in the output only until patience has passed.
func (c *Collector) Poll(namespaces []*netns.Namespace, timeout, patience time.Duration) Result {
	start := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()

	for _, d := range c.decoders {
		d.begin(start, start.Add(patience))
	}
	decode, wait := c.startDecoding()
	result := c.readAll(ctx, namespaces, decode)
	wait()

	// One short batch ends the poll, not one for each decoder.
	first := c.decoders[0]
	for _, d := range c.decoders[1:] {
		first.batch.Absorb(d.batch)
	}
	first.batch.Flush()
	for _, d := range c.decoders {
		result.Rows += d.rows
		result.Errors = append(result.Errors, d.errors...)
	}
	return result
}

// startDecoding returns a function that has a reader's job decoded, and one that waits for the last job.
func (c *Collector) startDecoding() (decode func(reader int, j job), wait func()) {
	if c.cfg.Format.IsBinary() {
		// Handing packets to another thread, whose cache lacks them, would add much to so little work.
		return func(reader int, j job) { c.decoders[reader].decodeJob(&j, c.packets) }, func() {}
	}
	jobs := make(chan job, 1)
	var decoding sync.WaitGroup
	for _, d := range c.decoders {
		decoding.Go(func() {
			for j := range jobs {
				d.decodeJob(&j, c.packets)
			}
		})
	}
	return func(_ int, j job) { jobs <- j }, func() { close(jobs); decoding.Wait() }
}

func (c *Collector) readAll(ctx context.Context, namespaces []*netns.Namespace, decode func(int, job)) (result Result) {
	var (
		taken   atomic.Int64
		mu      sync.Mutex
		reading sync.WaitGroup
	)
	result.Unread = len(namespaces)
	for id, reader := range c.readers[:min(len(c.readers), len(namespaces))] {
		reading.Go(func() {
			for ctx.Err() == nil {
				i := int(taken.Add(1)) - 1
				if i >= len(namespaces) {
					return
				}
				ns := namespaces[(c.resumeAt+i)%len(namespaces)]
				err := c.read(ctx, reader, ns, func(j job) { decode(id, j) })
				if errors.Is(err, context.DeadlineExceeded) {
					return
				}
				mu.Lock()
				result.Unread--
				if err != nil && !errors.Is(err, netns.ErrGone) {
					result.Errors = append(result.Errors, fmt.Errorf("namespace %s: %w", ns.Name, err))
				}
				mu.Unlock()
			}
		})
	}
	reading.Wait()
	// If time keeps running out, it must not always be for the same namespaces.
	if result.Unread > 0 {
		c.resumeAt = (c.resumeAt + int(taken.Load())) % len(namespaces)
	}
	return result
}

// read dumps one namespace.
func (c *Collector) read(ctx context.Context, reader *diag.Dumper, ns *netns.Namespace, decode func(job)) error {
	var families []uint8
	var fd int
	err := c.cfg.Host.Do(ns, func() (err error) {
		ipv4, ipv6 := netns.MayHaveTCP()
		if ipv4 {
			families = append(families, record.FamilyIPv4)
		}
		if ipv6 {
			families = append(families, record.FamilyIPv6)
		}
		if families != nil {
			fd, err = diag.Socket()
		}
		return err
	})
	if err != nil || families == nil {
		return err
	}
	defer unix.Close(fd)
	emit := func(packets []*diag.Packet) {
		for len(packets) > 0 {
			j := job{ns: ns, fd: fd}
			packets = packets[copy(j.packets[:], packets):]
			decode(j)
		}
	}
	for _, family := range families {
		if err := reader.Dump(ctx, fd, family, emit); err != nil {
			return err
		}
	}
	return nil
}
