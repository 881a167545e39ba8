//go:build unix

package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestSignals(t *testing.T) {
	t.Parallel()
	server, addr := sipload(t).serve(t, "u1", "-sn", "uas", "-summary_json", "-")
	client := sipload(t).start(t, addr, "-r", 100, "-d", 50, "-trace_stat", "-fd", "20ms")
	signal := func(p *process, s os.Signal) {
		if err := p.cmd.Process.Signal(s); err != nil {
			t.Fatal(err)
		}
	}
	client.eventually("end a call", func() bool { return client.stat("SuccessfulCall(C)") > "0" })

	signal(client, syscall.SIGUSR2)
	client.eventually("write its screens", func() bool { return strings.Contains(client.file("uac_*_screen.log"), "Repartition Screen") })
	signal(client, syscall.SIGUSR1)
	if client.wantExit(0); client.stat("CurrentCall") != "0" || client.stat("SuccessfulCall(C)") != client.stat("TotalCallCreated") {
		t.Errorf("USR1 did not let every call end\n%s", client)
	}
	signal(server, syscall.SIGTERM)
	if s := server.wantExit(0).summary(); fmt.Sprint(s.TotalCalls) != client.stat("TotalCallCreated") || s.FailedCalls != 0 {
		t.Errorf("summary: %+v", s)
	}
}

func TestAFailureToStartIsNotLostInTheBackground(t *testing.T) {
	t.Parallel()
	sipload(t).start(t, "-sn", "uac", "-bg").wantExit(255)
	port := freePort(t)
	sipload(t).serveOn(t, port, "u1", "-sn", "uas")
	if second := sipload(t).start(t, "-sn", "uas", "-p", port, "-trace_err").wantExit(254); !strings.Contains(second.file("*errors.log"), "cannot bind") {
		t.Errorf("the error file does not give the cause\n%s", second)
	}
}

func TestCallsShareASocketWhenDescriptorsRunOut(t *testing.T) {
	t.Parallel()
	_, addr := sipload(t).serve(t, "t1", "-sf", briskServer(t))
	limited := sipload(t)
	limited.path, limited.args = "sh", []any{"-c", `ulimit -n 40; exec "$0" "$@"`, limited.path, limited.args}
	client := limited.start(t, addr, "-t", "tn", "-r", 1000, "-m", 60, "-d", 300, "-trace_stat")
	if client.wantCalls(60); !strings.Contains(client.stderr.String(), "ulimit -n is 40") {
		t.Errorf("the limit is not named\n%s", client)
	}
}

func TestBackground(t *testing.T) {
	t.Parallel()
	server, addr := sipload(t).serve(t, "u1", "-sf", briskServer(t), "-m", 1, "-trace_stat")
	parent := sipload(t).start(t, addr, "-bg", "-m", 1, "-timeout", 60, "-timeout_error").wantExit(99)
	if !strings.HasPrefix(parent.stdout.String(), "Background mode - PID=[") {
		t.Errorf("no process id\n%s", parent)
	}
	server.wantCalls(1)
}
