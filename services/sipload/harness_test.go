package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hone/hone/services/internal/testpeer"
	"github.com/hone/hone/services/sipload/internal/report"
	"github.com/hone/hone/services/sipload/internal/scenario"
)

// These tests run sipload as users do, as a process. The test binary plays the part.
const beSipload = "SIPLOAD_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(beSipload) != "" {
		main()
	}
	os.Exit(m.Run())
}

const (
	loopback = "127.0.0.1"
	patience = 90 * time.Second
)

// tool is sipload or sipp, with the flags that keep it on a loopback address.
type tool struct {
	path string
	args []any
}

func sipload(t testing.TB) tool {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return tool{self, []any{"-i", loopback}}
}

func sipp(t testing.TB) tool {
	if testing.Short() {
		t.Skip("runs sipp")
	}
	return tool{testpeer.Program(t, "sipp"), []any{"-i", loopback, "-mi", loopback, "-ci", loopback, "-bind_local", "-nostdin"}}
}

// process is a running tool.
type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr lockedBuffer
	exited         chan struct{}
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

// start runs the tool in a folder of its own. The arguments are formatted with fmt.Sprint,
// and a []any stands for its elements.
func (tl tool) start(t testing.TB, args ...any) *process {
	t.Helper()
	return launch(t, tl.path, os.Kill, tl.args, "-p", freePort(t), "-mp", freePort(t), args) // of two values, both tools take the later
}

// launch runs a program, which gets the signal when the test ends.
func launch(t testing.TB, path string, stop os.Signal, args ...any) *process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	p := &process{t: t, cmd: exec.CommandContext(ctx, path, words(args)...), exited: make(chan struct{})}
	p.cmd.Cancel, p.cmd.WaitDelay = func() error { return p.cmd.Process.Signal(stop) }, 10*time.Second
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = t.TempDir(), &p.stdout, &p.stderr
	p.cmd.Env = append(os.Environ(), beSipload+"=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1")
	forking.Lock()
	err := p.cmd.Start()
	forking.Unlock()
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // wait reads the exit code
	}()
	t.Cleanup(func() {
		cancel()
		<-p.exited
	})
	return p
}

func words(args []any) (out []string) {
	for _, arg := range args {
		if list, ok := arg.([]any); ok {
			out = append(out, words(list)...)
		} else {
			out = append(out, fmt.Sprint(arg))
		}
	}
	return out
}

// serve starts a server on a free port, and returns once it listens there.
func (tl tool) serve(t testing.TB, mode string, args ...any) (p *process, addr string) {
	t.Helper()
	return tl.serveOn(t, freePort(t), mode, args...)
}

func (tl tool) serveOn(t testing.TB, port int, mode string, args ...any) (p *process, addr string) {
	t.Helper()
	host := loopback
	if list := words(args); strings.Contains(strings.Join(list, " "), "-i ::1") {
		host = "::1"
	}
	p, addr = tl.start(t, "-t", mode, "-p", port, args), net.JoinHostPort(host, strconv.Itoa(port))
	p.eventually("listen", func() bool {
		if filepath.Base(tl.path) != "sipp" {
			return strings.Contains(p.stderr.String(), "listening on")
		}
		return isBound(port, mode[0] != 'u')
	})
	return p, addr
}

// isBound asks the system, because a probe would count as traffic.
func isBound(port int, tcp bool) bool {
	protocol := map[bool]string{true: "tcp", false: "udp"}[tcp]
	v4, err := os.ReadFile("/proc/net/" + protocol)
	if err != nil {
		time.Sleep(time.Second)
		return true
	}
	v6, _ := os.ReadFile("/proc/net/" + protocol + "6")
	unconnected := fmt.Appendf(nil, ":%04X 00000000", port)
	return bytes.Contains(v4, unconnected) || bytes.Contains(v6, unconnected)
}

func (p *process) eventually(what string, done func() bool) {
	p.t.Helper()
	for !done() {
		select {
		case <-p.exited:
			if !done() {
				p.t.Fatalf("exited and did not %s\n%s", what, p)
			}
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (p *process) String() string {
	return fmt.Sprintf("$ %s\n%s%s", strings.Join(p.cmd.Args, " "), &p.stdout, &p.stderr)
}

func (p *process) wait() int {
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) wantExit(code int) *process {
	p.t.Helper()
	if got := p.wait(); got != code {
		p.t.Fatalf("exit code %d, want %d\n%s", got, code, p)
	}
	return p
}

// file returns the text of the one file in the process's folder that matches pattern, or "".
func (p *process) file(pattern string) string {
	paths, _ := filepath.Glob(filepath.Join(p.cmd.Dir, pattern))
	if len(paths) != 1 {
		return ""
	}
	data, _ := os.ReadFile(paths[0])
	return string(data)
}

// stat returns a column of the last row that -trace_stat wrote.
func (p *process) stat(column string) string {
	rows := strings.Split(p.file("*_.csv"), "\n") // the last is empty, or half written
	if len(rows) < 3 {
		return ""
	}
	values := strings.Split(rows[len(rows)-2], ";")
	for i, name := range strings.Split(rows[0], ";") {
		if name == column && i < len(values) {
			return values[i]
		}
	}
	return ""
}

// wantCalls checks a run with -trace_stat, of either tool.
func (p *process) wantCalls(n int) {
	p.t.Helper()
	if got := p.wantExit(0).stat("SuccessfulCall(C)"); got != strconv.Itoa(n) {
		p.t.Fatalf("%s calls succeeded, want %d\n%s", got, n, p)
	}
}

// summary reads the output of -summary_json -.
func (p *process) summary() (s report.Summary) {
	p.t.Helper()
	p.wait()
	if err := json.Unmarshal([]byte(p.stdout.String()), &s); err != nil {
		p.t.Fatalf("%v\n%s", err, p)
	}
	return s
}

// freePort returns a port that is free, as is the one two above, which media needs.
func freePort(t testing.TB) int {
	t.Helper()
	for range 500 {
		port := testpeer.Port(t)
		if errors.Join(tryPort(port), tryPort(port+2)) == nil {
			return port
		}
	}
	t.Fatal("no free port")
	return 0
}

// forking keeps a child from being made while a port is tried: it would hold the port until it had started.
var forking sync.Mutex

func tryPort(port int) error {
	forking.Lock()
	defer forking.Unlock()
	addr := net.JoinHostPort(loopback, strconv.Itoa(port))
	udp, err := net.ListenPacket("udp", addr)
	if err != nil {
		return err
	}
	defer udp.Close()
	tcp, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	return tcp.Close()
}

func writeFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func builtin(t testing.TB, name string) string {
	t.Helper()
	text, err := scenario.Builtin(name)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// briskServer is the built-in uas without its four seconds of waiting.
func briskServer(t testing.TB) string {
	return writeFile(t, "uas.xml", strings.Replace(builtin(t, "uas"), `"4000"`, `"100"`, 1))
}

// patient is the flags of a tool that must not retransmit when the machine is slow:
// SIPp's server fails a call whose INVITE comes twice, and a copy would show in a trace.
var patient = []any{"-nr"}

func testdata(name string) string { return must(filepath.Abs(filepath.Join("testdata", name))) }

func example(name string) string { return must(filepath.Abs(filepath.Join("examples", name))) }
