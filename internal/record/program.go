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

// agentFile sorts before the package's own files, so that it is initialized first.
const agentFile = "0_hone_agent.go"

//go:embed agent.go.txt
var agentSource []byte

// program profiles one run of a main package.
func (s *session) program(ctx context.Context, pkgs []*gocmd.Package) error {
	pkg, err := MainPackage(pkgs)
	if err != nil {
		return err
	}
	s.Progress.Step("building "+pkg.ImportPath, 0, 0)
	v := s.variant.With(map[string][]byte{filepath.Join(pkg.Dir, agentFile): agentSource})
	binary, err := workload.BuildProgram(ctx, v, pkg, workload.LinkerFlags(v, "-checklinkname=0"))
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
	err = dir.collectProgram(w)
	switch {
	// A program that fails at once has only rejected its arguments; one that worked first may just report a result.
	case failed && (err != nil || failure.Name != pkg.ImportPath || w.CPU < 200*time.Millisecond):
		return report.Errorf("workload-failed", "%w", failure)
	case failed:
		s.warnf("program-failed", "%v", failure)
	case err != nil:
		return report.Errorf("workload-failed", "%s ended without writing its profile: it must return from main or call os.Exit, not syscall.Exit or syscall.Exec", pkg.ImportPath)
	}
	s.add(w)
	return nil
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
	kinds := "all"
	if s.CPUOnly {
		kinds = "cpu"
	} else if s.NoTrace {
		kinds = "profiles"
	}
	runCtx, stop := context.WithCancel(ctx)
	defer stop()
	limit := cmp.Or(s.Duration, s.Selection.Timeout, workload.DefaultTimeout)
	timer := time.AfterFunc(limit, func() {
		dir.flush(runCtx)
		stop()
	})
	defer timer.Stop()
	usage, err := workload.Process{
		Name: name, Argv: append([]string{binary}, s.Args...), Dir: s.variant.Dir(), Load: s.Load,
		Env:        append(s.variant.Env(), "HONE_PROFILES="+string(dir), "HONE_KINDS="+kinds),
		BeforeStop: func() { dir.flush(runCtx) },
	}.Run(runCtx)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		if s.Duration == 0 {
			s.warnf("program-stopped", "%s was stopped after %v: -seconds sets how long to profile it, and -load drives a server", name, limit)
		}
		return usage, nil
	}
	return usage, err
}

// flush asks the agent to write its profiles, and waits until it has.
func (f folder) flush(ctx context.Context) {
	const patience, interval = 30 * time.Second, 10 * time.Millisecond
	if os.WriteFile(f.path("flush"), nil, 0o600) != nil {
		return
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if _, err := os.Stat(f.path("flushed")); err == nil || sleep(ctx, interval) != nil {
			return
		}
	}
}

func (f folder) collectProgram(w *Workload) error {
	cpu, err := f.read(profile.CPU, FromProgram)
	if err != nil {
		return err
	}
	// A program that failed or was cut off has no usage, but its profile says much the same.
	w.Wall, w.CPU = cmp.Or(w.Wall, cpu.Duration), cmp.Or(w.CPU, time.Duration(cpu.Total(cpu.MainColumn())))
	if err := f.collect(w); err != nil {
		return err
	}
	if w.waits() {
		waits := reduceTraces(FromProgram, f.traces()...)
		w.addWaits(waits[0].Duration, waits...)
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
