package dest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type sinkFunc func(context.Context, []byte) error

func (f sinkFunc) Write(ctx context.Context, message []byte) error { return f(ctx, message) }
func (sinkFunc) Close() error                                      { return nil }

// newQueue returns one with room for four short messages.
func newQueue(sink sinkFunc) (*Queue, *bytes.Buffer) {
	log := new(bytes.Buffer)
	return NewQueue(sink, QueueConfig{
		Bytes: 4 * minBuffer, WriteTimeout: 10 * time.Second, Patience: 4 * time.Second, Log: slog.New(slog.NewTextHandler(log, nil)),
	}), log
}

// put queues count messages of ten rows, each of which may wait a minute.
func put(q *Queue, count int) {
	var buf []byte
	for i := range count {
		buf = fmt.Append(buf[:0], i)
		q.Put(time.Now().Add(time.Minute), buf, 10)
	}
}

func closeWithin(q *Queue, d time.Duration) Stats {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	return q.Close(ctx)
}

func TestSlowAndFlakySinkLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got []string
		attempts := 0
		q, log := newQueue(func(_ context.Context, message []byte) error {
			time.Sleep(time.Second)
			if attempts++; attempts%2 == 1 {
				return errors.New("hiccup")
			}
			got = append(got, string(message))
			return nil
		})
		put(q, 10)
		stats := closeWithin(q, time.Minute)
		if want := (Stats{SentRows: 100, SentMessages: 10, SentBytes: 10, Errors: 10}); stats != want || !slices.Equal(got, strings.Split("0123456789", "")) {
			t.Errorf("got %q and %+v", got, stats)
		}
		if !strings.Contains(log.String(), "hiccup") || !strings.Contains(log.String(), "works again") {
			t.Errorf("the log is\n%s", log)
		}
	})
}

func TestQueueIsLongOnlyForASlowSink(t *testing.T) {
	for delay, long := range map[time.Duration]bool{brisk / 10: false, 2 * brisk: true} {
		synctest.Test(t, func(t *testing.T) {
			sink := sinkFunc(func(context.Context, []byte) error { time.Sleep(delay); return nil })
			q := NewQueue(sink, QueueConfig{Bytes: 64 << 20, WriteTimeout: time.Minute, Patience: time.Second})
			var most int64
			for range 12 {
				q.Put(time.Now().Add(time.Minute), make([]byte, 1<<20), 1)
				most = max(most, q.Stats().QueuedBytes)
			}
			if stats := closeWithin(q, time.Minute); most > shortQueue != long || stats.SentRows != 12 {
				t.Errorf("at %v a message, the queue reached %d bytes: %+v", delay, most, stats)
			}
		})
	}
}

func TestDeadSinkMeansCountedAndLoggedDrops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, log := newQueue(func(ctx context.Context, _ []byte) error { <-ctx.Done(); return ctx.Err() })
		put(q, 4)
		synctest.Wait()
		start := time.Now()
		put(q, 96)
		if waited := time.Since(start); waited != q.cfg.Patience {
			t.Errorf("waited %v in all", waited)
		}
		time.Sleep(logEvery + time.Second)
		if stats := q.Stats(); stats.QueuedRows != 40 || stats.QueuedBytes != 4*minBuffer || stats.Overflowed != 960 || !stats.Failing {
			t.Errorf("got %+v", stats)
		}
		if stats := closeWithin(q, time.Second); stats.Abandoned != 40 || stats.Dropped() != 1000 || stats.QueuedRows != 0 {
			t.Errorf("got %+v", stats)
		}
		lines, rows := 0, 0
		for _, after := range strings.Split(log.String(), `"dropped rows" rows=`)[1:] {
			var n int
			must(fmt.Sscan(after, &n))
			lines, rows = lines+1, rows+n
		}
		if lines < 2 || lines > 3 || rows != 1000 {
			t.Errorf("the log is\n%s", log)
		}
	})
}

func TestRejectedMessageDoesNotHoldUpTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, log := newQueue(func(_ context.Context, message []byte) error {
			if string(message) == "1" {
				return rejected{errors.New("too large")}
			}
			return nil
		})
		put(q, 3)
		q.Put(time.Now().Add(time.Minute), make([]byte, 100*minBuffer), 5) // larger than the queue
		if stats := closeWithin(q, time.Minute); stats.SentRows != 25 || stats.Rejected != 10 || !strings.Contains(log.String(), "rejected=10") {
			t.Errorf("got %+v, and the log\n%s", stats, log)
		}
	})
}

func TestCloseAbandonsAWriteThatCannotBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck := make(chan struct{})
		defer close(stuck)
		q, _ := newQueue(func(context.Context, []byte) error { <-stuck; return nil })
		put(q, 2)
		if stats := closeWithin(q, time.Second); stats.Abandoned != 20 {
			t.Errorf("got %+v", stats)
		}
	})
}
