package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hone/hone/services/tcpwatch/internal/sandbox"
)

const asCommand = "TCPWATCH_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	sandbox.Main(m)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !ok(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// output may be read while a process writes to it.
type output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

// A process is a running tcpwatch.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr output
}

// Flags for one poll, and for polls until a signal, however slow the machine is.
const (
	once    = "-promListen= -pollJitterPct 0 -maxLoops 1 -frequency 1h -timeout 10m -flushTimeout 10m "
	forever = "-promListen 127.0.0.1:0 -frequency 20ms -flushTimeout 10m "
)

// start runs tcpwatch with the flags, under a wrapping command if one is given.
func start(t *testing.T, flags string, wrapper ...string) *process {
	t.Helper()
	sandbox.Require(t)
	args := append(append(wrapper, must(os.Executable())), strings.Fields(flags)...)
	p := &process{t: t, cmd: exec.CommandContext(t.Context(), args[0], args[1:]...)}
	p.cmd.Env = []string{asCommand + "=1", "PATH=" + os.Getenv("PATH")} // no flags or credentials of whoever runs the tests
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = p.cmd.Wait() // the test's context has killed it, if need be
		if t.Failed() {
			t.Logf("tcpwatch %s\n%s", flags, &p.stderr)
		}
	})
	return p
}

// exits waits for the process, and checks its exit code and what it logged.
func (p *process) exits(code int, logged ...string) *process {
	p.t.Helper()
	if err := p.cmd.Wait(); p.cmd.ProcessState.ExitCode() != code {
		p.t.Fatalf("want exit code %d, got %v", code, err)
	}
	for _, want := range logged {
		if !strings.Contains(p.stderr.String(), want) {
			p.t.Errorf("%q was not logged", want)
		}
	}
	return p
}

func (p *process) terminate() *process {
	p.t.Helper()
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		p.t.Fatal(err)
	}
	return p
}

// logged waits for a key to appear in the log, and returns its value.
func (p *process) logged(key string) string {
	p.t.Helper()
	pattern := regexp.MustCompile(` ` + key + `=(\S+)\s`)
	eventually(p.t, key+" in the log", func() bool { return pattern.MatchString(p.stderr.String()) })
	return pattern.FindStringSubmatch(p.stderr.String())[1]
}

var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func (p *process) get(path string) (status int, body string) {
	p.t.Helper()
	resp, err := client.Get("http://" + p.logged("promListen") + path)
	if err != nil {
		p.t.Fatal(err)
	}
	defer resp.Body.Close()
	return resp.StatusCode, string(must(io.ReadAll(resp.Body)))
}

func (p *process) metric(series string) int {
	p.t.Helper()
	_, body := p.get("/metrics")
	_, after, ok := strings.Cut(body, "\ntcpwatch_"+series+" ")
	if !ok {
		p.t.Fatalf("there is no metric %s", series)
	}
	value, _, _ := strings.Cut(after, "\n")
	return int(must(strconv.ParseFloat(value, 64)))
}

// rises waits for a metric to go up by at least n.
func (p *process) rises(series string, n int) {
	p.t.Helper()
	want := p.metric(series) + n
	eventually(p.t, fmt.Sprint(series, " to reach ", want), func() bool { return p.metric(series) >= want })
}

// count returns the number of the process's entries of a kind: "task" or "fd".
func (p *process) count(kind string) int {
	return len(must(os.ReadDir(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, kind))))
}
