package record

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

//go:embed agent.go.txt
var agentSource []byte

// program profiles one run of a main package.
func (s *session) program(ctx context.Context, pkgs []*gocmd.Package) error {
	pkg, err := MainPackage(pkgs)
	if err != nil {
		return err
	}
	s.Progress.Step("building "+pkg.ImportPath, 0, 0)
	v := s.variant.With(map[string][]byte{filepath.Join(pkg.Dir, profile.AgentFile): agentSource})
	link := []string{"-checklinkname=0"}
	if s.Held { // the names and types of variables are in the debugging information
		link = append(link, "-s=false", "-w=false", "-compressdwarf=false")
	}
	binary, err := workload.BuildProgram(ctx, v, pkg, workload.LinkerFlags(v, link...))
	if err != nil {
		return err
	}
	dir, err := s.newFolder()
	if err != nil {
		return err
	}
	s.Progress.Step("profiling "+pkg.ImportPath, 0, 0)
	usage, runErr := s.runProgram(ctx, dir, pkg.ImportPath, binary)
	failure, failed := errors.AsType[*workload.RunError](runErr)
	if runErr != nil && !failed {
		return runErr
	}
	w := &Workload{Origin: FromProgram, Name: pkg.ImportPath, Package: pkg.ImportPath, Wall: usage.Wall, CPU: usage.User + usage.System}
	crashedInDump := dir.has("heapdump") && !dir.has("flushed")
	if err = dir.collectProgram(ctx, w); err == nil && s.Held {
		s.addHeld(ctx, w, dir, binary)
	}
	switch {
	case crashedInDump: // which addHeld has said
	// A program that fails at once has only rejected its arguments; one that worked first may just report a result.
	case failed && (err != nil || failure.Name != pkg.ImportPath || w.CPU < 200*time.Millisecond):
		return report.Errorf("workload-failed", "%w", failure)
	case failed:
		s.warnf("program-failed", "%v", failure)
	case err != nil:
		return report.Errorf("workload-failed", "%s ended without writing its profile: it must return from main or call os.Exit, not syscall.Exit or syscall.Exec", pkg.ImportPath)
	}
	s.add(w)
	return ctx.Err()
}

// MainPackage returns the one main package among pkgs.
func MainPackage(pkgs []*gocmd.Package) (*gocmd.Package, error) {
	var all, mains []string
	for _, pkg := range pkgs {
		if all = append(all, pkg.ImportPath); pkg.Name == "main" {
			mains = append(mains, pkg.ImportPath)
		}
	}
	switch len(mains) {
	case 0:
		return nil, report.Errorf("usage", "this needs a main package, and there is none in %s: name one, such as ./cmd/server", report.Some(all))
	case 1:
		return pkgs[slices.Index(all, mains[0])], nil
	}
	return nil, report.Errorf("usage", "this needs one main package: choose among %s", report.Some(mains))
}

// runProgram runs the binary until it or its load ends, or its time is up.
func (s *session) runProgram(ctx context.Context, dir folder, name, binary string) (workload.Usage, error) {
	var kinds string
	for kind, wanted := range map[string]bool{"profiles": true, "trace": !s.NoTrace, "held": s.Held, "load": s.Load != ""} {
		if wanted && !s.CPUOnly {
			kinds += kind + ","
		}
	}
	runCtx, stop := context.WithCancel(ctx)
	defer stop()
	limit := cmp.Or(s.Duration, s.Selection.Timeout, workload.DefaultTimeout)
	timer := time.AfterFunc(limit, func() {
		dir.ask(runCtx, "flush")
		stop()
	})
	defer timer.Stop()
	usage, err := workload.Process{
		Name: name, Argv: append([]string{binary}, s.Args...), Dir: s.variant.Dir(), Load: s.Load, Settings: s.Settings,
		Env:        append(s.variant.Env(), "HONE_PROFILES="+string(dir), "HONE_KINDS="+kinds),
		BeforeLoad: func() { dir.ask(runCtx, "load") },
		BeforeStop: func() { dir.ask(runCtx, "flush") },
	}.Run(runCtx)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		if s.Duration == 0 {
			s.warnf("program-stopped", "%s was stopped after %v: -seconds sets how long to profile it, and -load drives a server", name, limit)
		}
		return usage, nil
	}
	return usage, err
}

// ask leaves a request for the agent, and waits until it has answered.
func (f folder) ask(ctx context.Context, request string) {
	const patience, interval = time.Minute, 10 * time.Millisecond
	if os.WriteFile(f.file(request), nil, 0o600) != nil {
		return
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if f.has(request+"ed") || f.has("flushed") || sleep(ctx, interval) != nil {
			return
		}
	}
}

func (f folder) has(name string) bool {
	_, err := os.Stat(f.file(name))
	return err == nil
}

func (f folder) collectProgram(ctx context.Context, w *Workload) error {
	cpu, err := f.read(profile.CPU, FromProgram)
	if err != nil {
		return err
	}
	// A program that failed or was cut off has no usage, but its profile says much the same.
	w.Wall, w.CPU = cmp.Or(w.Wall, cpu.Duration), cmp.Or(w.CPU, time.Duration(cpu.Total(cpu.MainColumn())))
	if err := f.collect(w); err != nil {
		return err
	}
	if f.has("trace") {
		summary := f.trace(ctx)
		if !w.waits() {
			summary.Waits = nil
		}
		w.addTrace(summary)
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
