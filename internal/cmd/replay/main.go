// Replay puts each incident of docs/tutorials back into a scratch copy of its program,
// runs the program under load, prints what hone says, and checks that hone still finds it.
//
// Run it from the top of the repository:
//
//	go run ./internal/cmd/replay [-keep] [NAME...]
//
// It needs Linux, git, a C compiler, ip, redis-server and sipp. All of it happens in a network
// namespace of its own, so it must be root or be allowed to make user namespaces.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/hone/hone/internal/gocmd"
)

// toolsEnv names the folder that holds hone. It is set only inside the namespace.
const toolsEnv = "REPLAY_TOOLS"

func main() {
	keep := flag.Bool("keep", false, "keep the scratch copies, with their recordings")
	flag.Parse()
	log.SetFlags(0)
	log.SetPrefix("replay: ")
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, flag.Args(), *keep)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, names []string, keep bool) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	tools := os.Getenv(toolsEnv)
	if tools == "" {
		return enterNamespace(ctx)
	}
	var failures []error
	for _, in := range chosen {
		err := in.play(ctx, tools, keep)
		// Profiles are samples, and the machine may have been busy. A real miss happens twice.
		if err != nil && ctx.Err() == nil {
			log.Printf("%s: %v; playing it once more", in.name, err)
			err = in.play(ctx, tools, keep)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", in.name, err))
		}
	}
	return errors.Join(failures...)
}

// choose returns the named incidents, or all of them.
func choose(names []string) ([]incident, error) {
	var known []string
	for _, in := range incidents {
		known = append(known, in.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no incident is named %q: choose among %v", name, known)
		}
	}
	return slices.DeleteFunc(slices.Clone(incidents), func(in incident) bool {
		return len(names) > 0 && !slices.Contains(names, in.name)
	}), nil
}

// enterNamespace does what may need the network, and then runs this program again with
// only a loopback interface. There every port is free, and no load can reach anything else.
func enterNamespace(ctx context.Context) error {
	if runtime.GOOS != "linux" {
		return errors.New("this needs Linux")
	}
	if _, err := os.Stat(patchDir); err != nil {
		return fmt.Errorf("run this from the top of the repository: %w", err)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	tools, err := os.MkdirTemp("", "replay")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tools)
	if _, err := (gocmd.Go{}).Output(ctx, "build", "-o", tools, "./cmd/hone"); err != nil {
		return err
	}
	// Listing them downloads what the services import.
	if _, err := (gocmd.Go{Dir: "services", Env: []string{"GOWORK=off"}}).Output(ctx, "list", "-deps", "-test", "./..."); err != nil {
		return err
	}
	args := []string{"--net"}
	if os.Geteuid() != 0 {
		args = append(args, "--map-root-user")
	}
	args = append(args, "sh", "-c", `ip link set lo up && exec "$@"`, "sh", self)
	cmd := gocmd.Command(ctx, "unshare", append(args, os.Args[1:]...)...)
	cmd.Env = append(cmd.Environ(), toolsEnv+"="+tools)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	// It has servers to stop and folders to remove.
	cmd.Cancel, cmd.WaitDelay = func() error { return gocmd.Terminate(cmd) }, time.Minute
	return gocmd.Run(cmd)
}
