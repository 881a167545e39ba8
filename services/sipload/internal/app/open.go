package app

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"

	"github.com/hone/hone/services/internal/buildinfo"
	"github.com/hone/hone/services/internal/ops"
	"github.com/hone/hone/services/sipload/internal/engine"
	"github.com/hone/hone/services/sipload/internal/media"
	"github.com/hone/hone/services/sipload/internal/options"
	"github.com/hone/hone/services/sipload/internal/report"
	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/template"
	"github.com/hone/hone/services/sipload/internal/trace"
	"github.com/hone/hone/services/sipload/internal/transport"
)

const (
	sipPort   = 5060
	mediaPort = 6000
	// searchedPorts is how many ports above those are tried.
	searchedPorts = 200
	// spareDescriptors are for the shared sockets, the listeners and the files.
	spareDescriptors = 32
)

// run is one test, with everything that it holds open.
type run struct {
	options  *options.Options
	scenario *scenario.Scenario
	second   *scenario.Scenario // takes the calls that come to a client; may be nil

	addresses   addresses
	network     *transport.Network
	media       *media.Host // nil if the run has none
	traces      *trace.Files
	hep         *trace.HEP // nil if the run has none
	summaryFile *os.File
	warnings    warnings
	engine      *engine.Engine
	closers     []func() error

	// commands carries keys and the control port's datagrams.
	commands chan string
	terminal *terminal // nil unless the screen is live
	screen   report.Screen
	previous *engine.Snapshot // of the last screen
	timedOut bool
}

func (r *run) open() error {
	r.commands = make(chan string, 16)
	for _, step := range []func() error{
		r.openTraces, r.resolve, r.openNetwork, r.openMedia, r.openHEP, r.openSummary, r.newEngine, r.openControl, r.openOps, r.openProfiles,
	} {
		if err := step(); err != nil {
			if r.traces != nil {
				r.traces.Warning(err.Error(), nil) // in the background, nothing else shows it
			}
			return err
		}
	}
	return nil
}

func (r *run) atClose(f func()) {
	r.closers = append(r.closers, func() error {
		f()
		return nil
	})
}

func (r *run) close() error {
	var errs []error
	for _, f := range slices.Backward(r.closers) {
		errs = append(errs, f())
	}
	return errors.Join(errs...)
}

func (r *run) openNetwork() (err error) {
	o, a := r.options, &r.addresses
	cfg := o.Transport
	cfg.Remote, cfg.RemoteHost, cfg.Client = a.destination, a.destinationHost, r.scenario.IsClient()
	cfg.Twin, cfg.AwaitTwin = a.twin, r.scenario.AwaitsTwin()
	if o.PerCall {
		cfg.PerCall = r.socketLimit()
	}
	if cfg.Protocol.IsSecure() {
		if cfg.ClientTLS, cfg.ServerTLS, err = o.TLS.Configs(); err != nil {
			return err
		}
	}
	for _, port := range r.localPorts() {
		cfg.Local = netip.AddrPortFrom(a.bind, uint16(port))
		if r.network, err = transport.Open(cfg); err == nil {
			r.atClose(r.network.Close)
			return nil
		}
	}
	return err
}

// socketLimit keeps a socket for each call within the descriptors, so that their lack is not blamed on the peer.
func (r *run) socketLimit() int {
	o, limit := r.options, descriptorLimit()
	room := max(1, limit-spareDescriptors)
	if r.scenario.IsClient() && room < min(o.MaxSockets, o.Engine.Calls) {
		say("ulimit -n is %d, so calls beyond %d sockets share one", limit, room)
	}
	return min(o.MaxSockets, room)
}

// localPorts returns the ports to try, in order.
func (r *run) localPorts() []int {
	if r.options.LocalPort != nil {
		return []int{*r.options.LocalPort}
	}
	var ports []int
	// A connection from a well-known port would keep the next run from making the same one for a minute.
	if r.options.Transport.Protocol == transport.UDP || !r.scenario.IsClient() {
		for port := sipPort; port < sipPort+searchedPorts; port++ {
			if to := r.addresses.destination; port != int(to.Port()) || to.Addr() != r.addresses.local { // never call ourselves
				ports = append(ports, port)
			}
		}
	}
	return append(ports, 0)
}

func (r *run) openMedia() (err error) {
	if plays := r.scenario.UsesMedia || r.second != nil && r.second.UsesMedia; !plays && !r.options.Echo {
		return nil
	}
	first, last := mediaPort, mediaPort+searchedPorts
	if given := r.options.MediaPort; given != nil {
		first, last = *given, *given
	}
	for port := first; port <= last; port += 4 {
		if r.media, err = media.Open(netip.AddrPortFrom(r.addresses.media, uint16(port)), r.options.Echo); err == nil {
			r.atClose(r.media.Close)
			return nil
		}
	}
	return fmt.Errorf("%w for media: %w", transport.ErrBind, err)
}

func (r *run) openTraces() (err error) {
	o := r.options
	name := strings.TrimSuffix(filepath.Base(cmp.Or(o.Main.File, o.Main.Builtin)), ".xml")
	o.Trace.Prefix = fmt.Sprintf("%s_%d_", name, os.Getpid())
	if r.traces, err = trace.Open(o.Trace, r.scenario); err != nil {
		return err
	}
	r.closers = append(r.closers, r.traces.Close)
	return nil
}

func (r *run) openHEP() (err error) {
	o := r.options
	if o.HEP.Addr == "" {
		return nil
	}
	o.HEP.LocalIP = r.addresses.local
	if r.hep, err = trace.DialHEP(o.HEP); err != nil {
		return fmt.Errorf("-hep_addr: %w", err)
	}
	r.atClose(func() {
		if err := r.hep.Close(); err != nil {
			say("not every message reached the HEP collector: %v", err)
		}
	})
	return nil
}

// create makes an output file before the run, so that a bad path does not waste one.
func (r *run) create(path string) (*os.File, error) {
	f, err := os.Create(path)
	if err == nil {
		r.closers = append(r.closers, f.Close)
	}
	return f, err
}

func (r *run) openSummary() (err error) {
	switch path := r.options.SummaryFile; path {
	case "":
	case "-":
		r.summaryFile = os.Stdout
	default:
		r.summaryFile, err = r.create(path)
	}
	return err
}

func (r *run) newEngine() error {
	o := r.options
	o.Engine.Redirect = o.SendTo != "" && !r.scenario.IsClient()
	r.engine = engine.New(engine.Config{
		Settings: o.Engine, Scenario: r.scenario, Second: r.second, Keywords: r.keywords(), Hooks: r.hooks(),
		Network: r.network, LocalPort: int(r.network.LocalAddr().Port()), Reliable: o.Transport.Protocol != transport.UDP, PerCall: o.PerCall, Media: r.media,
	})
	if r.engine.Loops() < o.Engine.Loops {
		say("calls that share variables, or that can be called back, run on one loop")
	}
	// Spare threads only spin, looking for work, each time that a loop wakes.
	if os.Getenv("GOMAXPROCS") == "" && r.media == nil && !o.Transport.Protocol.IsSecure() && !o.PerCall {
		runtime.GOMAXPROCS(min(r.engine.Loops(), runtime.GOMAXPROCS(0)))
	}
	return nil
}

func (r *run) keywords() template.Run {
	o, a := r.options, &r.addresses
	k := template.Run{
		Service: o.Service, Transport: o.Transport.Protocol.String(), Version: buildinfo.Read().Version,
		RemoteHost: a.remoteHost, RemoteIP: inURI(a.remote.Addr()), RemotePort: int(cmp.Or(a.remote.Port(), sipPort)),
		LocalIP: inURI(a.local), MediaIP: a.media.WithZone("").String(), MediaPort: mediaPort,
		PID: os.Getpid(), Users: o.Engine.Users, AuthUser: o.AuthUser, AuthPassword: o.AuthPassword,
	}
	if strings.Contains(k.RemoteHost, ":") {
		k.RemoteHost = k.RemoteIP
	}
	k.AuthURI = "sip:" + cmp.Or(o.AuthURI, fmt.Sprintf("%s:%d", k.RemoteIP, k.RemotePort))
	if r.media != nil {
		k.MediaPort = r.media.Port()
	} else if o.MediaPort != nil {
		k.MediaPort = *o.MediaPort
	}
	return k
}

// hooks leaves those that run for every call nil unless something listens.
func (r *run) hooks() engine.Hooks {
	t := r.traces
	h := engine.Hooks{UnexpectedCode: t.UnexpectedCode, Warning: func(text string, message []byte) {
		t.Warning(text, message)
		r.warnings.add(text)
	}}
	if t.On(trace.Logs) {
		h.Log = t.Log
	}
	if t.On(trace.RTT) {
		h.ResponseTime = t.ResponseTime
	}
	if r.hep != nil {
		h.Message = func(m engine.Traffic) {
			t.Message(m)
			r.hep.Message(m)
		}
	} else if t.On(trace.Messages) || t.On(trace.ShortMessages) {
		h.Message = t.Message
	}
	return h
}

func (r *run) openOps() error {
	if r.options.OpsAddr == "" {
		return nil
	}
	registry := ops.NewRegistry()
	registry.MustRegister(report.Metrics(r.scenario, r.engine.Snapshot, r.media.Counts))
	server, err := ops.Start(ops.Config{Addr: r.options.OpsAddr, Metrics: registry})
	if err != nil {
		return fmt.Errorf("%w for -%s: %w", transport.ErrBind, ops.Flag, err)
	}
	r.closers = append(r.closers, server.Close)
	say("metrics and profiles at http://%s/", server.Addr())
	return nil
}

func (r *run) openProfiles() error {
	if path := r.options.MemProfile; path != "" {
		f, err := r.create(path)
		if err != nil {
			return err
		}
		r.closers = append(r.closers, func() error {
			runtime.GC() // the profile is as of the last collection
			defer runtime.KeepAlive(r.engine)
			return pprof.WriteHeapProfile(f)
		})
	}
	if path := r.options.CPUProfile; path != "" {
		f, err := r.create(path)
		if err != nil {
			return err
		}
		r.atClose(pprof.StopCPUProfile)
		return pprof.StartCPUProfile(f)
	}
	return nil
}
