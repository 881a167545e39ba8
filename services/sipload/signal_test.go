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

func TestBackground(t *testing.T) {
	t.Parallel()
	server, addr := sipload(t).serve(t, "u1", "-sf", briskServer(t), "-m", 1, "-trace_stat")
	parent := sipload(t).start(t, addr, "-bg", "-m", 1, "-timeout", 60, "-timeout_error").wantExit(99)
	if !strings.HasPrefix(parent.stdout.String(), "Background mode - PID=[") {
		t.Errorf("no process id\n%s", parent)
	}
	server.wantCalls(1)
}
