package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
)

const (
	maxOutput = 64 << 20
	// tailBytes is how much of the output's end a failure quotes.
	tailBytes = 400
	// notFound is the shell's exit code for a command that does not exist.
	notFound = 127
)

// A runFailure is a run of the command that did not end well.
type runFailure struct {
	how, tail string
	endless   bool // it had to be stopped
}

func (f *runFailure) Error() string {
	if f.tail == "" {
		return "the agent " + f.how
	}
	return fmt.Sprintf("the agent %s; its output ended with %q", f.how, f.tail)
}

// run runs the command in the copy. When it returns, no process that the command started is left.
func (a *Agent) run(ctx context.Context, scratch *scratchCopy, task, file string, limit time.Duration) error {
	taskFile, temp := filepath.Join(a.home, "task.md"), filepath.Join(a.home, "tmp")
	if err := cmp.Or(os.MkdirAll(temp, 0o700), os.WriteFile(taskFile, []byte(task), 0o600)); err != nil {
		return err
	}
	running, stop := context.WithTimeout(ctx, limit)
	defer stop()
	output := &boundedOutput{overflow: stop}
	marker := "HONE_TASK=" + taskFile
	cmd := scratch.prepare(gocmd.Shell(running, cmp.Or(presets[a.Command], a.Command)))
	cmd.Env = append(cmd.Env, marker, "HONE_FILE="+scratch.path(file), "TMPDIR="+temp, "TMP="+temp, "GOTMPDIR="+temp)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(task), output, output
	a.Progress.Step("waiting for the agent", 0, 0)
	err := gocmd.Run(cmd)
	killStrays(marker)

	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case output.total > maxOutput:
		return &runFailure{how: fmt.Sprintf("printed more than %d MiB, and was stopped", maxOutput>>20), endless: true}
	case err != nil && running.Err() != nil:
		return &runFailure{fmt.Sprintf("did not finish in %v, its share of -budget, and was stopped", limit), output.String(), true}
	case exited && exit.ExitCode() == notFound:
		return report.Errorf("no-agent", "the command of -with was not found (it runs in a copy of the repository): %s", output)
	case exited:
		return &runFailure{how: fmt.Sprintf("failed (%v)", exit), tail: output.String()}
	}
	return err
}

// A boundedOutput keeps the end of what is written to it, and calls overflow once that is too much.
type boundedOutput struct {
	total    int
	tail     []byte
	overflow func()
}

func (o *boundedOutput) Write(p []byte) (int, error) {
	if o.total += len(p); o.total > maxOutput {
		o.overflow()
	}
	o.tail = append(o.tail, p[max(0, len(p)-tailBytes):]...)
	o.tail = o.tail[max(0, len(o.tail)-tailBytes):]
	return len(p), nil
}

func (o *boundedOutput) String() string {
	return report.Redact(strings.TrimSpace(strings.ToValidUTF8(string(o.tail), "")))
}
