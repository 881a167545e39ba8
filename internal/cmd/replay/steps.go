package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/render"
	"github.com/hone/hone/internal/report"
)

// A step is one command of an incident. It prints itself as a user would type it.
type step func(context.Context, *stage) error

// shell runs a command, which must succeed.
func shell(line string) step {
	return func(ctx context.Context, s *stage) error {
		fmt.Println("$", line)
		if _, err := gocmd.Output(ctx, s.command(ctx, line)); err != nil {
			return fmt.Errorf("%s: %w", line, err)
		}
		return nil
	}
}

// serve starts a command in the background, and waits until it is ready.
func serve(line string, ready func(*server) bool) step {
	return func(ctx context.Context, s *stage) error {
		fmt.Println("$", line, "&")
		started, err := s.startServer(ctx, line)
		if err != nil {
			return err
		}
		for !ready(started) {
			select {
			case <-started.done:
				return fmt.Errorf("%s ended before it was ready:\n%s", line, started.output())
			case <-ctx.Done():
				return fmt.Errorf("waiting for %s: %w", line, ctx.Err())
			case <-time.After(20 * time.Millisecond):
			}
		}
		return nil
	}
}

func atOnce(*server) bool { return true }

func printed(text string) func(*server) bool {
	return func(s *server) bool { return strings.Contains(s.output(), text) }
}

func listening(addr string) func(*server) bool {
	return func(*server) bool {
		conn, err := net.Dial("tcp", addr)
		if err == nil {
			conn.Close()
		}
		return err == nil
	}
}

// stopLast ends the latest server.
func stopLast(_ context.Context, s *stage) error {
	fmt.Printf("$ kill %%%d\n", len(s.servers))
	s.stopServers(len(s.servers) - 1)
	return nil
}

var honeCommand = regexp.MustCompile(`\bhone [a-z]+`)

// check runs a command line of hone, prints its report as text, and checks it.
func check(line string, wanted ...expectation) step {
	return func(ctx context.Context, s *stage) error {
		fmt.Println("$", line)
		start := time.Now()
		out, err := gocmd.Output(ctx, s.command(ctx, honeCommand.ReplaceAllString(line, "$0 -format json")))
		// A gate that fails has still made its report.
		var r report.Report
		if decodeErr := json.Unmarshal(out, &r); decodeErr != nil || r.Error != nil {
			return fmt.Errorf("%s: %w", line, errors.Join(err, decodeErr))
		}
		if err := render.Write(os.Stdout, "text", &r); err != nil {
			return err
		}
		fmt.Printf("(%v)\n\n", time.Since(start).Round(100*time.Millisecond))
		var missed []string
		for _, e := range wanted {
			if !e.holds(&r) {
				missed = append(missed, e.what)
			}
		}
		if missed != nil {
			return fmt.Errorf("%s did not report %s", line, strings.Join(missed, ", or "))
		}
		return nil
	}
}
