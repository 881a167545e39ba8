package behavior

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/behavior/harness"
	"github.com/hone/hone/internal/gocmd"
)

// silenceLimit backs up the harness's own limits, and bounds package initialization.
const silenceLimit = 30 * time.Second

// A program is the harness, built with one side of a package.
type program struct {
	path, dir string
	name      string   // its first argument
	image     *os.File // keeps a deleted file runnable
	args, env []string
	scratch   string // where the scratch folders of its processes go, if they get any
	module    string // the directory of the user's code
}

// A process is a running program. Its calls share the package's variables.
type process struct {
	program *program
	cmd     *exec.Cmd
	pipes   []*os.File // requests, replies, standard error
	replies *bufio.Reader
	stderr  chan string
	hello   harness.Reply
	scratch string
	crash   *crash // once it has ended
}

// An outcome is what one side made of a case.
type outcome struct {
	steps []harness.Reply
	end   harness.Reply
	crash *crash // in the step after the last of steps
}

// start returns a process that is ready for cases, or that crashed in initialization.
func (p *program) start(ctx context.Context, env ...string) (*process, error) {
	proc := &process{program: p, cmd: gocmd.Command(ctx, p.path, p.args...), stderr: make(chan string, 1)}
	cmd := proc.cmd
	for i := range 3 {
		ours, theirs, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		if i == 0 {
			ours, theirs = theirs, ours
		}
		defer theirs.Close()
		proc.pipes, cmd.ExtraFiles = append(proc.pipes, ours), append(cmd.ExtraFiles, theirs)
	}
	cmd.Args[0], cmd.Dir, cmd.Stderr = p.name, p.dir, cmd.ExtraFiles[2]
	// With one thread, a sync.Pool hands back what it was given, and misuse shows.
	// A second arena would make glibc read a file.
	cmd.Env = slices.Concat(cmd.Environ(), p.env, []string{"GOMAXPROCS=1", "GOTRACEBACK=single", "MALLOC_ARENA_MAX=1"}, env)
	cmd.Env = append(cmd.Env, "GODEBUG="+os.Getenv("GODEBUG")+",randautoseed=1")
	pipes := cmd.ExtraFiles
	if p.image != nil {
		cmd.ExtraFiles = append(slices.Clip(pipes), p.image)
	}
	err := proc.makeScratch()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		proc.release()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, obstacle("a program built from the package does not start: " + err.Error())
	}
	go func() { proc.stderr <- tail(proc.pipes[2]) }()
	proc.replies = bufio.NewReaderSize(proc.pipes[1], 64<<10)
	// Closing our copies of its ends first lets us see it die.
	for _, theirs := range pipes {
		theirs.Close()
	}
	if proc.receive(&proc.hello) && proc.hello.Status == harness.Void {
		proc.stop()
		return nil, obstacle("calls cannot be guarded here, so none was made: " + proc.hello.Message)
	}
	return proc, nil
}

func (p *process) makeScratch() (err error) {
	if p.program.scratch == "" {
		return nil
	}
	p.scratch, err = os.MkdirTemp(p.program.scratch, "")
	p.cmd.Env = append(p.cmd.Env, harness.ScratchVariable+"="+p.scratch)
	allowChroot(p.cmd)
	return err
}

// tail returns the end of what r holds.
func tail(r io.Reader) string {
	const keep = 256 << 10
	var text []byte
	buffer := make([]byte, 4<<10)
	for {
		n, err := r.Read(buffer)
		if text = append(text, buffer[:n]...); err != nil {
			return string(text)
		}
		if len(text) > 2*keep {
			text = append(text[:0], text[keep:]...)
		}
	}
}

func (p *process) send(request *harness.Request) {
	_ = p.pipes[0].SetWriteDeadline(time.Now().Add(silenceLimit))
	_, _ = p.pipes[0].Write(harness.Encode(request)) // a failure shows when the reply is read
}

func (p *process) receive(reply harness.Message) bool {
	if p.replies.Buffered() == 0 {
		_ = p.pipes[1].SetReadDeadline(time.Now().Add(silenceLimit))
	}
	err := harness.Decode(p.replies, reply)
	if err != nil {
		p.crash = p.program.readCrash(p.stop(), errors.Is(err, os.ErrDeadlineExceeded), p.cmd.ProcessState)
	}
	return err == nil
}

// stop ends the process, and returns what it wrote to standard error.
func (p *process) stop() string {
	if p == nil || p.cmd.ProcessState != nil {
		return ""
	}
	_ = gocmd.Kill(p.cmd)
	_ = gocmd.Wait(p.cmd)
	_ = p.pipes[2].SetReadDeadline(time.Now().Add(silenceLimit))
	defer p.release()
	return <-p.stderr
}

func (p *process) release() {
	for _, pipe := range p.pipes {
		pipe.Close()
	}
	if p.scratch != "" {
		os.RemoveAll(p.scratch)
	}
}

// run returns an outcome for each case up to the one that crashes the process: at least one.
func (p *process) run(cases []harness.Case, explain bool) []outcome {
	if p.crash != nil {
		return []outcome{{crash: p.crash}}
	}
	p.send(&harness.Request{Cases: cases, Explain: explain})
	var outcomes []outcome
	for current := (outcome{}); len(outcomes) < len(cases); {
		var reply harness.Reply
		switch {
		case !p.receive(&reply):
			current.crash = p.crash
			return append(outcomes, current)
		case reply.Status == harness.Ended:
			current.end = reply
			outcomes, current = append(outcomes, current), outcome{}
		default:
			current.steps = append(current.steps, reply)
		}
	}
	return outcomes
}

// once runs cases in a process of their own.
func (p *program) once(ctx context.Context, cases []harness.Case, explain bool, env ...string) ([]outcome, error) {
	proc, err := p.start(ctx, env...)
	if err != nil {
		return nil, err
	}
	defer proc.stop()
	return proc.run(cases, explain), ctx.Err()
}

// A crash is how a process came to its end.
type crash struct {
	kind    crashKind
	message string // completes "it..."
	stack   string
	// deadlock says that it overran while it waited for a lock that nothing was left to release.
	deadlock bool
	busy     bool   // it overran its time on the processor
	through  string // the call that the guard stopped, and where
}

type crashKind int

const (
	overran crashKind = iota // a limit of time or memory
	trapped                  // the guard
	died                     // a panic in another goroutine, a fatal error, or os.Exit
)

var (
	exhaustion = regexp.MustCompile(`(?m)^(fatal error|runtime|runtime/cgo): .*(out of memory|cannot allocate|stack overflow|failed to create|pthread_create)`)
	lastWords  = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)
	frame      = regexp.MustCompile(`(?m)^(\S+)\(.*\)\n\t(.+:\d+)`)
)

func (p *program) readCrash(stderr string, silent bool, state *os.ProcessState) *crash {
	if _, trace, ok := strings.Cut(stderr, "SIGSYS: bad system call"); ok {
		return p.readTrap(trace)
	}
	switch words := lastWords.FindString(stderr); {
	case silent || strings.Contains(stderr, harness.TimeLimitMessage):
		return &crash{
			kind: overran, message: "runs into the time limit",
			deadlock: strings.Contains(stderr, harness.DeadlockMessage), busy: strings.Contains(stderr, harness.BusyMessage),
		}
	case exhaustion.MatchString(stderr):
		return &crash{kind: overran, message: "runs into the memory limit"}
	case words != "":
		return &crash{kind: died, message: "ends the process: " + words}
	case strings.Contains(state.String(), "bad system call"):
		return p.readTrap("")
	case !state.Exited():
		return &crash{kind: overran, message: "is ended by a " + state.String()}
	}
	return &crash{kind: died, message: "ends the process: " + state.String()}
}

// readTrap names the last call that the user's code made before the guard stopped it.
func (p *program) readTrap(trace string) *crash {
	const reaches = "would reach a file, the network or another process"
	c := &crash{kind: trapped, message: reaches, stack: trace}
	callee := "a system call"
	for _, goroutine := range strings.Split(trace, "\n\n") {
		for _, match := range frame.FindAllStringSubmatch(goroutine, -1) {
			if rel, err := filepath.Rel(p.module, match[2]); err == nil && filepath.IsLocal(rel) && !strings.HasPrefix(rel, harnessDir) && !strings.HasPrefix(rel, "vendor") {
				c.through = callee + " at " + filepath.ToSlash(rel)
				c.message, c.stack = reaches+", through "+c.through, goroutine
				return c
			}
			callee = match[1][strings.LastIndex(match[1], "/")+1:]
		}
	}
	return c
}
