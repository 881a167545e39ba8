package trace

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/services/sipload/internal/engine"
	"github.com/hone/hone/services/sipload/internal/report"
	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/stats"
)

// row builds a line of values together with its heading, so that the two cannot disagree.
type row struct{ names, values []string }

func (r *row) add(name string, value any) {
	r.names, r.values = append(r.names, name), append(r.values, fmt.Sprint(value))
}

// pair adds a value for the period and one for the whole run.
func (r *row) pair(name string, period, cumulative any) {
	r.add(name+"(P)", period)
	r.add(name+"(C)", cumulative)
}

// Rows adds a row to each of the periodic files. Only one goroutine may call it.
func (t *Files) Rows(s engine.Snapshot) {
	first := t.previous == nil
	period := report.PeriodOf(s, t.previous)
	t.previous = &s
	for kind, r := range map[Kind]row{Stat: t.statRow(s, period), Counts: t.countsRow(s)} {
		d := t.cfg.Delimiter
		if first {
			t.files[kind].Printf("%s%s\n", strings.Join(r.names, d), d)
		}
		t.files[kind].Printf("%s%s\n", strings.Join(r.values, d), d)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.files[ErrorCodes].Printf("%s%[2]s%s%[2]s%[4]s\n", report.Stamp(s.At), t.cfg.Delimiter, report.Precise(s.Elapsed()), t.codes)
	t.codes = t.codes[:0]
}

func (t *Files) statRow(s, p engine.Snapshot) (r row) {
	number := func(n float64) string { return strconv.FormatFloat(n, 'g', 6, 64) }
	counters := func(from, to stats.Counter) {
		for c := from; c <= to; c++ {
			r.pair(c.Column(), p.Counters[c], s.Counters[c])
		}
	}
	times := func(name string, period, cumulative *stats.Histogram) {
		r.pair(name, report.Precise(period.Mean()), report.Precise(cumulative.Mean()))
		r.pair(name+"StDev", report.Precise(period.StdDev()), report.Precise(cumulative.StdDev()))
	}
	r.add("StartTime", report.Stamp(s.Start))
	r.add("LastResetTime", report.Stamp(p.Start))
	r.add("CurrentTime", report.Stamp(s.At))
	r.pair("ElapsedTime", report.Clock(p.Elapsed()), report.Clock(s.Elapsed()))
	r.add("TargetRate", number(s.Rate*cmp.Or(t.cfg.RatePeriod, time.Second).Seconds()))
	r.pair("CallRate", number(report.CallRate(p)), number(report.CallRate(s)))
	counters(stats.Incoming, stats.Outgoing)
	r.add("TotalCallCreated", s.Created())
	r.add("CurrentCall", s.Open())
	counters(stats.Successful, stats.WatchdogMinor)
	for i, name := range t.scenario.Timers {
		times("ResponseTime"+name, &p.Timers[i], &s.Timers[i])
	}
	times("CallLength", &p.CallLength, &s.CallLength)
	for i, name := range t.scenario.Counters {
		if strings.Trim(name, "0123456789") == "" {
			name = "GenericCounter" + name
		}
		r.pair(name, p.Named[i], s.Named[i])
	}
	if t.cfg.PeriodicRanges {
		s = p
	}
	for i, name := range t.scenario.Timers {
		r.ranges("ResponseTimeRepartition"+name, &s.Timers[i])
	}
	r.ranges("CallLengthRepartition", &s.CallLength)
	return r
}

func (r *row) ranges(name string, h *stats.Histogram) {
	if len(h.Bounds) == 0 {
		return
	}
	r.add(name, "")
	for i, bound := range h.Bounds {
		r.add(fmt.Sprintf("%s_<%d", name, bound), h.Ranges[i])
	}
	r.add(fmt.Sprintf("%s_>=%d", name, h.Bounds[len(h.Bounds)-1]), h.Ranges[len(h.Bounds)])
}

func (t *Files) countsRow(s engine.Snapshot) (r row) {
	r.add("CurrentTime", report.Stamp(s.At))
	r.add("ElapsedTime", report.Precise(s.Elapsed()))
	for i, n := range s.Steps {
		step := &t.scenario.Steps[i]
		if step.Hide {
			continue
		}
		name := fmt.Sprintf("%d_%s", i, step.Name())
		switch step.Kind {
		case scenario.Send:
			r.add(name+"_Sent", n.Done)
			r.add(name+"_Retrans", n.Retransmitted)
			if step.Retransmit > 0 {
				r.add(name+"_Timeout", n.TimedOut)
			}
		case scenario.Recv:
			r.add(name+"_Recv", n.Done)
			r.add(name+"_Retrans", n.Retransmitted)
			r.add(name+"_Timeout", n.TimedOut)
			r.add(name+"_Unexp", n.Unexpected)
		default: // SIPp calls every other step a pause
			r.add(fmt.Sprint(i, "_Pause_Sessions"), n.Done)
			r.add(fmt.Sprint(i, "_Pause_Unexp"), n.Unexpected)
		}
		if step.Loss > 0 {
			r.add(name+"_Lost", n.Lost)
		}
	}
	return r
}
