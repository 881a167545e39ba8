// Package app is the sipload command: it puts the other packages together, and turns
// the outcome into an exit code.
package app

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/hone/hone/services/internal/buildinfo"
	"github.com/hone/hone/services/sipload/internal/engine"
	"github.com/hone/hone/services/sipload/internal/options"
	"github.com/hone/hone/services/sipload/internal/report"
	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/trace"
	"github.com/hone/hone/services/sipload/internal/transport"
)

// The exit codes are SIPp's, with Gossipper's for a threshold.
const (
	exitSuccess   = 0
	exitFailure   = 1
	exitThreshold = 2
	exitInternal  = 97
	exitNoCalls   = 99
	exitBind      = 254
	exitFatal     = 255
)

// sippVersion is the line from which test suites learn what SIPp can do. It lists only what sipload can.
const sippVersion = "SIPp v3.7-TLS-PCAP-RTPSTREAM-SHA256."

func say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "sipload:", report.Printable(fmt.Sprintf(format, args...)))
}

func fail(code int, err error) int {
	say("%v", err)
	if errors.Is(err, transport.ErrBind) {
		return exitBind
	}
	return code
}

// Main runs sipload with the arguments that follow its name, and returns the exit code.
func Main(args []string) int {
	o, err := options.Parse(args)
	switch {
	case err != nil:
		return fail(exitFailure, err)
	case o.Help:
		options.Usage(os.Stdout)
		return exitNoCalls
	case o.Version:
		fmt.Println(buildinfo.Line("sipload"))
		fmt.Println(sippVersion)
		return exitNoCalls
	case o.Dump != "":
		text, err := scenario.Builtin(o.Dump)
		if err != nil {
			return fail(exitFailure, err)
		}
		fmt.Print(text)
		return exitNoCalls
	}
	r := &run{options: o}
	switch err := r.load(); {
	case err != nil:
		return fail(exitFailure, err)
	case o.Engine.Calls == 0:
		return exitSuccess
	}
	if o.Background != nil {
		if err := r.resolve(); err != nil { // while there is still a terminal to say it on
			return fail(exitFatal, err)
		}
		return background(o.Background)
	}
	time.Sleep(o.Sleep)
	code := r.execute()
	if err := r.close(); err != nil {
		return fail(exitFatal, err)
	}
	return code
}

func background(args []string) int {
	self, err := os.Executable()
	if err != nil {
		return fail(exitFatal, err)
	}
	child := exec.Command(self, args...)
	detach(child)
	if err := child.Start(); err != nil {
		return fail(exitFatal, err)
	}
	fmt.Printf("Background mode - PID=[%d]\n", child.Process.Pid)
	return exitNoCalls
}

// execute runs the calls and reports on them.
func (r *run) execute() int {
	signals := catchSignals() // before anyone can learn that the run is up
	if err := r.open(); err != nil {
		return fail(exitFatal, err)
	}
	result := r.supervise(signals)
	last := r.engine.Snapshot()
	if result == nil && r.scenario.IsClient() && r.options.Transport.Protocol != transport.UDP {
		time.Sleep(transport.CloseDelay)
	}
	r.network.Close()
	if result != nil {
		r.traces.Warning(result.Error(), nil)
	}
	r.traces.Rows(last)
	view := r.view(last)
	view.Finished = true
	if r.traces.On(trace.Screens) {
		r.traces.Screens(view.Render(allScreens...))
	}
	if r.options.SummaryFile != "-" && !errors.Is(result, transport.ErrConnect) {
		fmt.Print(view.Render(report.ScenarioScreen, report.StatisticsScreen))
	}
	summary := report.Summarize(r.scenario, last, r.options.Thresholds)
	summary.ToolVersion, summary.Media = buildinfo.Read().Version, r.media.Counts()
	if r.second != nil {
		incoming := report.Summarize(r.second, *last.Second, report.Thresholds{})
		incoming.ToolVersion, summary.Incoming = summary.ToolVersion, &incoming
	}
	if result != nil {
		summary.Error = result.Error()
	}
	r.warnings.finish()
	for _, note := range append(summary.Shortfalls, summary.Health.Violations...) {
		say("%s", note)
	}
	return r.exitCode(cmp.Or(r.writeSummary(summary), result), summary)
}

func (r *run) writeSummary(summary report.Summary) error {
	if r.summaryFile == nil {
		return nil
	}
	encoder := json.NewEncoder(r.summaryFile)
	encoder.SetIndent("", "  ")
	return encoder.Encode(summary)
}

func (r *run) exitCode(result error, s report.Summary) int {
	switch {
	case errors.Is(result, engine.ErrStopNow):
		return fail(exitInternal, result)
	case result != nil:
		return fail(exitFatal, result)
	case !s.Health.Passed:
		return exitThreshold
	case s.FailedCalls > 0 && !r.options.Thresholds.JudgeFailures():
		return exitFailure
	case r.options.Receive != options.Source{} && s.Incoming.FailedCalls > 0:
		return exitFailure
	case r.timedOut && s.SuccessCalls+s.FailedCalls == 0:
		return fail(exitInternal, errors.New("-timeout passed with no call ended"))
	}
	return exitSuccess
}
