// Package workload builds and runs the things whose cost hone studies: a
// package's benchmarks, its tests, or a whole program.
package workload

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// A TestBinary is the compiled tests and benchmarks of one package.
type TestBinary struct {
	Package *gocmd.Package
	Path    string
	Dir     string   // where it runs
	Env     []string // added to hone's own environment
}

// BuildTests compiles the tests of pkg, which must have some. Code that does
// not compile gives an error for which [IsBuildFailure] holds.
func BuildTests(ctx context.Context, v *variant.Variant, pkg *gocmd.Package, flags ...string) (*TestBinary, error) {
	return BuildVettedTests(ctx, v, pkg, append([]string{"-vet=off"}, flags...)...)
}

// BuildVettedTests is [BuildTests] with the vet checks of "go test", which fail as the compiler's do.
func BuildVettedTests(ctx context.Context, v *variant.Variant, pkg *gocmd.Package, flags ...string) (*TestBinary, error) {
	path, err := build(ctx, v, pkg, "test", append([]string{"-c"}, flags...))
	if err != nil {
		return nil, err
	}
	dir, err := v.RunDir(pkg.Dir)
	return &TestBinary{Package: pkg, Path: path, Dir: dir, Env: v.Env()}, err
}

// BuildProgram compiles a main package and returns the path of its binary.
func BuildProgram(ctx context.Context, v *variant.Variant, pkg *gocmd.Package, flags ...string) (string, error) {
	return build(ctx, v, pkg, "build", flags)
}

func build(ctx context.Context, v *variant.Variant, pkg *gocmd.Package, verb string, flags []string) (string, error) {
	g, err := v.Go()
	if err != nil {
		return "", err
	}
	dir, err := v.TempDir("bin")
	if err != nil {
		return "", err
	}
	name := filepath.Base(pkg.Dir)
	if verb == "test" {
		name += ".test"
	}
	path := filepath.Join(dir, name+exeSuffix)
	// Debugging information doubles the time of a link, and profiles do not need it.
	args := slices.Concat([]string{LinkerFlags(v)}, flags, []string{"-o", path, pkg.ImportPath})
	out, err := g.Output(ctx, verb, args...)
	if failure, ok := errors.AsType[*gocmd.Failure](err); ok {
		detail := strings.TrimSpace(failure.Stderr + "\n" + string(out))
		return "", report.Errorf(buildFailure, "%s does not compile; mend this first:\n%s", pkg.ImportPath, detail)
	}
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err != nil {
		return "", report.Errorf("no-tests", "%s has nothing to run", pkg.ImportPath)
	}
	return path, nil
}

const buildFailure = "build"

// IsBuildFailure reports whether err says that the user's code does not compile.
func IsBuildFailure(err error) bool {
	e, ok := errors.AsType[*report.Error](err)
	return ok && e.Code == buildFailure
}

// LinkerFlags returns an -ldflags flag with the given options. The go command
// heeds only the last such flag, so it repeats the user's own.
func LinkerFlags(v *variant.Variant, options ...string) string {
	own := ""
	for _, flag := range slices.Concat(strings.Fields(v.Getenv("GOFLAGS")), v.Flags()) {
		if value, ok := strings.CutPrefix(strings.TrimLeft(flag, "-"), "ldflags="); ok {
			own = value
		}
	}
	return "-ldflags=" + strings.TrimSpace(own+" -w "+strings.Join(options, " "))
}

// An exit is how one run of a test binary ended.
type exit struct {
	failed, timedOut bool
	wall, cpu        time.Duration
	tail             string // the end of what it printed
}

// run starts the binary and hands each line that it prints to onLine. The error
// is about hone's side only: a binary that fails or hangs is told by the exit.
func (b *TestBinary) run(ctx context.Context, limit time.Duration, env, args []string, onLine func(string)) (exit, error) {
	runCtx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	output := &lineWriter{onLine: onLine}
	cmd := gocmd.Command(runCtx, b.Path, args...)
	cmd.Dir = b.Dir
	cmd.Env = slices.Concat(cmd.Environ(), b.Env, env)
	cmd.Stdout, cmd.Stderr = output, output

	start := time.Now()
	err := gocmd.Run(cmd)
	wall := time.Since(start)
	output.flush()
	if ctx.Err() != nil {
		return exit{}, ctx.Err()
	}
	state := cmd.ProcessState
	if state == nil {
		return exit{}, err
	}
	return exit{
		failed:   err != nil,
		timedOut: err != nil && runCtx.Err() != nil,
		wall:     wall,
		cpu:      state.UserTime() + state.SystemTime(),
		tail:     output.tail(),
	}, nil
}

// list returns the top-level tests, benchmarks, fuzz targets and examples that a -run or -bench pattern selects.
func (b *TestBinary) list(ctx context.Context, pattern string, limit time.Duration) ([]string, exit, error) {
	var firsts, names []string
	for _, alternative := range splitPattern(pattern, '|') {
		firsts = append(firsts, splitPattern(alternative, '/')[0])
	}
	end, err := b.run(ctx, limit, nil, []string{"-test.list=(" + strings.Join(firsts, "|") + ")"}, func(line string) {
		if topLevelName.MatchString(line) {
			names = append(names, line)
		}
	})
	return names, end, err
}
