package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"
)

// get returns a page, or "" if it cannot be had yet.
func get(addr, path string) string {
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get("http://" + addr + path)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	return string(page)
}

func command(t *testing.T, port int, text string) {
	conn := must(net.Dial("udp", fmt.Sprint(loopback, ":", port)))
	defer conn.Close()
	if _, err := io.WriteString(conn, text); err != nil {
		t.Fatal(err)
	}
}

// silence returns a socket that answers nothing.
func silence(t *testing.T) net.PacketConn {
	conn := must(net.ListenPacket("udp", loopback+":0"))
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	silent := silence(t).LocalAddr().(*net.UDPAddr)
	scenario := func(step string) []any {
		text := strings.Replace(builtin(t, "uac"), `<recv response="100"`, step+`<recv response="100"`, 1)
		return []any{"-sf", writeFile(t, "s.xml", text), silent, "-r", 1000}
	}
	failing := []any{silent, "-r", 1000, "-m", 2, "-recv_timeout", 10}
	for _, tt := range []struct {
		args []any
		code int
		says string
	}{
		{[]any{"-h"}, 99, "-rate_increase N"},
		{[]any{"--version"}, 99, "sipload "},
		{[]any{"-sd", "uas"}, 99, `<recv request="INVITE"/>`},
		{[]any{"-m", 0}, 0, ""},
		{[]any{"-sn", "nope"}, 1, `no built-in scenario is called "nope"`},
		{[]any{"-v"}, 99, "\nSIPp v3.7-TLS-PCAP"},
		{[]any{"-plugin", "x"}, 1, "-plugin is not supported"},
		{[]any{"127.0.0.1:1", "127.0.0.1:2", "-t", "l1", "-tls_version", 1.2, "-oocsn", "ooc_default", "-m", 0}, 0, `"127.0.0.1:2" replaces`},
		{[]any{"-sn", "uas", "-rxsn", "uas"}, 1, "begins by sending"},
		{[]any{"-rxsn", "uac"}, 1, "must begin with <recv>"},
		{[]any{"-set", "x", "1"}, 1, `no <Global variables="x"/>`},
		{scenario("\n<blink/>"), 1, "s.xml:27: unknown element <blink>"},
		{scenario("<recvCmd/>"), 1, "add -3pcc"},
		{failing, 1, "timed out"},
		{[]any{failing, "-health_max_timeouts", 1}, 2, "2 calls timed out, more than 1"},
		{[]any{failing, "-health_min_success_ratio", 0.5}, 2, "the success ratio is 0"},
		{[]any{failing, "-health_max_failed_calls", 2}, 0, ""},
		{scenario(`<nop><action><exec int_cmd="stop_now"/></action></nop>`), 97, "stop_now"},
		{[]any{"-sn", "uas", "-timeout", "20ms"}, 97, "no call ended"},
		{[]any{"-sn", "uas", "-p", silent.Port}, 254, "cannot bind"},
		{scenario(`<nop><action><error message="call [call_number] gave up"/></action></nop>`), 255, "call 1 gave up"},
		{[]any{"-sn", "uac"}, 255, "give the remote host"},
		{[]any{"-t", "t1", fmt.Sprint(loopback, ":", freePort(t))}, 255, "cannot connect"},
		{[]any{silent, "-timeout", "20ms", "-timeout_error"}, 255, "timed out after 20ms"},
		{[]any{failing, "-summary_json", "no/such/folder.json"}, 255, "no/such/folder.json"},
	} {
		p := sipload(t).start(t, tt.args...)
		if code := p.wait(); code != tt.code || !strings.Contains(p.stdout.String()+p.stderr.String(), tt.says) {
			t.Errorf("exit code %d, want %d and %q\n%s", code, tt.code, tt.says, p)
		}
	}
}

func TestProfilesSummaryAndHEP(t *testing.T) {
	t.Parallel()
	collector := silence(t)
	_, addr := sipload(t).serve(t, "u1", "-sn", "uas")
	client := sipload(t).start(t, "-sn", "uac", "-rsa", addr, "-m", 5, "-r", 500, "-cpuprofile", "cpu.prof", "-memprofile", "mem.prof",
		"-summary_json", "-", "-health_max_p99", "1h", "-hep_addr", collector.LocalAddr(), "-hep_capture_id", 2001, "-hep_password", "pw").wantExit(0)
	for _, name := range []string{"cpu.prof", "mem.prof"} {
		if !strings.HasPrefix(client.file(name), "\x1f\x8b") {
			t.Errorf("%s is no profile", name)
		}
	}
	s := client.summary()
	if rtd := s.RTD["1"]; s.SuccessCalls != 5 || s.SuccessRatio != 1 || rtd.Count != 5 || s.InviteRTT.Count != 5 || rtd.P50 > rtd.Max || !s.Health.Passed {
		t.Errorf("summary: %+v", s)
	}

	packet := make([]byte, 4096)
	if err := collector.SetReadDeadline(time.Now().Add(patience)); err != nil {
		t.Fatal(err)
	}
	n, _, err := collector.ReadFrom(packet)
	if err != nil || string(packet[:4]) != "HEP3" || int(binary.BigEndian.Uint16(packet[4:])) != n {
		t.Fatalf("HEP packet %q: %v", packet[:n], err)
	}
	var order []uint16
	chunks := make(map[uint16]string)
	for rest := packet[6:n]; len(rest) > 0; rest = rest[binary.BigEndian.Uint16(rest[4:]):] {
		kind := binary.BigEndian.Uint16(rest[2:])
		order, chunks[kind] = append(order, kind), string(rest[6:binary.BigEndian.Uint16(rest[4:])])
	}
	port := binary.BigEndian.AppendUint16(nil, uint16(must(net.ResolveUDPAddr("udp", addr)).Port))
	if fmt.Sprint(order) != "[1 2 3 4 7 8 9 10 11 12 14 17 15]" || chunks[1]+chunks[2]+chunks[4]+chunks[11] != "\x02\x11\x7f\x00\x00\x01\x01" ||
		chunks[8] != string(port) || chunks[12] != "\x00\x00\x07\xd1" || chunks[14] != "pw" || !strings.Contains(chunks[15], "Call-ID: "+chunks[17]+"\r\n") {
		t.Errorf("HEP chunks %v: %#v", order, chunks)
	}
}

func TestTraceFilesHaveSIPpsForm(t *testing.T) {
	t.Parallel()
	scenario := writeFile(t, "shared.xml", strings.Replace(builtin(t, "uac"), "<pause/>", `<pause counter="held"/><nop><action><log message="call [call_number]"/></action></nop>`, 1))
	var runs []*process
	for _, tl := range []tool{sipp(t), sipload(t)} {
		_, addr := sipload(t).serve(t, "u1", "-sn", "uas", patient)
		runs = append(runs, tl.start(t, "-sf", scenario, addr, "-m", 1, "-r", 1000, "-rtt_freq", 1, patient,
			"-trace_stat", "-trace_counts", "-trace_shortmsg", "-trace_msg", "-trace_rtt", "-trace_logs", "-trace_error_codes").wantExit(0))
	}
	number := regexp.MustCompile(`\d[\d.]*`)
	for suffix, lines := range map[string]int{".csv": 2, "counts.csv": 2, "shortmessages.log": 6, "messages.log": 50, "rtt.csv": 2, "logs.log": 1, "error_codes.csv": 1} {
		var forms []string
		for _, p := range runs {
			all := strings.SplitAfter(p.file(fmt.Sprintf("shared_%d_%s", p.cmd.Process.Pid, suffix)), "\n")
			if len(all) <= lines {
				t.Fatalf("%s is too short: %q\n%s", suffix, all, p)
			}
			forms = append(forms, strings.Join(strings.FieldsFunc(number.ReplaceAllString(strings.Join(all[:lines], ""), "N"), func(r rune) bool { return r == ' ' }), " "))
		}
		if forms[0] != forms[1] {
			t.Errorf("%s:\n%q\nSIPp:\n%q", suffix, forms[1], forms[0])
		}
	}
}

func TestControlPortAndMetrics(t *testing.T) {
	t.Parallel()
	_, addr := sipload(t).serve(t, "u1", "-sn", "uas")
	metrics, control := fmt.Sprint(loopback, ":", freePort(t)), freePort(t)
	client := sipload(t).start(t, addr, "-r", 0, "-m", 7, "-d", "10m", "-l", 7, "-metrics-addr", metrics, "-cp", control, "-trace_screen")
	shows := func(line string) {
		client.eventually("show "+line, func() bool { return strings.Contains(get(metrics, "/metrics"), line+"\n") })
	}
	shows("sipload_target_calls_per_second 0")
	command(t, control, "cset rate 90\n")
	command(t, control, "*")
	shows("sipload_target_calls_per_second 100")
	shows(`sipload_response_seconds_count{timer="1"} 7`)
	shows("sipload_open_calls 7")
	if !strings.Contains(get(metrics, "/debug/pprof/"), "heap") {
		t.Error("no profiles are served")
	}
	command(t, control, "q")
	command(t, control, "q")
	if screens := client.wantExit(0).file("*screen.log"); !strings.Contains(screens, "0 successful, 0 failed, 7 open") {
		t.Errorf("screens:\n%s", screens)
	}
}

func TestRampEndsAtItsTop(t *testing.T) {
	t.Parallel()
	_, addr := sipload(t).serve(t, "u1", "-sn", "uas")
	client := sipload(t).start(t, addr, "-r", 10, "-rp", 100, "-rate_increase", 5, "-rate_interval", "30ms", "-rate_max", 20, "-trace_stat")
	if got := client.wantExit(0).stat("TargetRate"); got != "20" {
		t.Errorf("the last rate is %s, want 20", got)
	}
}

// relay forwards a TCP connection. damage may change each message that goes to the server.
func relay(t *testing.T, server string, damage func(data []byte) []byte) string {
	listener := must(net.Listen("tcp", loopback+":0"))
	t.Cleanup(func() { listener.Close() })
	dribble := func(to, from net.Conn, change func([]byte) []byte) {
		defer to.Close()
		buf := make([]byte, 1<<16)
		for {
			n, err := from.Read(buf)
			for data := change(buf[:n]); len(data) > 0 && err == nil; data = data[min(len(data), 7):] {
				_, err = to.Write(data[:min(len(data), 7)])
			}
			if err != nil {
				return
			}
		}
	}
	go func() {
		if client, err := listener.Accept(); err == nil {
			upstream := must(net.Dial("tcp", server))
			go dribble(upstream, client, damage)
			dribble(client, upstream, func(data []byte) []byte { return data })
		}
	}()
	return listener.Addr().String()
}

func TestSplitAndDamagedStream(t *testing.T) {
	t.Parallel()
	server, addr := sipload(t).serve(t, "t1", "-sf", briskServer(t), "-m", 10, "-summary_json", "-")
	addr = relay(t, addr, func(data []byte) []byte {
		return bytes.ReplaceAll(data, []byte("BYE sip:"), []byte("\r\n\r\n\x00\xffnoise\r\nINFO x SIP/2.0\r\nContent-Length: 9999999\r\n\r\nBYE sip:"))
	})
	sipload(t).start(t, addr, "-t", "t1", "-m", 10, "-r", 1000, "-trace_stat").wantCalls(10)
	if s := server.summary(); s.SuccessCalls != 10 || s.Totals["malformed_messages"] != 20 {
		t.Errorf("summary: %+v", s)
	}
}

func TestLostConnection(t *testing.T) {
	t.Parallel()
	listener := must(net.Listen("tcp", loopback+":0"))
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = conn.Read(make([]byte, 1))
			conn.Close()
		}
	}()
	flags := []any{listener.Addr(), "-t", "t1", "-users", 1, "-m", 3, "-reconnect_sleep", 1, "-summary_json", "-"}
	if s := sipload(t).start(t, flags, "-max_reconnect", 2).wantExit(1).summary(); s.FailureClasses["tcp_closed"] != 3 {
		t.Errorf("failures: %v", s.FailureClasses)
	}
	if s := sipload(t).start(t, flags).wantExit(255).summary(); !strings.Contains(s.Error, "-max_reconnect") {
		t.Errorf("error: %q", s.Error)
	}
}
