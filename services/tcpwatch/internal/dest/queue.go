package dest

import (
	"context"
	"log/slog"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hone/hone/services/internal/pool"
)

const (
	minBackoff = 50 * time.Millisecond
	maxBackoff = 2 * time.Second
	logEvery   = 10 * time.Second
	// abandonAfter is how long a cancelled write may take to return. One to a full pipe never does.
	abandonAfter = time.Second
	minBuffer    = 4 << 10

	// The queue is for outages. While a sink takes a message in less than brisk, it is kept to about shortQueue.
	shortQueue = 2 << 20
	brisk      = 250 * time.Millisecond
)

type message struct {
	data []byte
	rows int
}

// messages pools buffers by powers of two, so that a short message never pins a long buffer.
var messages = func() (pools [bits.UintSize - 1]*pool.Pool[message]) {
	for class := range pools {
		pools[class] = pool.New(func() *message { return &message{data: make([]byte, 0, 1<<class)} })
	}
	return pools
}()

func sizeClass(n int) int { return bits.Len(uint(max(n, minBuffer) - 1)) }

// QueueConfig bounds a Queue.
type QueueConfig struct {
	Bytes        int           // the memory that messages may hold
	WriteTimeout time.Duration // the limit on one attempt
	Patience     time.Duration // once a message has taken this long, Put stops waiting for room
	Log          *slog.Logger
}

// Stats counts what a Queue has done. Each row put is queued, sent, or dropped for one reason.
type Stats struct {
	QueuedRows, QueuedBytes           int64
	SentRows, SentMessages, SentBytes int64
	Overflowed                        int64 // rows that found the queue full
	Rejected                          int64 // rows that the destination refused for good
	Abandoned                         int64 // rows still queued when time ran out in Close
	Losses                            int64 // times that rows which count as sent turned out not to have arrived, or may not have
	Errors                            int64 // failed attempts
	Failing                           bool  // the last attempt failed
}

// Dropped is the number of rows that were lost.
func (s Stats) Dropped() int64 { return s.Overflowed + s.Rejected + s.Abandoned }

// A Queue delivers messages to a Sink in order, retrying each until it is taken or rejected.
type Queue struct {
	cfg     QueueConfig
	sink    Sink
	room    *semaphore.Weighted
	waiting chan *message
	settled chan struct{} // hints that a message has left
	cancel  context.CancelFunc
	done    chan struct{}

	mu          sync.Mutex
	stats       Stats
	busySince   time.Time // when the message in hand was first tried; zero when idle
	closed      bool
	logged      Stats // as of the last report of drops
	loggedAt    time.Time
	dropReport  *time.Timer // pending, if not nil
	errorLogged time.Time
	lossLogged  time.Time
}

// NewQueue starts delivering to sink, which becomes the queue's to close.
func NewQueue(sink Sink, cfg QueueConfig) *Queue {
	ctx, cancel := context.WithCancel(context.Background())
	q := &Queue{
		cfg: cfg, sink: sink, cancel: cancel, done: make(chan struct{}), settled: make(chan struct{}, 1),
		room: semaphore.NewWeighted(int64(cfg.Bytes)), waiting: make(chan *message, cfg.Bytes/minBuffer+1),
	}
	go q.run(ctx)
	return q
}

// Stats returns the counts so far.
func (q *Queue) Stats() Stats {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.stats
}

// Put queues a copy of a message of so many rows. If the queue is full it waits until deadline at most, then drops it.
func (q *Queue) Put(deadline time.Time, data []byte, rows int) {
	q.keepPace(deadline.Add(-q.cfg.Patience))
	class := sizeClass(len(data))
	weight := q.weight(class)
	fits := q.room.TryAcquire(weight) || q.waitForRoom(deadline, weight)
	q.mu.Lock()
	if !fits {
		q.stats.Overflowed += int64(rows)
		q.scheduleDropReport()
		q.mu.Unlock()
		return
	}
	q.stats.QueuedRows += int64(rows)
	q.stats.QueuedBytes += weight
	q.mu.Unlock()

	m := messages[class].Get()
	m.data, m.rows = append(m.data[:0], data...), rows
	q.waiting <- m
	runtime.Gosched() // let it be sent while it is in the cache
}

// Reject counts rows that could not be made into a message.
func (q *Queue) Reject(rows int, cause error) {
	q.cfg.Log.Error("encoding failed", "error", cause)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stats.Rejected += int64(rows)
	q.scheduleDropReport()
}

// weight is the room that a buffer takes. One larger than the queue has it to itself.
func (q *Queue) weight(class int) int64 { return min(1<<class, int64(q.cfg.Bytes)) }

// keepPace waits, until deadline at most, for a brisk sink to catch up. A poll is read faster than most sinks
// can take it, and would otherwise leave the process as large as its output.
func (q *Queue) keepPace(deadline time.Time) {
	for time.Now().Before(deadline) {
		q.mu.Lock()
		queued, stalls := q.stats.QueuedBytes, q.busySince.Add(brisk)
		if q.busySince.IsZero() {
			stalls = time.Now().Add(brisk)
		}
		q.mu.Unlock()
		if queued < shortQueue {
			return
		}
		select {
		case <-q.settled:
		case <-time.After(time.Until(stalls)):
			return
		}
	}
}

func (q *Queue) waitForRoom(deadline time.Time, weight int64) bool {
	q.mu.Lock()
	if giveUp := q.busySince.Add(q.cfg.Patience); !q.busySince.IsZero() && giveUp.Before(deadline) {
		deadline = giveUp
	}
	q.mu.Unlock()
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	return q.room.Acquire(ctx, weight) == nil
}

func (q *Queue) run(ctx context.Context) {
	defer close(q.done)
	s, isSocket := q.sink.(*socket)
	for m := range q.waiting {
		q.mu.Lock()
		q.busySince = time.Now()
		q.mu.Unlock()
		err := q.deliver(ctx, m.data)
		if isSocket {
			q.noteLoss(s.takeLoss())
		}
		if err != nil && ctx.Err() != nil {
			break
		}
		q.settle(m, err == nil)
	}
	if isSocket {
		q.noteLoss(s.finish(ctx))
	}
	q.noteLoss(q.sink.Close())
}

func (q *Queue) noteLoss(err error) {
	if err == nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stats.Losses++
	if time.Since(q.lossLogged) >= logEvery {
		q.lossLogged = time.Now()
		q.cfg.Log.Warn("rows that were sent may be lost", "error", err)
	}
}

func (q *Queue) deliver(ctx context.Context, data []byte) error {
	for backoff := minBackoff; ctx.Err() == nil; backoff = min(2*backoff, maxBackoff) {
		attempt, cancel := context.WithTimeout(ctx, q.cfg.WriteTimeout)
		err := q.sink.Write(attempt, data)
		cancel()
		q.noteAttempt(err)
		if err == nil || isRejection(err) {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(backoff/2 + rand.N(backoff/2)):
		}
	}
	return ctx.Err()
}

func (q *Queue) noteAttempt(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if err == nil {
		if q.stats.Failing && !q.errorLogged.Before(q.busySince) {
			q.cfg.Log.Info("the destination works again")
		}
		q.stats.Failing = false
		return
	}
	q.stats.Errors++
	q.stats.Failing = true
	if time.Since(q.errorLogged) >= logEvery {
		q.errorLogged = time.Now()
		q.cfg.Log.Warn("the destination failed", "error", err, "queuedRows", q.stats.QueuedRows)
	}
}

// settle accounts for a message that has left the queue, and frees its room.
func (q *Queue) settle(m *message, sent bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return
	}
	if sent {
		q.stats.SentRows += int64(m.rows)
		q.stats.SentBytes += int64(len(m.data))
		q.stats.SentMessages++
	} else {
		q.stats.Rejected += int64(m.rows)
		q.scheduleDropReport()
	}
	class := sizeClass(len(m.data))
	q.stats.QueuedRows -= int64(m.rows)
	q.stats.QueuedBytes -= q.weight(class)
	q.busySince = time.Time{}
	messages[class].Put(m)
	q.room.Release(q.weight(class))
	select {
	case q.settled <- struct{}{}:
	default:
	}
}

// scheduleDropReport sees that every drop is logged, in at most one line for each logEvery. It needs q.mu.
func (q *Queue) scheduleDropReport() {
	if q.dropReport != nil {
		return
	}
	q.dropReport = time.AfterFunc(time.Until(q.loggedAt.Add(logEvery)), func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.reportDrops()
	})
}

// reportDrops needs q.mu.
func (q *Queue) reportDrops() {
	if q.dropReport != nil {
		q.dropReport.Stop()
		q.dropReport = nil
	}
	now, before := q.stats, q.logged
	if now.Dropped() == before.Dropped() {
		return
	}
	q.cfg.Log.Warn("dropped rows", "rows", now.Dropped()-before.Dropped(), "queueFull", now.Overflowed-before.Overflowed,
		"rejected", now.Rejected-before.Rejected, "shutdown", now.Abandoned-before.Abandoned)
	q.logged, q.loggedAt = now, time.Now()
}

// Close delivers what is queued until ctx ends, drops the rest, and closes the sink. No Put may be running or follow.
func (q *Queue) Close(ctx context.Context) Stats {
	close(q.waiting)
	select {
	case <-q.done:
	case <-ctx.Done():
	}
	q.cancel()
	select {
	case <-q.done:
	case <-time.After(abandonAfter):
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.stats.Abandoned, q.stats.QueuedRows, q.stats.QueuedBytes = q.stats.QueuedRows, 0, 0
	q.reportDrops()
	return q.stats
}
