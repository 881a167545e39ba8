//go:build go1.21

package harness

import (
	"encoding/binary"
	"errors"
	"io"
	"time"
)

// A Message is a Request, a Reply, a Cost or an Event.
type Message interface{ code(*coder) }

// Encode returns a message as it is sent. Package gob would take a third of the time of a comparison.
func Encode(m Message) []byte {
	c := coder{data: make([]byte, 4, 256)}
	m.code(&c)
	binary.LittleEndian.PutUint32(c.data, uint32(len(c.data)-4))
	return c.data
}

const maxMessage = 1 << 28

var errMalformed = errors.New("malformed message")

// Decode reads one message into m, which must be zero.
func Decode(r io.Reader, m Message) error {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return err
	}
	size := binary.LittleEndian.Uint32(header[:])
	if size > maxMessage {
		return errMalformed
	}
	c := coder{data: make([]byte, size), reading: true}
	if _, err := io.ReadFull(r, c.data); err != nil {
		return err
	}
	if m.code(&c); c.failed {
		return errMalformed
	}
	return nil
}

// A coder either writes or reads what it is pointed at, so that each type spells out its fields once.
type coder struct {
	data            []byte
	reading, failed bool
}

func number[T ~int | ~int64 | ~uint8 | ~uint64](c *coder, n *T) {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, int64(*n))
		return
	}
	value, size := binary.Varint(c.data)
	c.failed = c.failed || size <= 0
	*n, c.data = T(value), c.data[max(size, 0):]
}

func (c *coder) flag(b *bool) {
	n := 0
	if *b {
		n = 1
	}
	if number(c, &n); c.reading {
		*b = n != 0
	}
}

func (c *coder) length(n int) int {
	if number(c, &n); c.reading && (n < 0 || n > len(c.data)) {
		c.failed = true
		return 0
	}
	return n
}

func (c *coder) text(s *string) {
	if n := c.length(len(*s)); c.reading {
		*s, c.data = string(c.data[:n]), c.data[n:]
	} else {
		c.data = append(c.data, *s...)
	}
}

func list[S ~[]E, E any](c *coder, s *S, each func(*coder, *E)) {
	if n := c.length(len(*s)); c.reading && n > 0 {
		*s = make(S, n)
	}
	for i := 0; i < len(*s) && !c.failed; i++ {
		each(c, &(*s)[i])
	}
}

func (c *coder) variable(v *Var) {
	number(c, &v.Step)
	number(c, &v.Slot)
}

func (c *coder) value(v *Value) {
	number(c, &v.Kind)
	number(c, &v.Bits)
	c.text(&v.Text)
	list(c, &v.Elems, (*coder).value)
	c.text(&v.Field)
	c.variable(&v.Var)
	c.flag(&v.Record)
}

func (c *coder) step(s *Step) {
	number(c, &s.ID)
	number(c, &s.Func)
	list(c, &s.Args, (*coder).value)
	c.text(&s.Field)
	c.flag(&s.Quiet)
	c.flag(&s.Paused)
}

func (c *coder) observation(o *Observation) {
	c.variable(&o.Var)
	c.text(&o.Text)
	number(c, &o.Bag)
	list(c, &o.Leaves, func(c *coder, l *Leaf) {
		c.text(&l.Expr)
		c.text(&l.Want)
		c.text(&l.Text)
	})
}

func (r *Request) code(c *coder) {
	list(c, &r.Cases, (*coder).steps)
	c.flag(&r.Explain)
	list(c, &r.Trials, func(c *coder, t *Trial) {
		c.steps(&t.Setup)
		list(c, &t.Laps, (*coder).steps)
		c.flag(&t.Again)
		number(c, &t.Rounds)
		c.flag(&t.Renew)
		number(c, &t.Watch)
	})
}

func (c *coder) steps(steps *Case) { list(c, steps, (*coder).step) }

func (r *Cost) code(c *coder) {
	number(c, &r.Status)
	c.text(&r.Message)
	for _, d := range []*time.Duration{&r.Time, &r.Wall, &r.Setup, &r.After, &r.Spent} {
		number(c, d)
	}
	list(c, &r.Statuses, number[Status])
	list(c, &r.Digests, number[uint64])
	for _, n := range []*int{&r.Allocations, &r.Live, &r.Goroutines, &r.Started, &r.Files} {
		number(c, n)
	}
	c.flag(&r.Touched)
	c.flag(&r.Synced)
	for _, texts := range []*[]string{&r.Durable, &r.Unsynced, &r.Logged, &r.Settings} {
		list(c, texts, (*coder).text)
	}
}

func (e *Event) code(c *coder) {
	number(c, &e.Kind)
	number(c, &e.Site)
	number(c, &e.ID)
	list(c, &e.Args, (*coder).value)
	list(c, &e.Results, (*coder).text)
	c.flag(&e.Paused)
}

func (r *Reply) code(c *coder) {
	number(c, &r.Status)
	c.text(&r.Message)
	list(c, &r.Seen, (*coder).observation)
	list(c, &r.Logged, (*coder).text)
	list(c, &r.Changed, number[int])
	list(c, &r.Fresh, number[int])
	c.flag(&r.Touched)
	number(c, &r.Overtime)
	number(c, &r.CPU)
	list(c, &r.Shared, (*coder).variable)
}
