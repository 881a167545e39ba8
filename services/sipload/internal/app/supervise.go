package app

import (
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hone/hone/services/sipload/internal/engine"
	"github.com/hone/hone/services/sipload/internal/report"
	"github.com/hone/hone/services/sipload/internal/transport"
)

var allScreens = []report.Screen{report.ScenarioScreen, report.StatisticsScreen, report.RepartitionScreen}

func catchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if drainSignal != nil {
		signal.Notify(signals, drainSignal, screenSignal)
	}
	return signals
}

// supervise runs the engine, and meanwhile does all that is driven by the clock or the user.
func (r *run) supervise(signals <-chan os.Signal) error {
	o := r.options
	if !r.scenario.IsClient() {
		say("listening on %v %v", o.Transport.Protocol, r.network.LocalAddr())
	}
	var timeout, ramp, redraw <-chan time.Time
	if o.Timeout > 0 {
		timeout = time.After(o.Timeout)
	}
	if o.RateIncrease > 0 {
		ramp = time.Tick(o.RateInterval)
	}
	if o.ScreenInterval > 0 && o.SummaryFile != "-" {
		r.terminal = openTerminal(r.commands, !o.NoStdin)
	}
	if r.terminal != nil {
		defer r.terminal.close()
		r.warnings.live, redraw = true, time.Tick(o.ScreenInterval)
		r.draw()
	}
	rows, flush := time.Tick(o.RowInterval), time.Tick(time.Second)
	r.traces.Rows(r.engine.Snapshot())
	result := make(chan error, 1)
	go func() { result <- r.engine.Run() }()
	for {
		select {
		case err := <-result:
			return err
		case s := <-signals:
			r.onSignal(s)
		case command := <-r.commands:
			r.onCommand(command)
			r.draw()
		case <-timeout:
			r.onTimeout()
		case <-ramp:
			r.engine.Adjust(r.raiseRate)
		case <-redraw:
			r.draw()
		case <-rows:
			r.traces.Rows(r.engine.Snapshot())
		case <-flush:
			r.traces.Flush()
		}
	}
}

func (r *run) onSignal(s os.Signal) {
	switch s {
	case drainSignal:
		r.engine.Drain()
	case screenSignal:
		r.dumpScreens()
	default:
		r.engine.Stop(nil)
	}
}

func (r *run) dumpScreens() {
	r.traces.Screens(r.view(r.engine.Snapshot()).Render(allScreens...))
	r.traces.Flush()
}

func (r *run) onTimeout() {
	r.timedOut = true
	if r.options.TimeoutIsError {
		r.engine.Stop(fmt.Errorf("timed out after %v", r.options.Timeout))
		return
	}
	r.engine.Drain()
}

func (r *run) raiseRate(p *engine.Pace) {
	const rounding = 1 + 1e-9
	o := r.options
	p.Rate += o.PerSecond(o.RateIncrease)
	if limit := o.PerSecond(o.RateMax); limit > 0 && p.Rate > limit*rounding {
		p.Rate, p.Draining = limit, p.Draining || !o.HoldAtRateMax
	}
}

// onCommand obeys a key, or one of SIPp's commands "cset rate N" and "cset limit N".
func (r *run) onCommand(command string) {
	const interruptKey = '\x03'
	steps := map[byte]float64{'+': 1, '-': -1, '*': 10, '/': -10}
	switch key := command[0]; key {
	case '+', '-', '*', '/':
		r.engine.Adjust(func(p *engine.Pace) { p.Rate += r.options.PerSecond(steps[key] * r.options.RateScale) })
	case 'p':
		r.engine.Adjust(func(p *engine.Pace) { p.Paused = !p.Paused })
	case 'q':
		if r.engine.Snapshot().Draining {
			r.engine.Stop(nil)
		}
		r.engine.Drain()
	case 'Q', interruptKey:
		r.engine.Stop(nil)
	case 's':
		r.dumpScreens()
	case '1', '2', '3':
		r.screen = report.Screen(key - '1')
	case 'c':
		r.onSetting(command)
	}
}

func (r *run) onSetting(command string) {
	var name string
	var n float64
	_, err := fmt.Sscanf(strings.TrimSpace(command), "cset %s %g", &name, &n)
	switch valid := err == nil && n >= 0 && n <= math.MaxInt32; {
	case valid && name == "rate":
		r.engine.Adjust(func(p *engine.Pace) { p.Rate = r.options.PerSecond(n) })
	case valid && name == "limit":
		r.engine.Adjust(func(p *engine.Pace) { p.Limit = int(n) })
	default:
		r.warnings.add(fmt.Sprintf("the command %q is not supported; the control port takes cset rate N and cset limit N", command))
	}
}

func (r *run) openControl() error {
	o := r.options
	if o.ControlPort == 0 {
		return nil
	}
	conn, err := net.ListenPacket("udp", net.JoinHostPort(o.ControlIP, strconv.Itoa(o.ControlPort)))
	if err != nil {
		return fmt.Errorf("%w for -cp: %w", transport.ErrBind, err)
	}
	r.closers = append(r.closers, conn.Close)
	go func() {
		buf := make([]byte, 256)
		for {
			n, _, err := conn.ReadFrom(buf)
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if n > 0 {
				r.commands <- string(buf[:n])
			}
		}
	}()
	return nil
}

func (r *run) view(now engine.Snapshot) report.View {
	route := fmt.Sprintf("%v %v", r.options.Transport.Protocol, r.network.LocalAddr())
	if r.scenario.IsClient() {
		route += " to " + r.addresses.destination.String()
	}
	return report.View{
		Scenario: r.scenario, Second: r.second, Route: route, Users: r.options.Engine.Users, Media: r.media.Counts(),
		Now: now, Period: report.PeriodOf(now, r.previous), LastWarning: r.warnings.latest(),
	}
}

func (r *run) draw() {
	if r.terminal == nil {
		return
	}
	now := r.engine.Snapshot()
	r.terminal.show(r.view(now).Render(r.screen))
	r.previous = &now
}
