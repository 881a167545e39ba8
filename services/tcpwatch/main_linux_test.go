package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/hone/hone/services/internal/testpeer"
	"github.com/hone/hone/services/tcpwatch/internal/batch"
	"github.com/hone/hone/services/tcpwatch/internal/hold"
	"github.com/hone/hone/services/tcpwatch/internal/record/recordtest"
	"github.com/hone/hone/services/tcpwatch/internal/sandbox"
	"github.com/hone/hone/services/tcpwatch/internal/uring"
)

// viewOfSS returns a line for each socket that ss sees in a namespace.
func viewOfSS(t *testing.T, ns sandbox.Namespace) (sockets []string) {
	ss := testpeer.Program(t, "ss")
	var out []byte
	ns.Do(t, func() (err error) { out, err = exec.Command(ss, "-tanH").Output(); return err })
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		sockets = append(sockets, fmt.Sprint(filepath.Base(string(ns)), " ", fields[3], " ", fields[4]))
	}
	return sockets
}

func needRing(t *testing.T) {
	ring, err := uring.New(1, 1)
	if err != nil {
		testpeer.Absent(t, fmt.Sprintf("io_uring (%v)", err))
	}
	ring.Close()
}

func TestRowsMatchSS(t *testing.T) {
	sockets := 50_000
	if testing.Short() {
		sockets = 5000
	}
	busy, quiet := sandbox.New(t, "busy"), sandbox.New(t, "quiet")
	busy.Hold(t, hold.Load{Sockets: sockets - 1000, Distinct: true})
	busy.Hold(t, hold.Load{Sockets: 1000, IPv6: true})
	quiet.Hold(t, hold.Load{Sockets: 10, IPv6: true})
	want := append(viewOfSS(t, busy), viewOfSS(t, quiet)...)
	slices.Sort(want)
	if len(want) != sockets+10 {
		t.Fatalf("ss sees %d sockets", len(want))
	}

	for _, flags := range []string{"-netlinkers 4", "-netlinkers 4 -ioUring -ioUringRecvBatch 20 -ioUringCqeBatch 3"} {
		t.Run(flags, func(t *testing.T) {
			if strings.Contains(flags, "-ioUring") {
				needRing(t)
			}
			path := filepath.Join(t.TempDir(), "rows")
			start(t, once+flags+" -netns busy,quiet -hostname h -location l -label a -tag b -dest file:"+path).exits(0)
			var got []string
			envelopes := recordtest.Envelopes(t, must(os.ReadFile(path)))
			for _, e := range envelopes {
				if proto.Size(e) > batch.DefaultBytes {
					t.Errorf("a batch takes %d bytes", proto.Size(e))
				}
				for _, r := range e.Row {
					local, remote := recordtest.Ends(r)
					got = append(got, fmt.Sprint(r.Netns, " ", local, " ", remote))
					if r.Hostname+r.Location+r.Label+r.Tag != "hlab" || r.SchemaVersion != 1 || r.TimestampNs != envelopes[0].Row[0].TimestampNs ||
						r.InetDiagMsgState != 1 || r.TcpInfoBytesReceived != 1 || r.SkMemInfoRcvBuf == 0 {
						t.Fatalf("wrong row: %v", r)
					}
				}
			}
			if slices.Sort(got); !slices.Equal(got, want) || len(envelopes) < 2 {
				t.Errorf("%d rows in %d batches differ from the %d of ss", len(got), len(envelopes), len(want))
			}
		})
	}
}

func TestChurnLeavesThreadsAndDescriptorsFlat(t *testing.T) {
	const namespaces, readers = 200, 4
	rounds := 2
	if testing.Short() {
		rounds = 1
	}
	sandbox.Require(t)
	p := start(t, forever+"-dest null -frequency 50ms -goMaxProcs 2 -netlinkers 4")
	idle := func() int { // a poll or a scrape may be under way
		least := math.MaxInt
		for range 5 {
			p.rises("polls_total", 1)
			least = min(least, p.count("fd"))
		}
		return least
	}
	before := idle()

	var live [namespaces]func()
	for n := range namespaces * (1 + rounds) {
		if remove := live[n%namespaces]; remove != nil {
			remove()
		}
		ns := sandbox.New(t, fmt.Sprint("churn", n))
		var l net.Listener
		ns.Do(t, func() (err error) { l, err = net.Listen("tcp", "127.0.0.1:0"); return err })
		t.Cleanup(func() { l.Close() })
		live[n%namespaces] = func() { l.Close(); ns.Delete() }
		if n%40 == 0 {
			p.rises("polls_total", 1)
		}
		// A reader holds a namespace, a socket and a file of counters.
		if threads, fds := p.count("task"), p.count("fd"); threads > 32 || fds > before+3*readers+8 {
			t.Fatalf("after %d namespaces: %d threads, and %d descriptors where there were %d", n, threads, fds, before)
		}
	}
	eventually(t, "every namespace to be read", func() bool {
		return p.metric("namespaces") == namespaces+1 && p.metric("sockets") > namespaces
	})
	eventually(t, "the descriptors to be released", func() bool { return p.count("fd") <= before })
	t.Logf("%d threads, %d descriptors", p.count("task"), before)
	if failures := p.metric("poll_errors_total"); failures != 0 {
		t.Errorf("%d failures", failures)
	}
	p.terminate().exits(0)
}

func TestDefaultIsReadable(t *testing.T) {
	sandbox.New(t, "red").Hold(t, hold.Load{Sockets: 2})
	out := start(t, once+"-netns red,absent").exits(exitFailed, "no such namespace", "never found absent\n").stdout.String()
	if strings.Count(out, `"inetDiagMsgState":"ESTABLISHED"`) != 2 || strings.Count(out, `"inetDiagMsgSocketSource":"127.0.0.1"`) != 2 {
		t.Errorf("got\n%s", out)
	}
	out = start(t, once+"-netns red -deserializers meminfo,cong").exits(0).stdout.String()
	if strings.Contains(out, "tcpInfo") || strings.Contains(out, "skMem") || !strings.Contains(out, "congestionAlgorithm") {
		t.Errorf("got\n%s", out)
	}
}

func TestSIGTERMFlushes(t *testing.T) {
	sandbox.New(t, "red").Hold(t, hold.Load{Sockets: 20})
	const address = "127.0.0.1:7000" // the sandbox has its ports to itself
	p := start(t, forever+"-netns red -marshal csv -columns netns,inetDiagMsgState -queueBytes 1000000000 -dest tcp:"+address)
	p.rises("queue_rows", 60)
	p.rises("destination_errors_total", 1)
	p.terminate()
	eventually(t, "polling to stop", func() bool { status, _ := p.get("/readyz"); return status == http.StatusServiceUnavailable })
	read := p.metric("rows_read_total")

	l := must(net.Listen("tcp", address))
	defer l.Close()
	conn := must(l.Accept())
	defer conn.Close()
	records := must(csv.NewReader(conn).ReadAll())
	p.exits(0, "connection refused", "droppedRows=0")
	if len(records) != 1+read || !slices.Equal(records[0], []string{"netns", "inetDiagMsgState"}) || !slices.Equal(records[read], []string{"red", "ESTABLISHED"}) {
		t.Errorf("read %d rows, and got %v", read, records)
	}
}

func TestDeadDestinationCountsEveryRow(t *testing.T) {
	sandbox.New(t, "red").Hold(t, hold.Load{Sockets: 20})
	p := start(t, forever+"-netns red -frequency 50ms -timeout 40ms -queueBytes 30000 -flushTimeout 1ms -dest unix:/run/nobody")
	p.rises(`rows_dropped_total{reason="queue_full"}`, 20)
	p.rises("destination_errors_total", 1)
	if p.metric("queue_bytes") > 30000 || p.metric("destination_up") != 0 {
		t.Error("the queue is too long, or the destination is said to be up")
	}
	read := p.metric("rows_read_total")
	p.terminate().exits(exitFailed, "dropped rows", "did not reach unix:/run/nobody")
	if dropped := must(strconv.Atoi(p.logged("droppedRows"))); dropped < read {
		t.Errorf("%d rows were read, but only %d dropped", read, dropped)
	}
}

func TestSocketWritesThroughIOUring(t *testing.T) {
	needRing(t)
	sandbox.New(t, "red").Hold(t, hold.Load{Sockets: 2000})
	l := must(net.Listen("unix", "/run/rows"))
	defer l.Close()
	p := start(t, once+"-netns red -ioUring -destTimeout 10m -marshal jsonl -dest unix:/run/rows") // far more than the socket holds
	conn := must(l.Accept())
	defer conn.Close()
	rows := 0
	for stream := must(io.ReadAll(conn)); len(stream) > 0; {
		message, n := protowire.ConsumeBytes(stream)
		if n < 0 {
			t.Fatal(protowire.ParseError(n))
		}
		rows, stream = rows+bytes.Count(message, []byte("}\n")), stream[n:]
	}
	if p.exits(0); rows != 2000 {
		t.Errorf("got %d rows", rows)
	}
}

func TestOperatorsEndpoints(t *testing.T) {
	p := start(t, forever+"-netns self -dest null -frequency 1000000h -pollJitterPct 100 -promPath /m")
	for path, want := range map[string]int{"/healthz": 200, "/readyz": 503, "/m": 200, "/debug/pprof/heap": 200} {
		if status, _ := p.get(path); status != want {
			t.Errorf("%s: got %d", path, status)
		}
	}
	start(t, once+"-promListen "+p.logged("promListen")).exits(exitFailed, "address already in use", "-promListen")
	p.terminate().exits(0)

	p = start(t, forever+"-netns self -dest null")
	p.rises("rows_sent_total", 1) // its own listener
	if status, _ := p.get("/readyz"); status != http.StatusOK {
		t.Errorf("/readyz: got %d", status)
	}
}

func TestMetricsAddress(t *testing.T) {
	for flags, loopback := range map[string]bool{"": true, "-metrics-addr :0": true, "-promListen :0": false} {
		p := start(t, "-netns self -dest null "+flags)
		if addr := p.logged("promListen"); strings.HasPrefix(addr, "127.0.0.1:") != loopback {
			t.Errorf("%q: listens on %s", flags, addr)
		}
		p.terminate().exits(0)
	}
}

func TestFlagsFromTheEnvironment(t *testing.T) {
	sandbox.New(t, "red").Hold(t, hold.Load{Sockets: 2})
	env := strings.Fields("env TCPWATCH_NETNS=red TCPWATCH_MAX_LOOPS=1 TCPWATCH_POLLJITTERPCT=0 TCPWATCH_METRICS_ADDR= TCPWATCH_MARSHAL=csv " +
		"TCPWATCH_COLUMNS=label,tag TCPWATCH_LABEL=a=b TCPWATCH_TAG=env TCPWATCH_VERSION=1.2 TCPWATCH_PORT=tcp://x")
	if out := start(t, "-frequency 1h -timeout 10m -tag flag", env...).exits(0).stdout.String(); out != "label,tag\na=b,flag\na=b,flag\n" {
		t.Errorf("got %q", out)
	}
	start(t, "", "env", "TCPWATCH_FREQUENCY=often").exits(exitUsage, "TCPWATCH_FREQUENCY", "-frequency")
}

func TestLossAtAnyTimeFailsTheRun(t *testing.T) {
	sandbox.New(t, "red").Hold(t, hold.Load{Sockets: 2})
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	p := start(t, forever+"-netns red -dest tcp:"+l.Addr().String())
	first := must(l.Accept())
	must(first.Read(make([]byte, 1)))
	first.Close()
	second := must(l.Accept())
	p.rises("rows_sent_total", 1)
	p.terminate()
	must(io.Copy(io.Discard, second))
	second.Close()
	p.exits(exitFailed, "rows that were sent may be lost", "lost on the way to tcp:")
}

func TestPrivilege(t *testing.T) {
	setpriv := testpeer.Program(t, "setpriv")
	sandbox.New(t, "red").Hold(t, hold.Load{Sockets: 2})
	own := must(net.Listen("tcp", "127.0.0.1:0"))
	defer own.Close()
	const flags = "-promListen= -frequency 10ms -maxLoops 3 -marshal csv -columns netns "

	p := start(t, flags, setpriv, "--inh-caps=-all", "--bounding-set=-all").exits(0)
	if out := p.stdout.String(); strings.Contains(out, "red") || !strings.Contains(out, "default") || strings.Count(p.stderr.String(), "CAP_SYS_ADMIN") != 1 {
		t.Errorf("with no capability, got\n%s", out)
	}
	start(t, flags+"-netns red", setpriv, "--inh-caps=-all", "--bounding-set=-all").exits(exitFailed, "CAP_SYS_ADMIN")

	// What the systemd unit grants.
	p = start(t, flags, setpriv, "--inh-caps=-all", "--bounding-set=-all,+sys_admin,+sys_ptrace").exits(0)
	if out := p.stdout.String(); strings.Count(out, "red") != 6 || strings.Contains(p.stderr.String(), "WARN") {
		t.Errorf("with two capabilities, got\n%s", out)
	}
}

func TestBadUsage(t *testing.T) {
	for flags, want := range map[string]string{
		"-nosuch":                             "-nosuch",
		"extra":                               `"extra"`,
		"-frequency 1s -timeout 1s":           "shorter than -frequency",
		"-frequency 0":                        "positive",
		"-netlinkers 0":                       "-netlinkers 0",
		"-maxThreads 3":                       "-maxThreads 3",
		"-ioUringRecvBatch 4097":              "1 to 4096",
		"-ioUringCqeBatch 0":                  "1 to 4096",
		"-packetSize 100 -packetSizeMply 2":   "replies need",
		"-deserializers info,bogus":           `"bogus"`,
		"-netns all,red":                      `"all"`,
		"-marshal xml":                        `"xml"`,
		"-dest nats:x":                        `"nats"`,
		"-promListen 9088":                    "HOST:PORT",
		"-promListen 127.0.0.1:0 -promPath m": "plain path",
		"-dest kafka:127.0.0.1:1 -kafkaCompression zip":  `"zip"`,
		"-dest kafka:127.0.0.1:1 -kafkaSASL plain":       "go together",
		"-marshal parquet -dest file:rows":               "dir:PATH",
		"-rotateEvery 1h -dest file:rows":                "dir:PATH",
		"-dest s3://127.0.0.1:1/rows":                    "-s3Endpoint",
		"-dest s3://rows -s3Endpoint 127.0.0.1:1":        "want http://",
		"-dest s3://rows -s3Endpoint http://127.0.0.1:1": "AWS_ACCESS_KEY_ID",
		"-metrics-addr 9088":                             "HOST:PORT",
		"-label \xff":                                    "UTF-8",
	} {
		if p := start(t, flags).exits(exitUsage, want); strings.Count(p.stderr.String(), "\n") != 1 || p.stdout.String() != "" {
			t.Errorf("%s: want one line on standard error alone", flags)
		}
	}
	start(t, once+"-dest file:/run/absent/rows").exits(exitFailed, "/run/absent/rows")
}

func TestREADMEHasEveryFlag(t *testing.T) {
	readme := string(must(os.ReadFile("README.md")))
	flags := 0
	for line := range strings.Lines(start(t, "-help").exits(0).stdout.String()) {
		if !strings.HasPrefix(line, "  -") {
			continue
		}
		if flags++; !strings.Contains(readme, "`"+strings.Fields(line)[0]+"`") {
			t.Errorf("README.md lacks %s", line)
		}
	}
	if flags == 0 {
		t.Error("-help lists no flags")
	}
}
