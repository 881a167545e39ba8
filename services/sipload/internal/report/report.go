// Package report shows the state of a run: as screens, as a JSON summary, and as metrics.
package report

import (
	"fmt"
	"time"

	"github.com/hone/hone/services/sipload/internal/engine"
	"github.com/hone/hone/services/sipload/internal/stats"
	"github.com/hone/hone/services/sipload/internal/template"
)

// PeriodOf returns what has happened in s since previous, or since the start if that is nil.
func PeriodOf(s engine.Snapshot, previous *engine.Snapshot) engine.Snapshot {
	if previous != nil {
		s.Set, s.Start = s.Since(previous.Set), previous.At
	}
	return s
}

// CallRate returns the calls begun in each second.
func CallRate(s engine.Snapshot) float64 {
	if s.Elapsed() <= 0 {
		return 0
	}
	return float64(s.Created()) / s.Elapsed().Seconds()
}

// Stamp formats a time as SIPp's files do.
func Stamp(t time.Time) string { return string(template.AppendStamp(nil, t)) }

// Clock formats a duration as HH:MM:SS.
func Clock(d time.Duration) string {
	return fmt.Sprintf("%02d:%02d:%02d", d/time.Hour, d/time.Minute%60, d/time.Second%60)
}

// Precise formats a duration as HH:MM:SS:micros.
func Precise(d time.Duration) string {
	return fmt.Sprintf("%s:%06d", Clock(d), d/time.Microsecond%1e6)
}

// Shortfalls lists the ways in which the tester, not its peer, limited the run.
func Shortfalls(s *stats.Set) []string {
	notes := []string{}
	note := func(n int64, format string) {
		if n > 0 {
			notes = append(notes, fmt.Sprintf(format, n))
		}
	}
	c := &s.Counters
	note(c[stats.StartsLate], "the tester could not keep the rate: %d calls began over 100 ms late; try more -loops, or an idler machine")
	note(c[stats.StartsMissed], "the tester could not keep the rate: %d starts were over a second overdue, and were skipped")
	note(c[stats.StartsLimited], "the limit of open calls held the rate down: %d starts were skipped; -l raises it")
	note(c[stats.SocketDrops], "the tester read too slowly: the kernel dropped %d datagrams; raise -buff_size and net.core.rmem_max")
	note(c[stats.WatchdogMinor]+c[stats.WatchdogMajor], "the tester stalled for over half a second (%d times)")
	return notes
}
