package compare

import (
	"context"
	"regexp"
	"runtime"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

// Commands are two shell commands, to be measured as whole processes.
type Commands struct {
	A, B string
	// Load and Ops are those of [workload.Process].
	Load string
	Ops  *regexp.Regexp
	// Timeout limits each run.
	Timeout time.Duration
}

// Compare runs the commands in pairs, in the variant's directory and environment. One that fails is an error, not a fast run.
func (c Commands) Compare(ctx context.Context, in *variant.Variant, opts measure.Options) (*report.Report, error) {
	subject := &measure.Process{Name: c.A + " → " + c.B, Build: func(_ context.Context, side measure.Side, _ int) (workload.Process, error) {
		return c.process(in, side), nil
	}}
	results, err := measure.Compare(ctx, []measure.Subject{subject}, opts)
	if err != nil {
		return nil, err
	}
	result := results[0]
	if result.Failure != nil {
		return nil, report.Errorf("command-failed", "%w", result.Failure)
	}
	if result.Outcome == report.Unmeasured {
		return nil, report.Errorf("budget", "the time ran out before both commands had run: raise -budget, or give a server a -load that ends")
	}
	return &report.Report{
		Measurements: result.Figures,
		Proof:        &report.Proof{Outcome: result.Outcome, Summary: measure.Describe(result.Outcome, result.Figures, opts.Threshold)},
	}, nil
}

func (c Commands) process(in *variant.Variant, side measure.Side) workload.Process {
	name, line := "the command of -a", c.A
	if side == measure.After {
		name, line = "the command of -b", c.B
	}
	if c.Load != "" && runtime.GOOS != "windows" {
		// The shell must outlive the signal that stops the server, or the server's usage is lost.
		line = "trap : TERM; " + line
	}
	return workload.Process{Name: name, Argv: gocmd.ShellArgs(line), Dir: in.Dir(), Env: in.Env(), Load: c.Load, Ops: c.Ops, Timeout: c.Timeout}
}
