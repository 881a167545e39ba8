// Package gocmd runs the go command and other child processes. No child
// outlives its context, and neither do the processes that it started.
package gocmd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
)

// Go is a way to call the go command.
type Go struct {
	Dir   string   // absolute working directory
	Flags []string // build flags, such as -tags=x
	Env   []string // added to hone's own environment
}

// Command prepares "go verb", followed by g's build flags and then args.
func (g Go) Command(ctx context.Context, verb string, args ...string) *exec.Cmd {
	cmd := Command(ctx, "go", slices.Concat([]string{verb}, g.Flags, args)...)
	cmd.Dir = g.Dir
	cmd.Env = append(cmd.Environ(), g.Env...)
	return cmd
}

// Output runs [Go.Command] and returns its standard output.
func (g Go) Output(ctx context.Context, verb string, args ...string) ([]byte, error) {
	out, err := Output(ctx, g.Command(ctx, verb, args...))
	if errors.Is(err, exec.ErrNotFound) {
		return nil, report.Errorf("no-go", "the go command is not on PATH: install Go, or add its bin folder to PATH")
	}
	return out, err
}

// A Failure is a command that ran and did not succeed.
type Failure struct {
	Command string // such as "go build"
	Stderr  string
	Err     error
}

func (f *Failure) Error() string {
	if f.Stderr == "" {
		return fmt.Sprintf("%s: %v", f.Command, f.Err)
	}
	return f.Stderr
}

func (f *Failure) Unwrap() error { return f.Err }

// Output runs cmd, which was made with ctx, and returns its standard output.
// The error is ctx's own if that ended it, and a [*Failure] if it exited badly.
func Output(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := Run(cmd)
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if _, ok := errors.AsType[*exec.ExitError](err); ok {
		name := strings.Join(cmd.Args[:min(2, len(cmd.Args))], " ")
		return stdout.Bytes(), &Failure{name, strings.TrimSpace(stderr.String()), err}
	}
	return stdout.Bytes(), err
}

// Environment is the part of "go env" that hone uses.
type Environment struct {
	GOVERSION, GOROOT, GOOS, GOARCH string
	GOMOD, GOWORK, GOMODCACHE       string
	CC                              string
	CgoEnabled                      string `json:"CGO_ENABLED"`
}

// Environment returns the go command's settings in g.Dir.
func (g Go) Environment(ctx context.Context) (Environment, error) {
	g.Flags = nil
	var env Environment
	out, err := g.Output(ctx, "env", "-json", "GOVERSION", "GOROOT", "GOOS", "GOARCH", "GOMOD", "GOWORK", "GOMODCACHE", "CC", "CGO_ENABLED")
	if err != nil {
		return env, err
	}
	return env, json.Unmarshal(out, &env)
}

// Resolve returns the path that name has for a command that runs in dir. No name stays none.
func Resolve(dir, name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}
