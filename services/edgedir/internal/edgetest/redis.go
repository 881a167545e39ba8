package edgetest

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/rueidis"

	"github.com/hone/hone/services/internal/testpeer"
)

// Redis is a server that lasts as long as its test.
type Redis struct {
	t       testing.TB
	args    []string
	port    int
	process *exec.Cmd
	drained chan struct{}
}

// StartRedis starts a server with extra arguments.
func StartRedis(t testing.TB, args ...string) *Redis {
	t.Helper()
	program := testpeer.Program(t, "redis-server")
	r := &Redis{t: t, args: append([]string{program, "--bind", "127.0.0.1", "--save", "", "--dir", t.TempDir()}, args...)}
	t.Cleanup(r.Kill)
	var err error
	for range 20 {
		r.port = testpeer.Port(t)
		if err = r.start(); err == nil {
			return r
		}
	}
	t.Fatal(err)
	return nil
}

func (r *Redis) start() error {
	process := exec.Command(r.args[0], append(r.args[1:], "--port", strconv.Itoa(r.port), "--cluster-port", r.busPort())...)
	output, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	var log strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		fmt.Fprintln(&log, lines.Text())
		if strings.Contains(lines.Text(), "Ready to accept connections") {
			r.process, r.drained = process, make(chan struct{})
			go func() {
				defer close(r.drained)
				_, _ = io.Copy(io.Discard, output)
			}()
			return nil
		}
	}
	return fmt.Errorf("redis-server ended (%w):\n%s", process.Wait(), &log)
}

// Kill ends the server without warning.
func (r *Redis) Kill() {
	if r.process == nil {
		return
	}
	_ = r.process.Process.Kill()
	<-r.drained
	_ = r.process.Wait()
	r.process = nil
}

// Restart starts a killed server again, on the same port and files.
func (r *Redis) Restart() {
	r.t.Helper()
	if err := r.start(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *Redis) addr() string { return "127.0.0.1:" + strconv.Itoa(r.port) }

func (r *Redis) busPort() string { return strconv.Itoa(r.port + 1) }

// URL returns the server's address as -redis takes it.
func (r *Redis) URL() string { return "redis://" + r.addr() }

// Do runs a command on this server alone, and returns the reply as text: "<nil>" for none, and an array as "[a b]".
func (r *Redis) Do(command ...string) string {
	r.t.Helper()
	client := Must(rueidis.NewClient(rueidis.ClientOption{
		InitAddress: []string{r.addr()}, ForceSingleClient: true, DisableCache: true, AlwaysRESP2: true,
		RingScaleEachConn: 1, ReadBufferEachConn: 4096, WriteBufferEachConn: 4096, ConnWriteTimeout: Patience,
	}))
	defer client.Close()
	reply, err := client.Do(context.Background(), client.B().Arbitrary(command...).Build()).ToAny()
	if err != nil && !rueidis.IsRedisNil(err) {
		r.t.Fatalf("%q: %v", command, err)
	}
	return fmt.Sprint(reply)
}

// StartCluster starts three masters with extra arguments, and waits until they serve every slot.
func StartCluster(t testing.TB, args ...string) []*Redis {
	t.Helper()
	if testing.Short() {
		t.Skip("a cluster takes seconds to form")
	}
	const slots = 16384
	nodes := make([]*Redis, 3)
	for i := range nodes {
		nodes[i] = StartRedis(t, append([]string{"--cluster-enabled", "yes"}, args...)...)
		nodes[i].Do("CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(i*slots/len(nodes)), strconv.Itoa((i+1)*slots/len(nodes)-1))
		nodes[i].Do("CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i+1))
		for _, earlier := range nodes[:i] {
			nodes[i].Do("CLUSTER", "MEET", "127.0.0.1", strconv.Itoa(earlier.port), earlier.busPort())
		}
	}
	for _, node := range nodes {
		Eventually(t, "the cluster is up", func() bool { return strings.Contains(node.Do("CLUSTER", "INFO"), "cluster_state:ok") })
	}
	return nodes
}

// OnRedisAndCluster runs a test on one server, and on a cluster.
func OnRedisAndCluster(t *testing.T, test func(t *testing.T, nodes []*Redis), args ...string) {
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		test(t, []*Redis{StartRedis(t, args...)})
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		test(t, StartCluster(t, args...))
	})
}

// Flush empties every node.
func Flush(nodes []*Redis) {
	for _, node := range nodes {
		node.Do("FLUSHALL")
	}
}
