package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hone/hone/services/internal/testpeer"
	"github.com/hone/hone/services/tcpwatch/internal/hold"
	"github.com/hone/hone/services/tcpwatch/internal/record/recordtest"
	"github.com/hone/hone/services/tcpwatch/internal/sandbox"
)

// consume reads a topic until it has seen every row that p sent, and checks that each poll has all its sockets.
func consume(t *testing.T, p *process, broker string, sockets int) {
	t.Helper()
	sent := must(strconv.Atoi(p.logged("sentRows")))
	consumer := must(kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumeTopics("xtcp")))
	defer consumer.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()

	seen, polls := make(map[[2]uint64]bool), make(map[int64]int)
	for len(seen) < sent && ctx.Err() == nil {
		consumer.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
			envelopes := recordtest.Envelopes(t, r.Value)
			if len(envelopes) != 1 {
				t.Fatalf("a record holds %d frames", len(envelopes))
			}
			for _, row := range envelopes[0].Row {
				if key := [2]uint64{uint64(row.TimestampNs), row.InetDiagMsgSocketCookie}; !seen[key] { // delivery is at least once
					seen[key] = true
					polls[row.TimestampNs]++
				}
			}
		})
	}
	if len(seen) != sent || sent == 0 || sent != len(polls)*sockets {
		t.Errorf("%d rows were sent, and %d arrived, from %d polls of %d sockets", sent, len(seen), len(polls), sockets)
	}
	t.Logf("%d rows arrived from %d polls", len(seen), len(polls))
}

func TestKafkaFake(t *testing.T) {
	sandbox.New(t, "red").Hold(t, hold.Load{Sockets: 500})
	cluster := must(kfake.NewCluster(kfake.AllowAutoTopicCreation()))
	defer cluster.Close()
	broker := cluster.ListenAddrs()[0]
	consume(t, start(t, once+"-netns red -envelopeFlushRows 64 -dest kafka:"+broker).exits(0, "sentRows=500 "), broker, 500)
}

// The sandbox has its ports to itself.
const (
	brokerAddress    = "127.0.0.1:29092"
	brokerProperties = `process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:29093
listeners=PLAINTEXT://127.0.0.1:29092,CONTROLLER://127.0.0.1:29093
advertised.listeners=PLAINTEXT://127.0.0.1:29092
controller.listener.names=CONTROLLER
offsets.topic.replication.factor=1
log.cleaner.enable=false
log.dirs=%s
`
)

func TestKafkaBrokerRestartLosesNoRow(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a real broker twice")
	}
	libs := os.Getenv("TCPWATCH_KAFKA_LIBS")
	if libs == "" {
		testpeer.Absent(t, "Kafka (run .ci/kafka DIR, and set TCPWATCH_KAFKA_LIBS=DIR)")
	}
	java := testpeer.Program(t, "java")
	sandbox.New(t, "red").Hold(t, hold.Load{Sockets: 200})

	dir := t.TempDir()
	properties := filepath.Join(dir, "server.properties")
	if err := os.WriteFile(properties, fmt.Appendf(nil, brokerProperties, filepath.Join(dir, "data")), 0o600); err != nil {
		t.Fatal(err)
	}
	// Java looks up the host's name, and the sandbox reaches no name server.
	hosts := filepath.Join(dir, "hosts")
	if err := os.WriteFile(hosts, fmt.Appendf(nil, "127.0.0.1 localhost %s\n", must(os.Hostname())), 0o600); err != nil {
		t.Fatal(err)
	}
	kafka := func(args ...string) *exec.Cmd {
		jvm := []string{"-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Djdk.net.hosts.file=" + hosts}
		return exec.CommandContext(t.Context(), java, append(append(jvm, "-cp", filepath.Join(libs, "*")), args...)...)
	}
	if out, err := kafka("kafka.tools.StorageTool", "format", "-t", "AAAAAAAAQACAAAAAAAAAAg", "-c", properties).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	stop := startBroker(t, kafka("kafka.Kafka", properties))
	p := start(t, forever+"-netns red -frequency 100ms -envelopeFlushRows 64 -destTimeout 2s -queueBytes 1000000000 -dest kafka:"+brokerAddress)
	p.rises("rows_sent_total", 2000)
	stop()
	p.rises("destination_errors_total", 1)
	startBroker(t, kafka("kafka.Kafka", properties))
	p.rises("rows_sent_total", 2000)
	consume(t, p.terminate().exits(0, "droppedRows=0"), brokerAddress, 200)
}

func startBroker(t *testing.T, cmd *exec.Cmd) (stop func()) {
	var log output
	cmd.Stdout, cmd.Stderr = &log, &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }()
	t.Cleanup(func() { <-ended })
	eventually(t, "the broker to listen", func() bool {
		select {
		case <-ended:
			t.Fatalf("the broker ended: %v\n%s", cmd.ProcessState, &log)
		default:
		}
		conn, err := net.Dial("tcp", brokerAddress)
		return err == nil && conn.Close() == nil
	})
	return func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		<-ended
	}
}
