package daemon

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/hone/hone/services/internal/ops"
	"github.com/hone/hone/services/tcpwatch/internal/collect"
	"github.com/hone/hone/services/tcpwatch/internal/dest"
)

// metrics are updated once a poll or read when scraped, so that they cost nothing for each row.
type metrics struct {
	registry                      *prometheus.Registry
	polls, timeouts, errors, rows prometheus.Counter
	namespaces, sockets           prometheus.Gauge
	duration                      prometheus.Histogram
}

func newMetrics(queue func() dest.Stats) *metrics {
	registry := ops.NewRegistry()
	f := promauto.With(prometheus.WrapRegistererWithPrefix("tcpwatch_", registry))
	counter := func(name, help string) prometheus.Counter {
		return f.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	queueCounter := func(name, help string, labels prometheus.Labels, value func(dest.Stats) int64) {
		f.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help, ConstLabels: labels}, func() float64 { return float64(value(queue())) })
	}
	queueGauge := func(name, help string, value func(dest.Stats) int64) {
		f.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value(queue())) })
	}

	const dropped = "Rows that were read and will never be delivered."
	queueCounter("rows_dropped_total", dropped, prometheus.Labels{"reason": "queue_full"}, func(s dest.Stats) int64 { return s.Overflowed })
	queueCounter("rows_dropped_total", dropped, prometheus.Labels{"reason": "rejected"}, func(s dest.Stats) int64 { return s.Rejected })
	queueCounter("rows_sent_total", "Rows delivered.", nil, func(s dest.Stats) int64 { return s.SentRows })
	queueCounter("batches_sent_total", "Messages delivered.", nil, func(s dest.Stats) int64 { return s.SentMessages })
	queueCounter("bytes_sent_total", "Bytes delivered, before compression.", nil, func(s dest.Stats) int64 { return s.SentBytes })
	queueCounter("destination_errors_total", "Failed attempts to deliver a message.", nil, func(s dest.Stats) int64 { return s.Errors })
	queueCounter("destination_losses_total", "Times that rows which were sent did not arrive, or may not have.", nil, func(s dest.Stats) int64 { return s.Losses })
	queueGauge("queue_rows", "Rows waiting to be delivered.", func(s dest.Stats) int64 { return s.QueuedRows })
	queueGauge("queue_bytes", "Memory that the waiting rows hold.", func(s dest.Stats) int64 { return s.QueuedBytes })
	queueGauge("destination_up", "0 if the last attempt to deliver failed, else 1.", func(s dest.Stats) int64 {
		if s.Failing {
			return 0
		}
		return 1
	})

	return &metrics{
		registry:   registry,
		polls:      counter("polls_total", "Polls finished."),
		timeouts:   counter("poll_timeouts_total", "Polls that ran out of time before every socket was read."),
		errors:     counter("poll_errors_total", "Failures to find, enter, dump or decode a namespace."),
		rows:       counter("rows_read_total", "Rows read from the kernel."),
		namespaces: f.NewGauge(prometheus.GaugeOpts{Name: "namespaces", Help: "Namespaces in the last poll."}),
		sockets:    f.NewGauge(prometheus.GaugeOpts{Name: "sockets", Help: "Sockets in the last poll."}),
		duration: f.NewHistogram(prometheus.HistogramOpts{
			Name: "poll_duration_seconds", Help: "Time to find the namespaces, read them and queue their rows.",
			Buckets: prometheus.ExponentialBuckets(0.001, 2, 14),
		}),
	}
}

func (m *metrics) observe(result collect.Result, namespaces int, took time.Duration) {
	m.rows.Add(float64(result.Rows))
	m.errors.Add(float64(len(result.Errors)))
	if result.Unread > 0 {
		m.timeouts.Inc()
	}
	m.namespaces.Set(float64(namespaces))
	m.sockets.Set(float64(result.Rows))
	m.duration.Observe(took.Seconds())
	m.polls.Inc()
}
