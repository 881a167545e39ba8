package report

import (
	"fmt"
	"time"

	"github.com/hone/hone/services/sipload/internal/engine"
	"github.com/hone/hone/services/sipload/internal/media"
	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/stats"
)

// Summary is the result of a run, as -summary_json writes it. Fields may be added
// within a schema version; none is renamed or changes its meaning.
type Summary struct {
	SchemaVersion int       `json:"schema_version"`
	ToolVersion   string    `json:"tool_version"`
	StartedAt     time.Time `json:"started_at"`
	FinishedAt    time.Time `json:"finished_at"`
	// Duration is in seconds.
	Duration float64 `json:"duration"`

	TotalCalls   int64 `json:"total_calls"`
	SuccessCalls int64 `json:"success_calls"`
	FailedCalls  int64 `json:"failed_calls"`
	ActiveCalls  int64 `json:"active_calls"`
	PeakCalls    int   `json:"peak_calls"`
	// SuccessRatio is the share of all calls, unfinished ones included.
	SuccessRatio   float64          `json:"success_ratio"`
	CallsPerSecond float64          `json:"calls_per_second"`
	Retransmits    int64            `json:"retransmits"`
	Timeouts       int64            `json:"timeouts"`
	FailureClasses map[string]int64 `json:"failure_classes"`

	RTD        map[string]Latency `json:"rtd"`
	CallLength Latency            `json:"call_length"`
	InviteRTT  Latency            `json:"invite_rtt"`

	// Counters are the scenario's own, and Totals the tester's.
	Counters map[string]int64 `json:"counters"`
	Totals   map[string]int64 `json:"totals"`
	Media    media.Counts     `json:"media"`

	Shortfalls []string `json:"shortfalls"`
	Health     Health   `json:"health"`
	// Incoming describes the calls of the second scenario, if there is one.
	Incoming *Summary `json:"incoming,omitempty"`
	// Error says why the run was cut short, if it was.
	Error string `json:"error,omitempty"`
}

// Latency describes a distribution, in milliseconds.
type Latency struct {
	Count  int64   `json:"count"`
	Min    float64 `json:"min_ms"`
	Mean   float64 `json:"mean_ms"`
	StdDev float64 `json:"stddev_ms"`
	P50    float64 `json:"p50_ms"`
	P90    float64 `json:"p90_ms"`
	P95    float64 `json:"p95_ms"`
	P99    float64 `json:"p99_ms"`
	P999   float64 `json:"p999_ms"`
	Max    float64 `json:"max_ms"`
}

// Health says whether the run met its thresholds.
type Health struct {
	Passed     bool     `json:"passed"`
	Violations []string `json:"violations"`
}

// Thresholds are what a run must meet. Nil sets no limit.
type Thresholds struct {
	MinSuccessRatio             *float64
	MaxFailedCalls, MaxTimeouts *int
	// MaxP95 and MaxP99 apply to each of the scenario's timers.
	MaxP95, MaxP99 *time.Duration
}

// JudgeFailures reports whether the thresholds say how many calls may fail.
func (t Thresholds) JudgeFailures() bool { return t.MinSuccessRatio != nil || t.MaxFailedCalls != nil }

// Summarize describes a run and judges it. The caller adds ToolVersion, Media, Incoming and Error.
func Summarize(sc *scenario.Scenario, s engine.Snapshot, t Thresholds) Summary {
	sum := Summary{
		SchemaVersion: 1, StartedAt: s.Start, FinishedAt: s.At, Duration: s.Elapsed().Seconds(),
		TotalCalls: s.Created(), SuccessCalls: s.Counters[stats.Successful], FailedCalls: s.Counters[stats.Failed],
		ActiveCalls: s.Open(), PeakCalls: s.Peak, CallsPerSecond: CallRate(s),
		SuccessRatio: float64(s.Counters[stats.Successful]) / float64(max(1, s.Created())),
		Retransmits:  s.Counters[stats.Retransmissions], Timeouts: s.Timeouts(),
		CallLength: latencyOf(&s.CallLength), InviteRTT: latencyOf(&s.Invite), Shortfalls: Shortfalls(s.Set),
		FailureClasses: map[string]int64{}, RTD: map[string]Latency{}, Counters: map[string]int64{}, Totals: map[string]int64{},
	}
	for c := stats.FirstFailure; c < stats.NumCounters; c++ {
		if n := s.Counters[c]; c > stats.LastFailure {
			sum.Totals[c.String()] = n
		} else if n > 0 {
			sum.FailureClasses[c.String()] = n
		}
	}
	for i, name := range sc.Timers {
		sum.RTD[name] = latencyOf(&s.Timers[i])
	}
	for i, name := range sc.Counters {
		sum.Counters[name] = s.Named[i]
	}
	sum.Health = t.judge(&sum, sc.Timers)
	return sum
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func latencyOf(h *stats.Histogram) Latency {
	q := func(share float64) float64 { return milliseconds(h.Quantile(share)) }
	return Latency{
		Count: h.Count, Min: milliseconds(h.Min), Mean: milliseconds(h.Mean()), StdDev: milliseconds(h.StdDev()),
		P50: q(0.5), P90: q(0.9), P95: q(0.95), P99: q(0.99), P999: q(0.999), Max: milliseconds(h.Max),
	}
}

func (t Thresholds) judge(s *Summary, timers []string) Health {
	violations := []string{}
	broken := func(format string, args ...any) { violations = append(violations, fmt.Sprintf(format, args...)) }
	if t.MinSuccessRatio != nil && s.SuccessRatio < *t.MinSuccessRatio {
		broken("the success ratio is %.6g, below %g", s.SuccessRatio, *t.MinSuccessRatio)
	}
	if t.MaxFailedCalls != nil && s.FailedCalls > int64(*t.MaxFailedCalls) {
		broken("%d calls failed, more than %d", s.FailedCalls, *t.MaxFailedCalls)
	}
	if t.MaxTimeouts != nil && s.Timeouts > int64(*t.MaxTimeouts) {
		broken("%d calls timed out, more than %d", s.Timeouts, *t.MaxTimeouts)
	}
	for _, name := range timers {
		rtd := s.RTD[name]
		if rtd.Count == 0 && (t.MaxP95 != nil || t.MaxP99 != nil) {
			broken("response time %s was never measured", name)
		}
		if t.MaxP95 != nil && rtd.P95 > milliseconds(*t.MaxP95) {
			broken("the 95th percentile of response time %s is %gms, above %v", name, rtd.P95, *t.MaxP95)
		}
		if t.MaxP99 != nil && rtd.P99 > milliseconds(*t.MaxP99) {
			broken("the 99th percentile of response time %s is %gms, above %v", name, rtd.P99, *t.MaxP99)
		}
	}
	return Health{len(violations) == 0, violations}
}
