package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/variant"
)

// verify vets and tests the rewritten code. What fails on the original too is not held against it.
func verify(ctx context.Context, out io.Writer, before, after *variant.Variant, patterns []string) error {
	complaints, err := vet(ctx, after, patterns)
	if err != nil {
		return err
	}
	if len(complaints) > 0 {
		old, err := vet(ctx, before, patterns)
		if err != nil {
			return err
		}
		for message, lines := range complaints {
			if len(lines) <= len(old[message]) {
				delete(complaints, message)
			}
		}
	}
	for _, message := range slices.Sorted(maps.Keys(complaints)) {
		fmt.Fprintf(out, "VET %s\n", strings.Join(complaints[message], "\nVET "))
	}

	results, err := test(ctx, after, patterns)
	if err != nil {
		return err
	}
	var old testResults
	if failed := results.failedPackages(); len(failed) > 0 {
		if old, err = test(ctx, before, failed); err != nil {
			return err
		}
	}
	broken := 0
	for _, t := range results.failed {
		if !slices.Contains(old.failed, t) {
			broken++
			fmt.Fprintf(out, "FAIL %s %s\n%s", t.Package, t.Test, results.output[t])
		}
	}
	fmt.Fprintf(out, "%d tests pass, %d newly fail, %d fail without the rewrites too; %d new complaints of vet\n",
		results.passed, broken, len(results.failed)-broken, len(complaints))
	if broken+len(complaints) > 0 {
		return errors.New("the rewrites break something")
	}
	return nil
}

// goCommand runs the go command for its output, which matters most when it fails.
func goCommand(ctx context.Context, v *variant.Variant, verb string, args ...string) ([]byte, error) {
	g, err := v.Go()
	if err != nil {
		return nil, err
	}
	var output bytes.Buffer
	cmd := g.Command(ctx, verb, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	err = gocmd.Run(cmd)
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = ctx.Err()
	}
	return output.Bytes(), err
}

var complaint = regexp.MustCompile(`(?m)^.*\.go:\d+:\d+: (.*)$`)

// vet returns the lines of go vet's output by their message, since positions move.
func vet(ctx context.Context, v *variant.Variant, patterns []string) (map[string][]string, error) {
	output, err := goCommand(ctx, v, "vet", patterns...)
	lines := map[string][]string{}
	for _, m := range complaint.FindAllStringSubmatch(string(output), -1) {
		lines[m[1]] = append(lines[m[1]], m[0])
	}
	return lines, err
}

// A testName names a test, or without one, its whole package.
type testName struct{ Package, Test string }

type testResults struct {
	passed int
	failed []testName
	output map[testName]string
}

func (r testResults) failedPackages() (paths []string) {
	for _, t := range r.failed {
		if t.Test == "" {
			paths = append(paths, t.Package)
		}
	}
	return paths
}

func test(ctx context.Context, v *variant.Variant, patterns []string) (testResults, error) {
	output, err := goCommand(ctx, v, "test", slices.Concat([]string{"-json", "-short", "-vet=off", "-count=1"}, patterns)...)
	r := testResults{output: map[testName]string{}}
	ended := false
	for line := range bytes.Lines(output) {
		var event struct {
			testName
			Action, Output string
		}
		if json.Unmarshal(line, &event) != nil {
			continue
		}
		switch event.Action {
		case "output":
			r.output[event.testName] += event.Output
		case "pass":
			if ended = true; event.Test != "" {
				r.passed++
			}
			delete(r.output, event.testName)
		case "fail":
			ended, r.failed = true, append(r.failed, event.testName)
		}
	}
	if err == nil && !ended {
		err = fmt.Errorf("no test ran:\n%s", output)
	}
	return r, err
}
