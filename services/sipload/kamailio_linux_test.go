package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/hone/hone/services/internal/testpeer"
)

// kamailio starts a proxy on loopback, and returns the flags that reach it over each transport.
func kamailio(t *testing.T) (*process, map[string][]any) {
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin")
	id, plain, secure := newIdentity(t), freePort(t), freePort(t)
	certificate := writeFile(t, "cert.pem", strings.TrimPrefix(string(must(os.ReadFile(id.certFile))), "\uFEFF"))
	at := func(port int) string { return fmt.Sprint(loopback, ":", port) }
	p := launch(t, testpeer.Program(t, "kamailio"), syscall.SIGTERM, // which also ends its children
		"-f", testdata("kamailio.cfg"), "-DD", "-E", "-Y", t.TempDir(), "-w", t.TempDir(),
		"-l", "udp:"+at(plain), "-l", "tcp:"+at(plain), "-l", "tls:"+at(secure),
		"-A", fmt.Sprintf("CERTIFICATE=%q", certificate), "-A", fmt.Sprintf("KEY=%q", id.keyFile))
	p.eventually("listen", func() bool { return isBound(plain, false) && isBound(plain, true) && isBound(secure, true) })
	// It listens long before its workers have started, and a handshake waits only so long.
	p.eventually("answer", func() bool { return get(at(plain), "/") == "no such path" })
	return p, map[string][]any{
		"u": {at(plain)}, "t": {at(plain)}, "ws": {at(plain), "-ws_path", "/sip"},
		"l": {at(secure), "-tls_ca", certificate}, "wss": {at(secure), "-tls_ca", certificate, "-ws_path", "/sip"},
	}
}

// Three phones register and are called, and both ends must answer a digest challenge.
func TestCallsThroughKamailio(t *testing.T) {
	proxy, routes := kamailio(t)
	// On a slow machine a request would be repeated, and each copy would get a challenge of its own.
	unhurried := func(name string) string {
		return strings.ReplaceAll(string(must(os.ReadFile(example(name)))), ` retrans="500"`, "")
	}
	phoneText := strings.Replace(unhurried("phone.xml"), `<recv response="200"/>`, `<recv response="200"><action><log message="registered"/></action></recv>`, 1)
	registerOnly, _, _ := strings.Cut(phoneText, `<recv request="INVITE"/>`)
	for i, tt := range []struct {
		caller, phone  string
		secondScenario bool
	}{
		{"u1", "u1", false}, {"t1", "t1", false}, {"l1", "l1", false}, {"ws1", "ws1", false}, {"wss1", "wss1", false},
		{"u1", "wsn", false}, {"wsn", "tn", false},
		{"u1", "u1", true}, {"t1", "t1", true}, {"l1", "l1", true},
	} {
		t.Run(fmt.Sprint(tt), func(t *testing.T) {
			t.Parallel()
			t.Cleanup(func() {
				if t.Failed() {
					t.Log(proxy)
				}
			})
			users := writeFile(t, "users.csv", fmt.Sprintf("SEQUENTIAL,PRINTF=3\nuser%d-%%d;secret;user%[1]d-%%d\n", i))
			start := func(mode string, args ...any) *process {
				return sipload(t).start(t, routes[mode[:len(mode)-1]], "-t", mode, "-inf", users, "-m", 3, "-r", 100, "-summary_json", "-", args)
			}
			control := freePort(t)
			flags := []any{"-sf", writeFile(t, "phone.xml", phoneText)}
			if tt.secondScenario {
				flags = []any{"-sf", writeFile(t, "register.xml", registerOnly+"<pause/>"), "-d", "10m", "-rxsn", "uas", "-cp", control}
			}
			phone := start(tt.phone, flags, "-trace_logs")
			phone.eventually("register", func() bool { return strings.Count(phone.file("*logs.log"), "registered") == 3 })
			if s := start(tt.caller, "-sf", writeFile(t, "caller.xml", unhurried("caller.xml"))).wantExit(0).summary(); s.SuccessCalls != 3 {
				t.Errorf("%d calls succeeded", s.SuccessCalls)
			}
			if tt.secondScenario {
				command(t, control, "Q")
			}
			s := phone.wantExit(0).summary()
			if tt.secondScenario && s.Incoming.TotalCalls != 3 || !tt.secondScenario && s.SuccessCalls != 3 {
				t.Errorf("the phones did not take three calls\n%s", phone)
			}
		})
	}
}

func TestKamailioRefusesWhatIsWrong(t *testing.T) {
	_, routes := kamailio(t)
	phone := []any{"-sf", example("phone.xml"), "-inf", writeFile(t, "users.csv", "SEQUENTIAL\nann;wrong\n"), "-m", 1, "-r", 1000}
	for says, flags := range map[string][]any{
		`401 Unauthorized" while awaiting 200`: {routes["t"], "-t", "t1"},
		"for the path /: unexpected HTTP":      {routes["t"], "-t", "ws1"},
	} {
		if p := sipload(t).start(t, phone, flags); p.wait() == 0 || !strings.Contains(p.stderr.String(), says) {
			t.Errorf("want a failure with %q\n%s", says, p)
		}
	}
}
