package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/hone/hone/services/tcpwatch/internal/dest"
	"github.com/hone/hone/services/tcpwatch/internal/rotate"
	"github.com/hone/hone/services/tcpwatch/internal/uring"
)

// output is the queue, and for a destination that takes whole files, the rotator in front of it.
type output struct {
	queue *dest.Queue
	files *rotate.Rotator
}

func (c *Config) openOutput(log *slog.Logger) (*output, error) {
	opts := dest.Options{
		ContentType: c.format.ContentType, Extension: c.format.Extension, Header: c.format.Header, Whole: c.format.Whole,
		Log: log, Kafka: c.kafka, S3: c.s3,
	}
	if c.ioUring {
		opts.NewSender = func() (dest.Sender, error) { return uring.New(1, 1) }
	}
	sink, err := dest.Open(c.target, opts)
	if err != nil {
		return nil, fmt.Errorf("-dest: %w", err)
	}
	o := &output{queue: dest.NewQueue(sink, dest.QueueConfig{Bytes: c.queueBytes, WriteTimeout: c.destTimeout, Patience: c.timeout / 2, Log: log})}
	if c.target.TakesFiles() {
		o.files = rotate.New(c.format, c.rotation, o.queue)
	}
	return o, nil
}

func (o *output) Put(deadline time.Time, message []byte, rows int) {
	if o.files != nil {
		o.files.Put(deadline, message, rows)
	} else {
		o.queue.Put(deadline, message, rows)
	}
}

func (o *output) stats() dest.Stats {
	stats := o.queue.Stats()
	if o.files != nil {
		stats.QueuedRows += o.files.Rows()
	}
	return stats
}

// close delivers what it can within a limit.
func (o *output) close(limit time.Duration) dest.Stats {
	deadline := time.Now().Add(limit)
	if o.files != nil {
		o.files.Flush(deadline)
	}
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	return o.queue.Close(ctx)
}
