package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/hone/hone/internal/gocmd"
)

const (
	patchDir = "internal/cmd/replay/patches"
	// stepLimit is many times what any step takes, even with an empty build cache.
	stepLimit = 5 * time.Minute
)

// An incident is a story told in commands.
type incident struct {
	name  string
	dir   string   // where its commands run
	needs []string // the other files and folders that its copy must have
	steps []step
}

// A stage is a scratch copy of a program, and the servers that run from it.
type stage struct {
	dir     string
	env     []string
	logs    string
	servers []*server
}

func (in incident) play(ctx context.Context, tools string, keep bool) error {
	start := time.Now()
	fmt.Printf("\n== %s\n\n$ cd %s\n", in.name, in.dir)
	scratch, err := os.MkdirTemp("", "replay-"+in.name)
	if err != nil {
		return err
	}
	if keep {
		defer fmt.Println("The scratch copy is in", scratch)
	} else {
		defer os.RemoveAll(scratch)
	}
	s, err := in.newStage(ctx, scratch, tools)
	if err != nil {
		return err
	}
	defer s.stopServers(0)
	for _, step := range in.steps {
		bounded, cancel := context.WithTimeout(ctx, stepLimit)
		err := step(bounded, s)
		cancel()
		if err != nil {
			return err
		}
	}
	fmt.Printf("\n== %s: hone found it all, in %v\n", in.name, time.Since(start).Round(time.Second))
	return nil
}

// newStage copies the program from the work tree into a new git repository.
func (in incident) newStage(ctx context.Context, scratch, tools string) (*stage, error) {
	source, bin := filepath.Join(scratch, "src"), filepath.Join(scratch, "bin")
	if err := copyFiles(ctx, source, append([]string{in.dir}, in.needs...)); err != nil {
		return nil, err
	}
	patches, err := filepath.Abs(patchDir)
	if err != nil {
		return nil, err
	}
	cache, err := gocmd.Go{}.Output(ctx, "env", "GOCACHE")
	if err != nil {
		return nil, err
	}
	s := &stage{dir: filepath.Join(source, in.dir), logs: scratch, env: []string{
		"PATH=" + strings.Join([]string{bin, tools, os.Getenv("PATH")}, string(filepath.ListSeparator)),
		"PATCHES=" + patches, "GOBIN=" + bin, "GOWORK=off",
		// What hone saves goes with the scratch copy, but the build cache is shared.
		"XDG_CACHE_HOME=" + filepath.Join(scratch, "cache"), "GOCACHE=" + strings.TrimSpace(string(cache)),
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_AUTHOR_NAME=replay", "GIT_COMMITTER_NAME=replay", "EMAIL=replay@example.com",
	}}
	setup := s.command(ctx, "git init -q && git add -A && git commit -qm 'As it is today'")
	setup.Dir = source
	_, err = gocmd.Output(ctx, setup)
	return s, err
}

// copyFiles copies what git does not ignore under the paths.
func copyFiles(ctx context.Context, to string, paths []string) error {
	args := append([]string{"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"}, paths...)
	names, err := gocmd.Output(ctx, gocmd.Command(ctx, "git", args...))
	if err != nil {
		return err
	}
	for name := range bytes.FieldsFuncSeq(names, func(r rune) bool { return r == 0 }) {
		content, err := os.ReadFile(string(name))
		if os.IsNotExist(err) {
			continue // deleted, and not yet committed
		}
		if err != nil {
			return err
		}
		path := filepath.Join(to, string(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) command(ctx context.Context, line string) *exec.Cmd {
	cmd := gocmd.Shell(ctx, line)
	cmd.Dir = s.dir
	cmd.Env = append(cmd.Environ(), s.env...)
	return cmd
}

// A server is a command that runs in the background.
type server struct {
	cmd  *exec.Cmd
	log  string // the file that has its output
	done chan struct{}
}

func (s *stage) startServer(ctx context.Context, line string) (*server, error) {
	log, err := os.CreateTemp(s.logs, "*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	// It outlives the step that starts it.
	cmd := s.command(context.WithoutCancel(ctx), "exec env "+line)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	started := &server{cmd, log.Name(), make(chan struct{})}
	go func() {
		defer close(started.done)
		_ = gocmd.Wait(cmd) // its output says more than its status
	}()
	s.servers = append(s.servers, started)
	return started, nil
}

func (s *server) output() string {
	text, _ := os.ReadFile(s.log)
	return string(text)
}

// stopServers ends all but the first n servers, the latest first.
func (s *stage) stopServers(n int) {
	for len(s.servers) > n {
		last := s.servers[len(s.servers)-1]
		_ = gocmd.Kill(last.cmd) // an error means that it has ended
		<-last.done
		s.servers = s.servers[:len(s.servers)-1]
	}
}
