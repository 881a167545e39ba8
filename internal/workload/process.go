package workload

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hone/hone/internal/gocmd"
)

// A Process is one run of a whole program.
type Process struct {
	Name string   // for messages
	Argv []string // the program and its arguments
	Dir  string
	Env  []string // added to hone's own environment
	// Settings are added to that for the program alone, not for its load.
	Settings []string
	// Stdin, if set, is the path of a file that the program reads as its standard input.
	Stdin string
	// OnLine, if set, gets each line that the program prints.
	OnLine func(string)

	// Load is a shell command, started once the program has settled. When it
	// ends, the program is asked to end too.
	Load string
	// Ops finds a count of work done in the output of the load or the program:
	// its first group, or else the whole match.
	Ops *regexp.Regexp
	// Timeout limits the run. Zero means no limit.
	Timeout time.Duration

	// AnyStatus makes an exit status other than zero no failure. A signal still is one.
	AnyStatus bool
	// Stdout and Stderr, if both are set, get the program's output, and LoadOutput its load's standard output.
	Stdout, Stderr, LoadOutput io.Writer

	// ExtraFiles are inherited as descriptors 3 and up.
	ExtraFiles []*os.File
	// BeforeLoad is called when the program has settled, and the load waits for it.
	BeforeLoad func()
	// BeforeStop is called when the load has ended and the program still runs.
	BeforeStop func()
}

// Usage is what a process used. A figure that the system does not give is zero.
type Usage struct {
	// Wall is the load's duration, if there is one.
	Wall, User, System time.Duration
	Switches           int64 // context switches
	PeakMemory         int64 // bytes
	PeakThreads        int
	Ops                float64
	Status             int // the exit status, unless the program was stopped after its load
}

const (
	settleLimit = 5 * time.Second
	stopGrace   = 10 * time.Second
)

// Run runs the process to its end. If it or its load fails, the error is a [*RunError].
func (p Process) Run(ctx context.Context) (Usage, error) {
	defer TakeTurn(ctx)()
	runCtx, cancel := context.WithCancel(ctx)
	if p.Timeout > 0 {
		runCtx, cancel = context.WithTimeout(ctx, p.Timeout)
	}
	defer cancel()
	usage, err := p.run(runCtx)
	switch {
	case ctx.Err() != nil:
		return Usage{}, ctx.Err()
	case err != nil && runCtx.Err() != nil:
		return Usage{}, exit{timedOut: true}.failure(p.name(), p.Timeout)
	}
	return usage, err
}

func (p Process) name() string { return cmp.Or(p.Name, p.Argv[0]) }

func (p Process) run(ctx context.Context) (Usage, error) {
	ops := &opsCounter{pattern: p.Ops}
	cmd := gocmd.Command(ctx, p.Argv[0], p.Argv[1:]...)
	cmd.ExtraFiles, cmd.Stdout, cmd.Stderr = p.ExtraFiles, p.Stdout, p.Stderr
	if p.Stdin != "" {
		input, err := os.Open(p.Stdin)
		if err != nil {
			return Usage{}, err
		}
		defer input.Close()
		cmd.Stdin = input
	}
	program, err := p.start(cmd, p.Settings, func(line string) {
		if ops.scan(line); p.OnLine != nil {
			p.OnLine(line)
		}
	})
	if err != nil {
		return Usage{}, err
	}
	watch := watchProcess(cmd.Process.Pid, program.done)

	var wall time.Duration
	stopped := false
	if p.Load != "" {
		watch.awaitIdle(settleLimit)
		wall, err = p.runLoad(ctx, program, ops)
		stopped = p.stop(program)
	}
	<-program.done
	state := cmd.ProcessState
	if tolerated := p.AnyStatus && state != nil && state.Exited(); program.err != nil && !stopped && !tolerated {
		return Usage{}, program.failure(p.name())
	}
	if err != nil {
		return Usage{}, err
	}
	if p.Ops != nil && ops.count <= 0 {
		return Usage{}, &RunError{Name: p.name(), Reason: fmt.Sprintf("printed no count that matches %#q", p.Ops), Output: program.output.tail()}
	}
	usage := Usage{Wall: cmp.Or(wall, program.wall), User: state.UserTime(), System: state.SystemTime(), Ops: ops.count}
	if !stopped {
		usage.Status = state.ExitCode()
	}
	watch.complete(&usage, state)
	return usage, nil
}

func (p Process) runLoad(ctx context.Context, program *child, ops *opsCounter) (time.Duration, error) {
	if program.ended() {
		return 0, &RunError{Name: p.name(), Reason: "ended before its load began", Output: program.output.tail()}
	}
	if p.BeforeLoad != nil {
		p.BeforeLoad()
	}
	cmd := gocmd.Shell(ctx, p.Load)
	cmd.Stdout, cmd.Stderr = p.LoadOutput, io.Discard // which has progress meters
	load, err := p.start(cmd, nil, ops.scan)
	if err != nil {
		return 0, err
	}
	<-load.done
	if load.err != nil {
		return 0, load.failure("the load command")
	}
	return load.wall, nil
}

// stop ends the program, and reports whether it was still running.
func (p Process) stop(program *child) bool {
	if program.ended() {
		return false
	}
	if p.BeforeStop != nil {
		p.BeforeStop()
	}
	// An error means that it has just ended, which done will tell.
	_ = gocmd.Terminate(program.cmd)
	select {
	case <-program.done:
	case <-time.After(stopGrace):
		_ = gocmd.Kill(program.cmd)
	}
	return true
}

// A child is a started command. Its other fields may be read once done is closed.
type child struct {
	cmd    *exec.Cmd
	done   chan struct{}
	output lineWriter
	wall   time.Duration
	err    error
}

func (p Process) start(cmd *exec.Cmd, settings []string, onLine func(string)) (*child, error) {
	c := &child{cmd: cmd, done: make(chan struct{}), output: lineWriter{onLine: onLine}}
	cmd.Dir = p.Dir
	cmd.Env = append(append(cmd.Environ(), p.Env...), settings...)
	if cmd.Stdout == nil {
		cmd.Stdout, cmd.Stderr = &c.output, &c.output
	} else {
		cmd.Stderr = io.MultiWriter(cmd.Stderr, &c.output)
	}
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(c.done)
		c.err = gocmd.Wait(cmd)
		c.wall = time.Since(start)
		c.output.flush()
	}()
	return c, nil
}

func (c *child) ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *child) failure(name string) *RunError {
	return &RunError{Name: name, Reason: fmt.Sprintf("failed (%v)", c.err), Output: c.output.tail()}
}

// An opsCounter keeps the last count that was printed.
type opsCounter struct {
	pattern *regexp.Regexp
	mu      sync.Mutex
	count   float64
}

func (o *opsCounter) scan(line string) {
	if o.pattern == nil {
		return
	}
	match := o.pattern.FindStringSubmatch(line)
	if match == nil {
		return
	}
	digits := strings.ReplaceAll(match[min(1, len(match)-1)], ",", "")
	if count, err := strconv.ParseFloat(digits, 64); err == nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.count = count
	}
}
