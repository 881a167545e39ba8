package main

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hone/hone/internal/report"
)

// The README's first command runs in this module, so a Write method anywhere in it could keep the example's buffer from its pool.
func TestTheExampleGetsAllItsRewrites(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the go command")
	}
	var stdout, stderr bytes.Buffer
	args := []string{"fix", "-C", "../..", "-checks=none", "-bench=Greet$", "-format=json", "-o", filepath.Join(t.TempDir(), "patch"), "./examples/visitors"}
	code := run(t.Context(), args, &stdout, &stderr)
	var r report.Report
	if err := json.Unmarshal(stdout.Bytes(), &r); err != nil || code != exitOK {
		t.Fatalf("exit %d, %v: %s", code, err, &stderr)
	}
	for _, rule := range []string{"hoist-regexp", "expand-format", "pool-buffer"} {
		if !slices.ContainsFunc(r.Changes, func(c report.Change) bool { return c.Rule == rule }) {
			t.Errorf("%s was not applied: %+v", rule, r.Changes)
		}
	}
}
