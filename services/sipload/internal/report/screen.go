package report

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/hone/hone/services/sipload/internal/engine"
	"github.com/hone/hone/services/sipload/internal/media"
	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/stats"
)

// Screen is one page of the display.
type Screen int

// The screens, in the order of their keys.
const (
	ScenarioScreen Screen = iota
	StatisticsScreen
	RepartitionScreen
	NumScreens
)

const screenWidth = 79

// View is what the screens show. Their tables are laid out as SIPp's, for scripts that read them.
type View struct {
	// Second may be nil.
	Scenario, Second *scenario.Scenario
	// Route says who talks to whom.
	Route       string
	Users       int
	Now, Period engine.Snapshot
	Media       media.Counts
	// Finished leaves out the keys, and LastWarning with them.
	Finished    bool
	LastWarning string
}

type page struct{ strings.Builder }

// line adds a line. Text from peers and files cannot reach the terminal as control codes.
func (p *page) line(format string, args ...any) {
	p.WriteString(strings.TrimRight(Printable(fmt.Sprintf(format, args...)), " ") + "\n")
}

func (p *page) rule(title string) {
	left := max(0, screenWidth-len(title)) / 2
	p.line("%s%s%s", strings.Repeat("-", left), title, strings.Repeat("-", max(0, screenWidth-len(title)-left)))
}

// Printable replaces control characters with spaces.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Render returns the given screens.
func (v View) Render(screens ...Screen) string {
	var p page
	for _, screen := range screens {
		switch screen {
		case ScenarioScreen:
			v.scenario(&p)
			if v.Second != nil {
				View{Scenario: v.Second, Route: "incoming calls", Now: *v.Now.Second, Period: *v.Now.Second}.scenario(&p)
			}
		case StatisticsScreen:
			v.statistics(&p)
		case RepartitionScreen:
			v.repartition(&p)
		}
	}
	if v.Finished {
		p.rule(" Test Terminated ")
		return p.String()
	}
	switch {
	case v.Now.Draining:
		p.rule(" Waiting for open calls to end. [q] again stops at once ")
	case v.Now.Paused:
		p.rule(" Paused. [p] resumes ")
	default:
		p.rule(" [+ - * /] rate   [p] pause   [q] finish   [1-3] screens ")
	}
	for _, note := range Shortfalls(v.Period.Set) {
		p.line("%s", note)
	}
	if v.LastWarning != "" {
		p.line("Last warning: %.200s", v.LastWarning)
	}
	return p.String()
}

func (v View) scenario(p *page) {
	s := v.Now
	p.rule(" Scenario Screen ")
	p.line("  %s", strings.TrimPrefix(v.Scenario.Name+": "+v.Route, ": "))
	switch {
	case !v.Scenario.PlacesCalls():
		p.line("  %.1f calls/s", CallRate(v.Period))
	case v.Users > 0:
		p.line("  %.1f calls/s by %d users", CallRate(v.Period), v.Users)
	default:
		p.line("  %.1f calls/s of %.6g asked, with at most %d open", CallRate(v.Period), s.Rate, s.Limit)
	}
	p.line("  %d calls in %.2f s: %d successful, %d failed, %d open (peak %d)",
		s.Created(), s.Elapsed().Seconds(), s.Counters[stats.Successful], s.Counters[stats.Failed], s.Open(), s.Peak)
	p.line("  Messages dropped: %d out of call, %d after their call, %d malformed",
		s.Counters[stats.OutOfCall], s.Counters[stats.DeadCall], s.Counters[stats.Malformed])
	if v.Media != (media.Counts{}) {
		p.line("  RTP packets: %d sent, %d received, %d could not be sent", v.Media.Sent, v.Media.Received, v.Media.Failed)
	}
	p.line("")
	p.line("%33s%-10s%-10s%-10s%s", "", "Messages", "Retrans", "Timeout", "Unexpected-Msg")
	for i := range v.Scenario.Steps {
		v.step(p, &v.Scenario.Steps[i], s.Steps[i])
	}
}

func (v View) step(p *page, s *scenario.Step, n stats.Step) {
	if s.Hide || s.Kind == scenario.Nop && s.Display == "" {
		return
	}
	arrow := "---------->"
	if (s.Kind == scenario.Recv || s.Kind == scenario.RecvCommand) == v.Scenario.IsClient() {
		arrow = "<----------"
	}
	label := fmt.Sprintf("%12s %s", s.Name(), arrow)
	cells := []any{n.Done, n.Retransmitted, n.TimedOut, n.Unexpected}
	switch s.Kind {
	case scenario.Send:
		if cells[3] = ""; s.Retransmit == 0 {
			cells[2] = ""
		}
	case scenario.Pause:
		label, cells[1], cells[2] = fmt.Sprintf("%12s [%9s]", "Pause", pauseText(v.Scenario, s)), "", ""
	case scenario.Nop:
		cells = []any{"", "", "", ""}
	}
	if s.Display != "" {
		label = "  " + s.Display
	}
	timer := ""
	if s.StopTimer != scenario.None {
		timer = "E-RTD" + v.Scenario.Timers[s.StopTimer]
	} else if s.StartTimer != scenario.None {
		timer = "B-RTD" + v.Scenario.Timers[s.StartTimer]
	}
	p.line("%-25s %-6s %-9v %-9v %-9v %v", append([]any{label, timer}, cells...)...)
	if s.BlankLine {
		p.line("")
	}
}

func pauseText(sc *scenario.Scenario, s *scenario.Step) string {
	switch {
	case s.LengthVariable != scenario.None:
		return "$" + sc.Variables[s.LengthVariable].Name
	case s.Length(0.25) != s.Length(0.75):
		return fmt.Sprintf("~%.0fms", s.Length(0.5))
	}
	return fmt.Sprintf("%.0fms", s.Length(0.5))
}

func (v View) statistics(p *page) {
	s, period := v.Now, v.Period
	row := func(name string, periodic, cumulative any) {
		p.line("  %-22s | %-25v | %v", name, periodic, cumulative)
	}
	count := func(n int64) string { return fmt.Sprintf("%8d", n) }
	counter := func(name string, c stats.Counter) { row(name, count(period.Counters[c]), count(s.Counters[c])) }
	divider := func() { p.line("%s+%s+%s", strings.Repeat("-", 25), strings.Repeat("-", 27), strings.Repeat("-", 25)) }

	p.rule(" Statistics Screen ")
	p.line("  %-22s | %s", "Start Time", s.Start.Format(time.DateTime))
	p.line("  %-22s | %s", "Current Time", s.At.Format(time.DateTime))
	divider()
	row("Counter Name", "Periodic value", "Cumulative value")
	divider()
	row("Elapsed Time", Precise(period.Elapsed()), Precise(s.Elapsed()))
	row("Call Rate", fmt.Sprintf("%8.3f cps", CallRate(period)), fmt.Sprintf("%8.3f cps", CallRate(s)))
	divider()
	counter("Incoming calls created", stats.Incoming)
	counter("Outgoing calls created", stats.Outgoing)
	row("Total Calls created", "", count(s.Created()))
	row("Current Calls", count(s.Open()), "")
	for i, name := range v.Scenario.Counters {
		row("Counter "+name, count(period.Named[i]), count(s.Named[i]))
	}
	divider()
	counter("Successful call", stats.Successful)
	counter("Failed call", stats.Failed)
	for c := stats.FirstFailure; c <= stats.LastFailure; c++ {
		if s.Counters[c] > 0 {
			counter("  "+strings.TrimPrefix(c.Column(), "Failed"), c)
		}
	}
	divider()
	for i, name := range v.Scenario.Timers {
		row("Response Time "+name, Precise(period.Timers[i].Mean()), Precise(s.Timers[i].Mean()))
		row("  99th percentile", Precise(period.Timers[i].Quantile(0.99)), Precise(s.Timers[i].Quantile(0.99)))
	}
	row("Call Length", Precise(period.CallLength.Mean()), Precise(s.CallLength.Mean()))
}

func (v View) repartition(p *page) {
	table := func(title string, h *stats.Histogram) {
		p.line("  %s", title)
		if len(h.Bounds) == 0 {
			p.line("    The scenario defines none.")
			return
		}
		low := 0
		for i, high := range h.Bounds {
			p.line("    %10d ms <= n < %10d ms : %10d", low, high, h.Ranges[i])
			low = high
		}
		p.line("    %16s n >= %9d ms : %10d", "", low, h.Ranges[len(h.Bounds)])
	}
	p.rule(" Repartition Screen ")
	for i, name := range v.Scenario.Timers {
		table("Response Time Repartition "+name, &v.Now.Timers[i])
	}
	table("Call Length Repartition", &v.Now.CallLength)
}
