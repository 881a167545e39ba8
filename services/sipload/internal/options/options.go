// Package options reads SIPp's command line.
//
// Package flag cannot: the remote host may stand anywhere among the flags, and some
// flags take two values.
package options

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/services/sipload/internal/engine"
	"github.com/hone/hone/services/sipload/internal/report"
	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/trace"
	"github.com/hone/hone/services/sipload/internal/transport"
)

// Options is a command line. Addresses are still text, and files only names.
type Options struct {
	Help, Version bool
	// Dump names a built-in scenario to print.
	Dump string

	// Receive or OutOfCall takes the calls that come to a client.
	Main, Receive, OutOfCall Source
	Scenario                 scenario.Options
	InjectionFiles           []string
	// Indexes gives the field by which an injection file is indexed.
	Indexes map[string]int

	Remote, SendTo, LocalIP, Twin string
	// LocalPort and MediaPort are nil if they are to be searched for.
	LocalPort, MediaPort *int
	PerCall              bool
	MaxSockets           int
	Transport            transport.Config
	TLS                  transport.TLSOptions
	MediaIP              string
	Echo                 bool

	Service, AuthUser, AuthPassword, AuthURI string
	Engine                                   engine.Settings
	// Rates are per RatePeriod, except Engine.Rate.
	RatePeriod, RateInterval         time.Duration
	RateScale, RateIncrease, RateMax float64
	HoldAtRateMax                    bool

	Sleep, Timeout time.Duration
	TimeoutIsError bool
	NoStdin        bool
	// Background is the command line without -bg, if that was given.
	Background  []string
	ControlIP   string
	ControlPort int

	ScreenInterval, RowInterval time.Duration
	Trace                       trace.Config
	HEP                         trace.HEPConfig
	SummaryFile                 string
	Thresholds                  report.Thresholds
	OpsAddr                     string
	CPUProfile, MemProfile      string

	// Warnings are about arguments that have no effect.
	Warnings []string
}

// Source names a built-in scenario or a file. The zero Source names none.
type Source struct{ Builtin, File string }

func (s Source) isBoth() bool { return s.Builtin != "" && s.File != "" }

func defaults() *Options {
	return &Options{
		Scenario:   scenario.Options{Keys: map[string]string{}, Payload: 8},
		Indexes:    map[string]int{},
		Transport:  transport.Config{BufferSize: 4 << 20, ReconnectDelay: time.Second, Path: "/"},
		MaxSockets: 50000, Service: "service", AuthPassword: "password", ControlIP: "127.0.0.1",
		Engine: engine.DefaultSettings(), RatePeriod: time.Second, RateScale: 1,
		ScreenInterval: time.Second, RowInterval: time.Minute, Trace: trace.Config{Delimiter: ";"},
	}
}

// Parse reads the arguments that follow the program's name.
func Parse(args []string) (*Options, error) {
	o := defaults()
	o.Help = len(args) == 0
	flags := make(map[string]flag)
	for _, g := range o.groups() {
		for _, f := range g.flags {
			for name := range strings.SplitSeq(f.names, " ") {
				flags[name] = f
			}
		}
	}
	background, others := false, []string{}
	for len(args) > 0 {
		n, err := o.parseOne(args, flags)
		if err != nil {
			return nil, err
		}
		if strings.TrimLeft(args[0], "-") == "bg" && args[0] != "bg" {
			background = true
		} else {
			others = append(others, args[:n]...)
		}
		args = args[n:]
	}
	if background {
		o.Background = others
	}
	return o, o.finish()
}

// parseOne reads the flag or host that begins args, and returns how many arguments it took.
func (o *Options) parseOne(args []string, flags map[string]flag) (int, error) {
	arg := args[0]
	if !strings.HasPrefix(arg, "-") {
		if o.Remote != "" && o.Remote != arg { // test suites add a host of their own to a default one
			o.Warnings = append(o.Warnings, fmt.Sprintf("the remote host %q replaces %q", arg, o.Remote))
		}
		o.Remote = arg
		return 1, nil
	}
	name, inline, hasInline := strings.Cut(strings.TrimPrefix(arg[1:], "-"), "=")
	f, known := flags[name]
	if slices.Contains(unsupported, name) {
		return 0, fmt.Errorf("-%s is not supported", name)
	}
	if !known {
		return 0, fmt.Errorf("unknown flag %s; -h lists the flags", arg)
	}
	want, values, taken := len(strings.Fields(f.values)), args[1:], 1
	if hasInline {
		values, taken = append([]string{inline}, values...), 0
	}
	switch {
	case hasInline && want == 0:
		return 0, fmt.Errorf("-%s takes no value", name)
	case len(values) < want:
		return 0, fmt.Errorf("-%s needs %s", name, f.values)
	}
	if err := f.set(values[:want]); err != nil {
		return 0, fmt.Errorf("-%s %s: %w", name, strings.Join(values[:want], " "), err)
	}
	return taken + want, nil
}

// finish settles what depends on several flags.
func (o *Options) finish() error {
	switch {
	case o.Main.isBoth():
		return errors.New("-sn and -sf cannot both be given")
	case o.Receive.isBoth() || o.OutOfCall.isBoth():
		return errors.New("a built-in scenario and a file cannot both take the calls that come in")
	case o.TimeoutIsError && o.Timeout == 0:
		return errors.New("-timeout_error needs -timeout")
	case o.RatePeriod == 0:
		return errors.New("-rp must be longer than 0")
	case o.RowInterval == 0:
		return errors.New("-fd must be longer than 0")
	case o.TLS.Cert == "" && o.TLS.Key != "":
		return errors.New("-tls_key needs -tls_cert")
	}
	fallBack(&o.TLS.Key, o.TLS.Cert)
	fallBack(&o.AuthUser, o.Service)
	fallBack(&o.RateInterval, o.RowInterval)
	fallBack(&o.Main, Source{Builtin: "uac"})
	if o.Receive != (Source{}) && o.OutOfCall != (Source{}) {
		o.Warnings = append(o.Warnings, "the scenario of -rxsf takes every call that comes in, so that of -oocsf gets none")
	}
	o.Engine.Rate = o.PerSecond(o.Engine.Rate)
	o.Trace.RatePeriod, o.Trace.Transport = o.RatePeriod, o.Transport.Protocol.String()
	o.HEP.Stream = o.Transport.Protocol != transport.UDP
	return nil
}

func fallBack[T comparable](value *T, otherwise T) {
	if *value == *new(T) {
		*value = otherwise
	}
}

// PerSecond converts a rate from the units of -r.
func (o *Options) PerSecond(rate float64) float64 { return rate / o.RatePeriod.Seconds() }

// Usage writes the help.
func Usage(w io.Writer) {
	fmt.Fprint(w, `sipload places and answers SIP calls by SIPp's scenarios, with SIPp's flags.

Usage: sipload [flags] [host[:port]]

  sipload -sn uas -i 127.0.0.1 -p 5060
  sipload -sn uac 127.0.0.1:5060 -r 100 -m 1000

A bare number is milliseconds for MS and seconds for SECONDS; both also take units (500ms, 2s, 1m).
`)
	for _, g := range defaults().groups() {
		fmt.Fprintf(w, "\n%s:\n", g.title)
		for _, f := range g.flags {
			head := strings.TrimSpace("-" + strings.ReplaceAll(f.names, " ", ", -") + " " + f.values)
			if len(head) > 27 && f.help != "" {
				head += "\n" + strings.Repeat(" ", 29)
			}
			fmt.Fprintln(w, strings.TrimRight(fmt.Sprintf("  %-27s %s", head, f.help), " "))
		}
	}
	fmt.Fprint(w, `
Signals: INT and TERM stop at once; USR1 lets open calls end; USR2 writes the screens to a file.

Exit codes:
  0    no call failed                     97   stop_now, or -timeout passed with no call ended
  1    a call failed, or bad input        99   -h, -v, -sd, and the parent of -bg
  2    a -health threshold was broken     254  cannot bind        255  fatal error
`)
}
