package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
)

func TestCommandLine(t *testing.T) {
	t.Setenv("EDGEDIR_REDIS", "")
	taken := edgetest.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer taken.Close()
	for _, c := range []struct {
		args   string
		status int
		text   string
	}{
		{"-h", 0, "-entry-timeout"},
		{"load -h", 0, "-transports"},
		{"-version", 0, "edgedir "},
		{"-nope", 2, "not defined: -nope"},
		{"lod", 2, `unexpected argument "lod"`},
		{"-rate -1", 2, "-rate must be"},
		{"-rate NaN", 2, "-rate must be"},
		{"-entry-timeout 0", 2, "-entry-timeout must be"},
		{"-trusted-proxies proxy.example", 2, "neither an address nor"},
		{"-mirror-key key", 2, "needs -redis"},
		{"-redis 127.0.0.1:1", 2, "Redis URL is not like"},
		{"-addr 9091", 2, "-addr must be HOST:PORT"},
		{"-addr :9091", 2, "give -tls-cert and -tls-key, or -plain-http"},
		{"-addr 192.0.2.1:9091", 2, "beyond loopback"},
		{"-tls-cert cert.pem", 2, "go together"},
		{"-tls-cert absent.pem -tls-key absent.pem", 1, "absent.pem"},
		{"-state main.go", 1, "-state"},
		{"-metrics-addr " + taken.Addr().String(), 1, "metrics listener"},
		{"-metrics-addr= -addr " + taken.Addr().String(), 1, taken.Addr().String()},
		{"load -url 127.0.0.1:1", 2, "-url"},
		{"load -transports 0", 2, "-transports must be"},
		{"load -reads Inf", 2, "-reads must be"},
	} {
		var stdout, stderr strings.Builder
		status := run(t.Context(), strings.Fields(c.args), &stdout, &stderr)
		output, other := stdout.String(), stderr.String()
		if c.status != 0 {
			output, other = other, output
		}
		if status != c.status || !strings.Contains(output, c.text) || other != "" {
			t.Errorf("edgedir %s: got %d, %q and %q; want %d with %q", c.args, status, &stdout, &stderr, c.status, c.text)
		}
	}
}

func TestServeAndLoad(t *testing.T) {
	t.Setenv("EDGEDIR_REDIS", "")
	ctx, stop := context.WithCancel(t.Context())
	logs, log := io.Pipe()
	args := append(strings.Fields("-addr 127.0.0.1:0 -metrics-addr= -rate 0 -timeout 1m -state"), t.TempDir())
	exited := make(chan int)
	go func() { exited <- run(ctx, args, io.Discard, log) }()
	defer func() {
		stop()
		edgetest.Equal(t, "exit status", <-exited, 0)
	}()
	url := urlIn(edgetest.Must(bufio.NewReader(logs).ReadString('\n')))
	logs.Close()

	var output strings.Builder
	status := run(ctx, strings.Fields("load -duration 300ms -transports 100 -busiest 20 -registrations 0 -url "+url), &output, &output)
	if status != 0 || !strings.Contains(output.String(), "100 transports, 20 on the busiest edge") {
		t.Fatalf("got %d and:\n%s", status, &output)
	}
	response := edgetest.Must(http.Get(url + "/all-transports/stats"))
	defer response.Body.Close()
	if stats := string(edgetest.Must(io.ReadAll(response.Body))); !strings.Contains(stats, `"total_transports":100,`) {
		t.Errorf("the directory holds %s", stats)
	}
	if status := run(ctx, strings.Fields("load -duration 300ms -transports 100 -url "+url), &output, &output); status != 0 {
		t.Errorf("a second run, with writes: got %d and:\n%s", status, &output)
	}
}
