package main

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"testing"
)

type pairing struct {
	name           string
	client, server func(testing.TB) tool
}

var withSIPp = []pairing{{"calls-sipp", sipload, sipp}, {"called-by-sipp", sipp, sipload}}

func TestBuiltinsWithSIPp(t *testing.T) {
	t.Parallel()
	for _, p := range withSIPp {
		for _, mode := range []string{"u1", "un", "t1", "tn"} {
			t.Run(p.name+"/"+mode, func(t *testing.T) {
				t.Parallel()
				const calls = 40
				flags := []any{"-m", calls, "-max_socket", 100, "-buff_size", 1 << 20, "-trace_stat", patient}
				clientTool, serverFlags := p.client(t), []any{"-sn", "uas"}
				if mode[0] == 't' { // SIPp's server fails a call if the connection closes just after its last 200
					serverFlags = append(serverFlags, "-m", calls+1)
				}
				server, addr := p.server(t).serve(t, mode[:1]+"1", flags, serverFlags, "-fd", "100ms")
				clientTool.start(t, "-sn", "uac", addr, "-t", mode, "-r", 200, flags).wantCalls(calls)
				server.eventually("end every call", func() bool {
					return server.stat("CurrentCall") == "0" && server.stat("IncomingCall(C)") == fmt.Sprint(calls)
				})
				if p.name == "called-by-sipp" || mode[0] == 'u' {
					if got := server.stat("SuccessfulCall(C)"); got != fmt.Sprint(calls) {
						t.Errorf("the server had %s successful calls\n%s", got, server)
					}
				}
			})
		}
	}
}

func TestAgainstItself(t *testing.T) {
	t.Parallel()
	for _, ip := range []string{loopback, "::1"} {
		for _, mode := range []string{"u1", "un", "t1", "tn", "l1", "ln", "ws1", "wssn"} {
			t.Run(ip+"/"+mode, func(t *testing.T) {
				t.Parallel()
				if conn, err := net.ListenPacket("udp", net.JoinHostPort(ip, "0")); err != nil {
					t.Skip("no IPv6:", err)
				} else {
					conn.Close()
				}
				calls := map[byte]int{'1': 300, 'n': 30}[mode[len(mode)-1]]
				flags := []any{"-i", ip, "-m", calls, "-loops", 3, "-trace_stat"}
				server, addr := sipload(t).serve(t, mode, "-sf", briskServer(t), flags, "-trace_msg")
				sipload(t).start(t, addr, "-t", mode, "-r", 3000, "-l", 40, flags).wantCalls(calls)
				server.wantCalls(calls)
				want := map[string]string{loopback: "c=IN IP4 127.0.0.1\r\n", "::1": "c=IN IP6 ::1\r\n"}[ip]
				if log := server.file("*messages.log"); !strings.Contains(log, want) || !strings.Contains(log, "INVITE sip:service@"+addr+" ") {
					t.Errorf("the messages lack %q or the address %s", want, addr)
				}
			})
		}
	}
}

func TestDigestAuthentication(t *testing.T) {
	t.Parallel()
	users := writeFile(t, "users.csv", "\uFEFFSEQUENTIAL\r\nann;[authentication username=ann password=secret]\r\n")
	for _, p := range append([]pairing{{"itself", sipload, sipload}}, withSIPp...) {
		for _, challenge := range []string{`algorithm=MD5`, `qop="auth"`, `algorithm=SHA-256, qop="auth,auth-int"`} {
			if p.name != "itself" && strings.Contains(challenge, "SHA") {
				continue // SIPp knows only MD5
			}
			t.Run(p.name+"/"+challenge[:3]+fmt.Sprint(len(challenge)), func(t *testing.T) {
				t.Parallel()
				client, users := p.client(t), users
				if p.name == "called-by-sipp" { // which cannot read CRLF
					users = writeFile(t, "users.csv", "SEQUENTIAL\nann;[authentication username=ann password=secret]\n")
				}
				flags := []any{"-m", 2, "-trace_stat", patient}
				server, addr := p.server(t).serve(t, "u1", "-sf", testdata("registrar.xml"), "-key", "challenge", challenge, flags)
				client.start(t, "-sf", testdata("register.xml"), addr, "-inf", users, "-r", 100, flags).wantCalls(2)
				server.wantCalls(2)
			})
		}
	}
}

// The first half of the controller gets an offer from one party, and its twin takes it to another.
func TestThirdPartyCallControl(t *testing.T) {
	t.Parallel()
	for _, p := range append([]pairing{{"itself", sipload, sipload}}, withSIPp...) {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			firstTool, secondTool := p.client(t), p.server(t)
			const calls = 3
			flags, twinPort := []any{"-m", calls, "-trace_stat", patient}, freePort(t)
			twin := []any{"-3pcc", fmt.Sprint(loopback, ":", twinPort)}
			a, addrA := sipload(t).serve(t, "u1", "-sf", briskServer(t), flags, "-mp", 41414)
			b, addrB := sipload(t).serve(t, "u1", "-sf", briskServer(t), flags, "-trace_msg")
			second := secondTool.start(t, "-sf", testdata("controller-b.xml"), addrB, twin, flags)
			second.eventually("listen for its twin", func() bool { return isBound(twinPort, true) })
			firstTool.start(t, "-sf", testdata("controller-a.xml"), addrA, twin, "-r", 100, flags).wait()
			a.wantCalls(calls)
			b.wantCalls(calls)
			if n := strings.Count(b.file("*messages.log"), "m=audio 41414 "); n != calls {
				t.Errorf("the second party saw the first one's offer %d times, want %d", n, calls)
			}
		})
	}
}

func TestSetDestinationReachesAnotherServer(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"u1", "t1", "ln"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			_, first := sipload(t).serve(t, mode, "-sn", "uas")
			second, addr := sipload(t).serve(t, mode, "-sf", briskServer(t), "-m", 3, "-trace_stat")
			_, port, _ := net.SplitHostPort(addr)
			move := `<nop><action><setdest host="localhost" port="` + port + `" protocol="[transport]"/></action></nop><send`
			moving := writeFile(t, "moving.xml", strings.Replace(builtin(t, "uac"), "<send", move, 1))
			sipload(t).start(t, "-sf", moving, first, "-t", mode, "-m", 3, "-r", 1000, "-trace_stat").wantCalls(3)
			second.wantCalls(3)
		})
	}
}

// The challenge is test set 1 of 3GPP TS 35.208. Its K holds a byte that is a bracket,
// which SIPp takes only as an escape.
func TestAKAAnswersAsSIPp(t *testing.T) {
	t.Parallel()
	registrar := strings.Replace(string(must(os.ReadFile(testdata("registrar.xml")))), "n[call_number]", "I1U8vpY3qJ0hiuZNrke/NVXzKLQ1d7m5Sp/6w1Tfr7M=", 1)
	const keyword = "[authentication username=ann aka_K=%s aka_OP=0xCDC202D5123E20F62B6D676AC72CB318 aka_AMF=0xB9B9]"
	text := string(must(os.ReadFile(testdata("register.xml"))))
	var answers []string
	for i, tl := range []tool{sipp(t), sipload(t)} {
		k := []string{`F\x5B\x5C\xE8\xB1\x99\xB4\x9F\xAA\x5F\x0A\x2E\xE2\x38\xA6\xBC`, "0x465B5CE8B199B49FAA5F0A2EE238A6BC"}[i]
		_, addr := sipload(t).serve(t, "u1", "-sf", writeFile(t, "registrar.xml", registrar), "-key", "challenge", "algorithm=AKAv1-MD5")
		p := tl.start(t, "-sf", writeFile(t, "aka.xml", strings.Replace(text, "[field1]", fmt.Sprintf(keyword, k), 1)), addr, "-auth_uri", "ims", "-m", 1, "-r", 1000, patient, "-trace_msg")
		p.wait()
		t.Log(p.stderr.String())
		answers = append(answers, regexp.MustCompile(`Authorization: .*`).FindString(p.file("*messages.log")))
	}
	if answers[0] == "" || answers[1] != answers[0] {
		t.Errorf("sent %s\nSIPp sent %s", answers[1], answers[0])
	}
}

// Both ends of each call are in one process, and have one Call-ID.
func TestClientCallsItsSecondScenario(t *testing.T) {
	t.Parallel()
	failing := writeFile(t, "failing.xml", strings.Replace(builtin(t, "uas"), "<timewait", `<recv request="INFO" timeout="1"/><timewait`, 1))
	lingering := writeFile(t, "uac.xml", strings.Replace(builtin(t, "uac"), "<ResponseTime", `<pause milliseconds="1000"/><ResponseTime`, 1))
	for flag, code := range map[string]int{"-rxsf": 1, "-oocsf": 0} {
		port := freePort(t)
		p := sipload(t).start(t, "-sf", lingering, flag, failing, fmt.Sprint(loopback, ":", port), "-p", port, "-m", 20, "-r", 1000, "-summary_json", "-")
		if s := p.wantExit(code).summary(); s.SuccessCalls != 20 || s.Incoming.TotalCalls != 20 || s.Incoming.FailureClasses["receive_timeout"] == 0 {
			t.Errorf("wrong counts\n%s", p)
		}
	}
}
