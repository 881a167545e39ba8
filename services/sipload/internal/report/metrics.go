package report

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hone/hone/services/sipload/internal/engine"
	"github.com/hone/hone/services/sipload/internal/media"
	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/stats"
)

// Metrics exposes a run to Prometheus. It reads a snapshot for each scrape, so calls pay nothing for it.
func Metrics(sc *scenario.Scenario, snapshot func() engine.Snapshot, rtp func() media.Counts) prometheus.Collector {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("sipload_"+name, help, labels, nil)
	}
	var (
		calls    = describe("calls_total", "Calls that have ended.", "result")
		failures = describe("call_failures_total", "Failed calls, by cause.", "cause")
		events   = describe("events_total", "Messages, retransmissions and the tester's own shortfalls.", "event")
		open     = describe("open_calls", "Calls in progress.")
		rate     = describe("target_calls_per_second", "The rate asked for.")
		response = describe("response_seconds", "The scenario's response times, since the start.", "timer")
		incoming = describe("incoming_calls_total", "Calls of the second scenario that have ended.", "result")
		packets  = describe("rtp_packets_total", "RTP packets played, heard and echoed.", "direction")
		length   = describe("call_seconds", "The length of calls, since the start.")
	)
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		s := snapshot()
		counter := func(desc *prometheus.Desc, c stats.Counter, label string) {
			out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(s.Counters[c]), label)
		}
		counter(calls, stats.Successful, "successful")
		counter(calls, stats.Failed, "failed")
		if s.Second != nil {
			for result, c := range map[string]stats.Counter{"successful": stats.Successful, "failed": stats.Failed} {
				out <- prometheus.MustNewConstMetric(incoming, prometheus.CounterValue, float64(s.Second.Counters[c]), result)
			}
		}
		for c := stats.FirstFailure; c <= stats.LastFailure; c++ {
			counter(failures, c, c.String())
		}
		for c := stats.LastFailure + 1; c < stats.NumCounters; c++ {
			counter(events, c, c.String())
		}
		out <- prometheus.MustNewConstMetric(open, prometheus.GaugeValue, float64(s.Open()))
		if sc.PlacesCalls() {
			out <- prometheus.MustNewConstMetric(rate, prometheus.GaugeValue, s.Rate)
		}
		for i, name := range sc.Timers {
			out <- quantiles(response, &s.Timers[i], strings.ToValidUTF8(name, "?"))
		}
		out <- quantiles(length, &s.CallLength)
		counts := rtp()
		out <- prometheus.MustNewConstMetric(packets, prometheus.CounterValue, float64(counts.Sent), "sent")
		out <- prometheus.MustNewConstMetric(packets, prometheus.CounterValue, float64(counts.Received), "received")
	})
}

func quantiles(desc *prometheus.Desc, h *stats.Histogram, labels ...string) prometheus.Metric {
	values := make(map[float64]float64)
	for _, q := range []float64{0.5, 0.9, 0.95, 0.99} {
		values[q] = h.Quantile(q).Seconds()
	}
	return prometheus.MustNewConstSummary(desc, uint64(h.Count), h.Sum().Seconds(), values, labels...)
}
