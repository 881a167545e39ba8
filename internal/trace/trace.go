// Package trace reads execution traces: where goroutines waited, how long requests took, and who held up the slowest.
//
// A trace is read once, as a stream. Each goroutine and each processor remembers only its last few spans, which is
// enough to explain a wait at the moment that it ends: the goroutine that ends it has just done what was waited for.
// Finished requests are added up by duration, so memory does not grow with the length of the trace.
package trace

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"time"

	xtrace "golang.org/x/exp/trace"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

// Limits on what is read. The runtime writes a trace in parts of about a second, and one part is in memory at a time.
const (
	MaxSize = 8 << 30
	maxPart = 192 << 20
	// Before Go 1.22 a trace is a single part, which takes ten times its size to read.
	maxOldTrace = 32 << 20
	// largePart is the size from which a part is collected at once, before the next doubles the heap.
	largePart = 8 << 20
)

// ErrCutShort is the error for a trace that lacks its end. All its whole parts have been read.
var ErrCutShort = errors.New("is an execution trace that is cut short: the download was interrupted, or the program ended before trace.Stop; fetch or record it again")

func tooLarge(what string, limit int64) error {
	return fmt.Errorf("is an execution trace %s past the limit of %s: record a shorter one, under less load", what, report.Amount(float64(limit), "B"))
}

var header = regexp.MustCompile(`^go 1\.(\d+) trace\x00`)

// Sniff reports whether an input is an execution trace, gzipped or not. The reader still has all the input.
func Sniff(in *bufio.Reader) bool {
	head, _ := in.Peek(in.Size()) // the next read gives the error again
	if inflated, err := gzip.NewReader(bytes.NewReader(head)); err == nil {
		head, _ = io.ReadAll(io.LimitReader(inflated, 16))
	}
	return header.Match(head)
}

// Check refuses at once a file that would be refused only after minutes of reading.
func Check(f *os.File) error {
	const endOfPart = 52 // the last byte of every part, since Go 1.26
	var head [16]byte
	var last [1]byte
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	if info.Size() > MaxSize {
		return tooLarge("that is", MaxSize)
	}
	_, headErr := f.ReadAt(head[:], 0)
	_, lastErr := f.ReadAt(last[:], info.Size()-1)
	if headErr == nil && lastErr == nil && versionOf(head[:]) == "26" && last[0] != endOfPart {
		return ErrCutShort
	}
	return nil
}

func versionOf(head []byte) string {
	if m := header.FindSubmatch(head); m != nil {
		return string(m[1])
	}
	return ""
}

// An Analysis adds up one or more traces of a program.
type Analysis struct {
	stacks    stackTable
	waits     waitTotals
	origins   map[origin]int64
	collector collector
	requests  map[source]*distribution
	duration  time.Duration
}

// NewAnalysis returns an analysis of no trace.
func NewAnalysis() *Analysis {
	return &Analysis{stacks: newStackTable(), waits: waitTotals{}, origins: map[origin]int64{}, collector: collector{map[*stack]float64{}, map[*stack]float64{}, map[*stack]float64{}}, requests: map[source]*distribution{}}
}

// Read adds a trace. The text of an error is meant to follow the input's name.
func (a *Analysis) Read(ctx context.Context, r io.Reader) (err error) {
	in := bufio.NewReader(r)
	if magic, _ := in.Peek(2); string(magic) == "\x1f\x8b" {
		inflated, err := gzip.NewReader(in)
		if err != nil {
			return damaged(err)
		}
		in = bufio.NewReader(inflated)
	}
	source := &meter{r: in, partLimit: maxPart}
	if head, _ := in.Peek(16); versionOf(head) < "22" {
		source.partLimit = maxOldTrace
	}
	s := newScheduler(a)
	defer func() {
		a.duration += s.now.Sub(s.began)
		if p := recover(); p != nil { // the library trusts parts of its input
			err = damaged(fmt.Errorf("%v", p))
		}
	}()
	events, err := xtrace.NewReader(source)
	for err == nil {
		var event xtrace.Event
		if event, err = events.ReadEvent(); err == nil && event.Kind() == xtrace.EventSync {
			a.stacks.nextPart()
			source.nextPart()
			err = ctx.Err()
		} else if err == nil {
			s.handle(&event)
		}
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case source.refusal != nil:
		return source.refusal
	case err == io.EOF && s.began != 0: //nolint:errorlint // a wrapped EOF is the end of a cut trace
		return nil
	case source.ended:
		return ErrCutShort
	}
	return damaged(err)
}

func damaged(err error) error {
	return fmt.Errorf("is an execution trace that cannot be read (%s): copy it again in binary mode, or update hone if it is from a newer Go", profile.FirstLine(err.Error()))
}

// A meter enforces the limits on size, and tells a trace that ends early from one that is wrong.
type meter struct {
	r                      io.Reader
	total, part, partLimit int64
	ended                  bool
	refusal                error
}

func (m *meter) Read(b []byte) (int, error) {
	n, err := m.r.Read(b)
	m.total, m.part = m.total+int64(n), m.part+int64(n)
	m.ended = n == 0 && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF))
	switch {
	case m.total > MaxSize:
		m.refusal = tooLarge("that is", MaxSize)
	case m.part > m.partLimit:
		m.refusal = tooLarge("with a part that is", m.partLimit)
	default:
		return n, err
	}
	return 0, m.refusal
}

func (m *meter) nextPart() {
	if m.part > largePart {
		runtime.GC()
	}
	m.part = 0
}

// A Summary is what the traces show.
type Summary struct {
	Duration time.Duration
	// Waits are the net, sync and syscall profiles of all goroutines.
	Waits []*profile.Profile
	// Origins counts the goroutines that run only library code, under the stack that led to their start. It may be nil.
	Origins *profile.Profile
	// Latency and Tail are nil if there were no requests. See [Woke] for the form of Tail's stacks.
	Latency *report.Latency
	Tail    *profile.Profile
}

// Summary returns what has been read so far.
func (a *Analysis) Summary() Summary {
	s := Summary{Duration: a.duration, Waits: a.waits.profiles(a.duration), Origins: a.originProfile()}
	if d, name := a.chooseRequests(); d != nil {
		s.Latency, s.Tail = d.summarize(name, a.collector)
	}
	return s
}
