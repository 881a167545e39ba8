package options

import (
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"

	"github.com/hone/hone/services/internal/ops"
	"github.com/hone/hone/services/sipload/internal/trace"
	"github.com/hone/hone/services/sipload/internal/transport"
)

type flag struct {
	// names and values are separated by spaces.
	names, values string
	set           setter
	help          string
}

type group struct {
	title string
	flags []flag
}

// unsupported are flags of SIPp and Gossipper that are refused by name.
var unsupported = strings.Fields(`plugin tdmmap dynamicStart dynamicMax dynamicStep ip_field
	master slave slave_cfg multihome heartbeat assocmaxret pathmaxret pmtu gracefulclose tls_crl
	trace_calldebug calldebug_file calldebug_overwrite ringbuffer_files ringbuffer_size max_log_size
	send_media_report rtp_send rtp_addr rtp_codec rtp_pt rtp_freq rtp_dur`)

func (o *Options) groups() []group {
	return []group{
		{"Scenario", o.scenarioFlags()},
		{"Network", o.networkFlags()},
		{"Rate", o.rateFlags()},
		{"Calls", o.callFlags()},
		{"Media", o.mediaFlags()},
		{"Trace files", o.traceFlags()},
		{"Results and monitoring", o.resultFlags()},
		{"Process", o.processFlags()},
		{"Accepted without effect, as they tune SIPp's internals", []flag{
			{"skip_rlimit", "", ignored, ""},
			{"timer_resol max_recv_loops max_sched_loops rtt_freq sendbuffer_warn", "N", ignored, ""},
			{"mb rtp_threadtasks rtp_buffsize watchdog_interval watchdog_reset", "N", ignored, ""},
			{"watchdog_minor_threshold watchdog_major_threshold", "N", ignored, ""},
			{"watchdog_minor_maxtriggers watchdog_major_maxtriggers", "N", ignored, ""},
		}},
	}
}

func (o *Options) scenarioFlags() []flag {
	return []flag{
		{"sn", "NAME", text(&o.Main.Builtin), "run a built-in scenario: uac (the default), uas or uac_pcap"},
		{"sf", "FILE", text(&o.Main.File), "run a scenario file"},
		{"rxsf", "FILE", text(&o.Receive.File), "also take calls, with this scenario, for as long as the first one runs"},
		{"rxsn", "NAME", text(&o.Receive.Builtin), "or with a built-in one"},
		{"oocsf", "FILE", text(&o.OutOfCall.File), "like -rxsf, but these calls do not count in the exit code"},
		{"oocsn", "NAME", text(&o.OutOfCall.Builtin), "or with a built-in one, such as ooc_default"},
		{"sd", "NAME", text(&o.Dump), "print a built-in scenario"},
		{"s", "NAME", text(&o.Service), "the value of [service] (service)"},
		{"d", "MS", value(&o.Scenario.Pause, milliseconds), "the length of a <pause/> that gives none (0)"},
		{"key", "NAME VALUE", pair(&o.Scenario.Keys), "define the keyword [NAME]"},
		{"set", "NAME VALUE", pair(&o.Engine.Globals), "give a global variable its first value"},
		{"inf rxinf", "FILE", list(&o.InjectionFiles), "an injection file for [fieldN]; may be repeated"},
		{"infindex", "FILE FIELD", o.setIndex, "index an injection file for <lookup>"},
		{"au", "NAME", text(&o.AuthUser), "the user name of [authentication] (that of -s)"},
		{"ap", "PASSWORD", text(&o.AuthPassword), "its password (password)"},
		{"auth_uri", "URI", text(&o.AuthURI), "the URI that it signs, without sip: (the remote address)"},
		{"3pcc", "HOST:PORT", text(&o.Twin), "where <sendCmd> connects, or <recvCmd> listens"},
	}
}

func (o *Options) networkFlags() []flag {
	t := &o.Transport
	return []flag{
		{"t", "MODE", o.setTransport, "u1 (the default), t1, l1, ws1 or wss1: UDP, TCP, TLS or WebSocket; n for 1: a socket per call"},
		{"ws_path", "PATH", value(&t.Path, urlPath), "the path that a WebSocket client asks for (/)"},
		{"i", "IP", text(&o.LocalIP), "the local address (a client's route to its peer; all of a server's)"},
		{"bind_local", "", ignored, "implied by -i"},
		{"p", "PORT", optional(&o.LocalPort, port), "the local port (the first free from 5060; any for a client not on UDP)"},
		{"rsa", "HOST:PORT", text(&o.SendTo), "send here; also the remote host if none is given"},
		{"max_socket", "N", value(&o.MaxSockets, count), "calls beyond so many sockets share one (50000)"},
		{"buff_size", "BYTES", value(&t.BufferSize, between(0, math.MaxInt32)), "the shared UDP socket's buffers (4194304)"},
		{"send_timeout", "MS", value(&t.SendTimeout, milliseconds), "close a connection that takes no data for so long"},
		{"max_reconnect", "N", value(&t.Reconnects, between(-1, math.MaxInt)), "how often a lost connection is opened again; -1 is always (0)"},
		{"reconnect_sleep", "MS", value(&t.ReconnectDelay, milliseconds), "the wait before that (1000)"},
		{"reconnect_close", "true", only("true"), "calls on a lost connection always fail"},
		{"tls_cert", "FILE", text(&o.TLS.Cert), "our certificate (a server makes one up)"},
		{"tls_key", "FILE", text(&o.TLS.Key), "its key (in the same file)"},
		{"tls_ca", "FILE", text(&o.TLS.CA), "verify the peer against these certificates (it is not verified)"},
		{"tls_version", "N", value(&o.TLS.Version, tlsVersion), "speak only TLS 1.0, 1.1, 1.2 or 1.3 (1.2 or 1.3)"},
	}
}

func (o *Options) rateFlags() []flag {
	e := &o.Engine
	return []flag{
		{"r", "N", value(&e.Rate, rate), "calls in each period (10)"},
		{"rp", "MS", value(&o.RatePeriod, milliseconds), "that period (1000)"},
		{"m", "N", value(&e.Calls, count), "end after so many calls; 0 only loads the scenario"},
		{"l", "N", value(&e.Limit, count), "the most calls open at once (3 x rate x call length)"},
		{"users", "N", value(&e.Users, between(1, 1e7)), "keep so many calls open, in place of a rate"},
		{"rate_increase", "N", value(&o.RateIncrease, rate), "raise the rate by so much at each interval"},
		{"rate_interval", "SECONDS", value(&o.RateInterval, seconds), "that interval (that of -fd)"},
		{"rate_max", "N", value(&o.RateMax, rate), "finish when the rate would pass this"},
		{"no_rate_quit", "", on(&o.HoldAtRateMax), "stay at -rate_max instead"},
		{"rate_scale", "N", value(&o.RateScale, rate), "the step of the keys + and - (1)"},
		{"loops", "N", value(&e.Loops, between(1, 256)), "event loops, each of which can use a core (1)"},
		{"batch", "MS", value(&e.Batch, milliseconds), "how long a busy loop lets work gather; 0 answers at once (2)"},
	}
}

func (o *Options) callFlags() []flag {
	e := &o.Engine
	return []flag{
		{"cid_str", "PATTERN", text(&e.CallID), "Call-IDs: %u the call's number, %p the process, %s the address (%u-%p@%s)"},
		{"callid_slash_ign", "", on(&e.KeepSlashes), "/// in a Call-ID does not end a prefix"},
		{"base_cseq", "N", value(&e.BaseCSeq, count), "the first value of [cseq] (1)"},
		{"recv_timeout", "MS", value(&e.RecvTimeout, milliseconds), "fail a call that waits so long at a <recv>"},
		{"deadcall_wait", "MS", value(&e.DeadCallWait, milliseconds), "how long an ended call's id is remembered (33000)"},
		{"nr", "", on(&e.NoRetransmission), "neither send nor recognize retransmissions"},
		{"max_retrans", "N", o.setRetries, "cap both of the following"},
		{"max_invite_retrans", "N", value(&e.InviteRetries, count), "retransmissions of an INVITE (5)"},
		{"max_non_invite_retrans", "N", value(&e.OtherRetries, count), "of any other message (9)"},
		{"T2", "MS", value(&e.T2, milliseconds), "the longest gap between those (4000)"},
		{"rtcheck", "full", only("full"), "a retransmission is a copy, byte for byte"},
		{"lost", "PERCENT", value(&o.Scenario.Loss, upTo(100)), "drop this share of messages"},
		{"aa", "", on(&e.AutoAnswer), "answer unexpected INFO, NOTIFY, OPTIONS and UPDATE with 200"},
		{"default_behaviors", "LIST", o.setBehaviors, "all, none, bye, abortunexp or pingreply, each perhaps after -"},
		{"nd", "", func([]string) error { return o.setBehaviors([]string{"none"}) }, "the same as -default_behaviors none"},
		{"any_order", "", on(&o.Scenario.AnyOrder), "hold a message that comes before its <recv> is due"},
		{"pause_msg_ign", "", on(&e.IgnoreInPause), "ignore messages during a pause"},
	}
}

func (o *Options) mediaFlags() []flag {
	return []flag{
		{"mi", "IP", text(&o.MediaIP), "the media address (the local address)"},
		{"mp min_rtp_port", "PORT", optional(&o.MediaPort, between(1, math.MaxUint16-2)), "the audio port; video is two above (the first free from 6000)"},
		{"rtp_echo", "", on(&o.Echo), "send what arrives at those ports back"},
		{"rtp_payload", "N", value(&o.Scenario.Payload, between(0, 127)), "the payload type of an rtp_stream that gives none (8)"},
	}
}

func (o *Options) traceFlags() []flag {
	f := &o.Trace.Files
	flags := []flag{
		{"trace_stat", "", on(&f[trace.Stat].On), "statistics, in SCENARIO_PID_.csv"},
		{"stf", "FILE", text(&f[trace.Stat].Path), "another name for it"},
		{"trace_counts", "", on(&f[trace.Counts].On), "the counts of each step"},
		{"trace_error_codes", "", on(&f[trace.ErrorCodes].On), "unexpected status codes"},
		{"fd", "SECONDS", value(&o.RowInterval, seconds), "the time between the rows of those three (60)"},
		{"stat_delimiter", "TEXT", text(&o.Trace.Delimiter), "their separator (;)"},
		{"periodic_rtd", "", on(&o.Trace.PeriodicRanges), "repartitions count each period alone"},
		{"trace_rtt", "", on(&f[trace.RTT].On), "every response time"},
	}
	for _, t := range []struct {
		kind             trace.Kind
		name, stem, help string
	}{
		{trace.Messages, "trace_msg", "message", "every message"},
		{trace.ShortMessages, "trace_shortmsg", "shortmessage", "a line for every message"},
		{trace.Errors, "trace_err", "error", "why calls failed"},
		{trace.Logs, "trace_logs", "log", "the text of <log> actions"},
		{trace.Screens, "trace_screen", "screen", "the last screens"},
	} {
		keepOld := func(s string) (bool, error) {
			overwrite, err := boolean(s)
			return !overwrite, err
		}
		flags = append(flags,
			flag{t.name, "", on(&f[t.kind].On), t.help},
			flag{t.stem + "_file", "FILE", text(&f[t.kind].Path), "another name for it"},
			flag{t.stem + "_overwrite", "BOOL", value(&f[t.kind].Append, keepOld), "false appends to it"})
	}
	return flags
}

func (o *Options) resultFlags() []flag {
	t := &o.Thresholds
	return []flag{
		{"summary_json", "FILE", text(&o.SummaryFile), "write totals and latency percentiles at the end; - is standard output"},
		{"health_min_success_ratio", "N", optional(&t.MinSuccessRatio, upTo(1)), "exit 2 if a smaller share of calls succeeds"},
		{"health_max_failed_calls", "N", optional(&t.MaxFailedCalls, count), "or more calls fail"},
		{"health_max_timeouts", "N", optional(&t.MaxTimeouts, count), "or more calls time out"},
		{"health_max_p95", "MS", optional(&t.MaxP95, milliseconds), "or the 95th percentile of a response time is longer"},
		{"health_max_p99", "MS", optional(&t.MaxP99, milliseconds), "or the 99th"},
		{"hep_addr", "HOST:PORT", text(&o.HEP.Addr), "mirror every message to a HEP v3 collector, over UDP"},
		{"hep_capture_id", "N", value(&o.HEP.CaptureID, captureID), "its capture id"},
		{"hep_password", "TEXT", text(&o.HEP.Password), "its password"},
		{ops.Flag, "HOST:PORT", text(&o.OpsAddr), "serve /metrics, /healthz, /readyz and /debug/pprof/; :PORT is on loopback"},
		{"cpuprofile", "FILE", text(&o.CPUProfile), "write a CPU profile of the run"},
		{"memprofile", "FILE", text(&o.MemProfile), "write a heap profile at the end"},
	}
}

func (o *Options) processFlags() []flag {
	return []flag{
		{"timeout", "SECONDS", value(&o.Timeout, seconds), "begin no call after so long"},
		{"timeout_error", "", on(&o.TimeoutIsError), "stop at once then, with exit code 255"},
		{"sleep", "SECONDS", value(&o.Sleep, seconds), "wait before starting"},
		{"f", "SECONDS", value(&o.ScreenInterval, seconds), "the time between screens; 0 shows only the last (1)"},
		{"nostdin", "", on(&o.NoStdin), "read no keys"},
		{"cp", "PORT", value(&o.ControlPort, port), "take keys and commands on this UDP port"},
		{"ci", "IP", text(&o.ControlIP), "its address (127.0.0.1)"},
		{"bg", "", ignored, "run in the background"},
		{"v version", "", on(&o.Version), "print the version"},
		{"h help", "", on(&o.Help), "print this help"},
	}
}

func captureID(s string) (uint32, error) {
	n, err := strconv.ParseUint(s, 10, 32)
	if err != nil {
		return 0, errors.New("want a whole number of 32 bits")
	}
	return uint32(n), nil
}

func tlsVersion(s string) (uint16, error) {
	versions := map[float64]uint16{0: 0, 1.0: tls.VersionTLS10, 1.1: tls.VersionTLS11, 1.2: tls.VersionTLS12, 1.3: tls.VersionTLS13}
	n, err := strconv.ParseFloat(s, 64)
	if version, ok := versions[n]; ok && err == nil {
		return version, nil
	}
	return 0, errors.New("want 1.0, 1.1, 1.2 or 1.3")
}

func urlPath(s string) (string, error) {
	if _, err := url.ParseRequestURI(s); err != nil || s[0] != '/' {
		return "", errors.New("want a path, such as /ws")
	}
	return s, nil
}

func (o *Options) setIndex(v []string) (err error) {
	o.Indexes[v[0]], err = count(v[1])
	return err
}

func (o *Options) setRetries(v []string) error {
	n, err := count(v[0])
	o.Engine.InviteRetries, o.Engine.OtherRetries = min(n, o.Engine.InviteRetries), min(n, o.Engine.OtherRetries)
	return err
}

func (o *Options) setTransport(v []string) error {
	protocols := map[string]transport.Protocol{"u": transport.UDP, "t": transport.TCP, "l": transport.TLS, "ws": transport.WS, "wss": transport.WSS}
	mode := v[0]
	for prefix, protocol := range protocols {
		if mode == prefix+"1" || mode == prefix+"n" {
			o.Transport.Protocol, o.PerCall = protocol, mode == prefix+"n"
			return nil
		}
	}
	return errors.New("this transport is not supported; use u1, un, t1, tn, l1, ln, ws1, wsn, wss1 or wssn")
}

func (o *Options) setBehaviors(v []string) error {
	e := &o.Engine
	all := []*bool{&e.HangUp, &e.AbortOnUnexpected, &e.AnswerPing}
	behaviors := map[string][]*bool{"all": all, "none": all, "bye": all[:1], "abortunexp": all[1:2], "pingreply": all[2:]}
	for word := range strings.SplitSeq(v[0], ",") {
		name := strings.TrimLeft(word, "+-")
		if behaviors[name] == nil {
			return fmt.Errorf("unknown behavior %q", name)
		}
		for _, setting := range behaviors[name] {
			*setting = name != "none" && word[0] != '-'
		}
	}
	return nil
}
