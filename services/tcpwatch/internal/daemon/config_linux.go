package daemon

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"runtime"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/hone/hone/services/internal/buildinfo"
	"github.com/hone/hone/services/internal/ops"
	"github.com/hone/hone/services/tcpwatch/internal/batch"
	"github.com/hone/hone/services/tcpwatch/internal/collect"
	"github.com/hone/hone/services/tcpwatch/internal/dest"
	"github.com/hone/hone/services/tcpwatch/internal/diag"
	"github.com/hone/hone/services/tcpwatch/internal/format"
	"github.com/hone/hone/services/tcpwatch/internal/netns"
	"github.com/hone/hone/services/tcpwatch/internal/rotate"
	"github.com/hone/hone/services/tcpwatch/internal/uring"
)

const (
	maxWorkers        = 256
	defaultQueueBytes = 16 << 20
	longQueueBytes    = 64 << 20 // a broker's restart is routine and takes a while, and a file is larger than a batch
	// spareThreads covers the runtime's own, the destination and the metrics listener.
	spareThreads = 10
)

// Config is the daemon's settings: flags, and what [Config.Check] makes of them.
type Config struct {
	flags *flag.FlagSet

	frequency, timeout, reconcileFrequency time.Duration
	jitterPct, maxLoops                    int
	reconcileBeforePoll                    bool
	netns, deserializers                   string

	workers, readTimeoutMS, packetSize, packetSizeMply int
	ioUring                                            bool
	recvBatch, cqeBatch                                int

	identity                  collect.Identity
	marshal, columns, dest    string
	limits                    batch.Limits
	queueBytes                int
	destTimeout, flushTimeout time.Duration
	kafka                     dest.KafkaOptions
	s3                        dest.S3Options
	rotation                  rotate.Limits

	metricsAddr, promPath  string
	goMaxProcs, maxThreads int

	// Set by Check.
	selection netns.Selection
	want      diag.Attributes
	target    dest.Target
	format    *format.Format
}

// NewConfig defines the daemon's flags in f.
func NewConfig(f *flag.FlagSet) *Config {
	c := &Config{flags: f}
	f.DurationVar(&c.frequency, "frequency", 10*time.Second, "interval between polls")
	f.DurationVar(&c.timeout, "timeout", 5*time.Second, "limit on one poll; if given, it must be shorter than -frequency")
	f.IntVar(&c.jitterPct, "pollJitterPct", 20, "randomize the first poll and each interval by this `percent` of -frequency")
	f.IntVar(&c.maxLoops, "maxLoops", 0, "exit after this many polls; 0 is never")
	f.StringVar(&c.netns, "netns", "all", "`namespaces` to read: all, self, or names separated by commas")
	f.BoolVar(&c.reconcileBeforePoll, "reconcileBeforePoll", true, "look for namespaces before each poll")
	f.DurationVar(&c.reconcileFrequency, "reconcileFrequency", 6*time.Hour, "how often to look for namespaces otherwise")
	f.StringVar(&c.deserializers, "deserializers", "default",
		"`attributes` to read: default (all but meminfo), all, '' for none, or some of\nmeminfo,info,vegas,cong,tos,tc,skmem,shut,dctcp,bbr,classid,cgroup,sockopt")

	f.IntVar(&c.workers, "netlinkers", 4, "namespaces read at once, and workers that share the rows of a text format")
	f.IntVar(&c.readTimeoutMS, "nltimeout", 1000, "`milliseconds` to wait for a netlink reply")
	f.IntVar(&c.packetSize, "packetSize", 0, "the read buffer is this many `bytes` times -packetSizeMply; 0 is the page size")
	f.IntVar(&c.packetSizeMply, "packetSizeMply", 8, "see -packetSize")
	f.BoolVar(&c.ioUring, "ioUring", false, "use io_uring for netlink reads and socket writes")
	f.IntVar(&c.recvBatch, "ioUringRecvBatch", 64, "reads submitted to io_uring at once, 1 to 4096")
	f.IntVar(&c.cqeBatch, "ioUringCqeBatch", 128, "completions taken from io_uring at once, 1 to 4096")

	f.StringVar(&c.identity.Hostname, "hostname", "", "`text` for every row (default: the host's name)")
	f.StringVar(&c.identity.Location, "location", "", "`text` for every row")
	f.StringVar(&c.identity.Label, "label", "", "`text` for every row")
	f.StringVar(&c.identity.Tag, "tag", "", "`text` for every row")
	f.StringVar(&c.marshal, "marshal", "", "`format`: "+strings.Join(format.Names, ", ")+
		"\n(default: table on a terminal, readableJson on other standard output, parquet for dir and s3, else protobufList)")
	f.StringVar(&c.columns, "columns", "all", "JSON `names` of the columns of csv, tsv, parquet or readableJson, separated by commas")
	f.IntVar(&c.limits.Rows, "envelopeFlushRows", 0, "most `rows` in a batch; 0 is 10,000")
	f.IntVar(&c.limits.Bytes, "envelopeFlushBytes", 0, "most `bytes` in a batch, before compression; 0 is 768 KiB")

	f.StringVar(&c.dest, "dest", "stdout", "`destination`: stdout, stderr, null, file:PATH, dir:PATH, s3://BUCKET[/PREFIX],\n"+
		"tcp:HOST:PORT, udp:HOST:PORT, unix:PATH, unixgram:PATH, http(s)://URL or kafka:HOST:PORT[,HOST:PORT...]")
	f.IntVar(&c.queueBytes, "queueBytes", 0, "`bytes` of batches to keep for a slow or dead destination; 0 is 16 MiB, or 64 MiB for kafka, dir and s3")
	f.DurationVar(&c.destTimeout, "destTimeout", 10*time.Second, "limit on one attempt to deliver a batch over the network")
	f.DurationVar(&c.flushTimeout, "flushTimeout", 10*time.Second, "limit on delivering what is queued at exit")
	f.IntVar(&c.rotation.Bytes, "rotateBytes", 16<<20, "for dir and s3, end a file before it passes this many `bytes`")
	f.DurationVar(&c.rotation.Age, "rotateEvery", time.Minute, "for dir and s3, end a file this long after its first row")
	f.StringVar(&c.s3.Endpoint, "s3Endpoint", "", "`URL` of an S3-compatible store (default: $AWS_ENDPOINT_URL, or Amazon's)")
	f.StringVar(&c.s3.Region, "s3Region", "", "the bucket's `region` (default: $AWS_REGION, or us-east-1)")
	f.StringVar(&c.kafka.Topic, "topic", "xtcp", "Kafka `topic`")
	f.StringVar(&c.kafka.Compression, "kafkaCompression", "auto", "`codec`: auto, zstd, lz4, snappy, gzip or none")
	f.BoolVar(&c.kafka.TLS, "kafkaTLS", false, "connect to Kafka with TLS; implied by -kafkaCA and -kafkaCert")
	f.StringVar(&c.kafka.CAFile, "kafkaCA", "", "PEM `file` of the authorities to trust (default: the system's)")
	f.StringVar(&c.kafka.CertFile, "kafkaCert", "", "PEM `file` of a client certificate")
	f.StringVar(&c.kafka.KeyFile, "kafkaKey", "", "PEM `file` of that certificate's key")
	f.StringVar(&c.kafka.SASL, "kafkaSASL", "", "SASL `mechanism`: plain, scram-sha-256 or scram-sha-512")
	f.StringVar(&c.kafka.User, "kafkaUser", "", "SASL user `name`")
	f.StringVar(&c.kafka.PasswordFile, "kafkaPasswordFile", "", "`file` that holds the SASL password")

	f.StringVar(&c.metricsAddr, ops.Flag, "127.0.0.1:9088", ops.Usage)
	f.Func("promListen", "xtcp2's name for -metrics-addr; as there, an `address` with no host is on every interface", func(addr string) error {
		if c.metricsAddr = addr; strings.HasPrefix(addr, ":") {
			c.metricsAddr = "0.0.0.0" + addr
		}
		return nil
	})
	f.StringVar(&c.promPath, "promPath", "/metrics", "`path` of the metrics")
	f.IntVar(&c.goMaxProcs, "goMaxProcs", 4, "most CPUs to use at once; unless given, no more than are available")
	f.IntVar(&c.maxThreads, "maxThreads", 2000, "most threads; the process ends if it needs more")
	return c
}

// Check validates the parsed flags, and fills in the defaults that depend on other flags or on the host.
func (c *Config) Check() error {
	if !c.given("goMaxProcs") {
		c.goMaxProcs = min(c.goMaxProcs, runtime.GOMAXPROCS(0))
	}
	for _, step := range []func() error{c.checkNumbers, c.checkTimes, c.checkIdentity, c.checkInput, c.checkOutput} {
		if err := step(); err != nil {
			return err
		}
	}
	if err := (ops.Config{Addr: c.metricsAddr, MetricsPath: c.promPath}).Check(); err != nil {
		return fmt.Errorf("-metrics-addr, -promListen and -promPath: %w", err)
	}
	return nil
}

func (c *Config) given(name string) (given bool) {
	c.flags.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	return given
}

func (c *Config) checkNumbers() error {
	for _, n := range []struct {
		name             string
		value, low, high int
	}{
		{"pollJitterPct", c.jitterPct, 0, 100},
		{"maxLoops", c.maxLoops, 0, math.MaxInt32},
		{"netlinkers", c.workers, 1, maxWorkers},
		{"nltimeout", c.readTimeoutMS, 1, math.MaxInt32},
		{"packetSize", c.packetSize, 0, 1 << 20},
		{"packetSizeMply", c.packetSizeMply, 1, 1 << 20},
		{"ioUringRecvBatch", c.recvBatch, 1, uring.MaxBatch},
		{"ioUringCqeBatch", c.cqeBatch, 1, uring.MaxBatch},
		{"envelopeFlushRows", c.limits.Rows, 0, math.MaxInt32},
		{"envelopeFlushBytes", c.limits.Bytes, 0, format.MaxMessage},
		{"queueBytes", c.queueBytes, 0, math.MaxInt32},
		{"rotateBytes", c.rotation.Bytes, 1, 1 << 30},
		{"goMaxProcs", c.goMaxProcs, 1, 1024},
		{"maxThreads", c.maxThreads, c.goMaxProcs + c.workers + spareThreads, math.MaxInt32},
	} {
		if n.value < n.low || n.value > n.high {
			return fmt.Errorf("-%s %d: want %d to %d", n.name, n.value, n.low, n.high)
		}
	}
	return nil
}

func (c *Config) checkTimes() (err error) {
	c.flags.VisitAll(func(f *flag.Flag) {
		getter, ok := f.Value.(flag.Getter)
		if !ok {
			return
		}
		if d, ok := getter.Get().(time.Duration); ok && d <= 0 {
			err = fmt.Errorf("-%s %v: want a positive duration", f.Name, d)
		}
	})
	if err == nil && c.given("timeout") && c.timeout >= c.frequency {
		return fmt.Errorf("-timeout %v must be shorter than -frequency %v", c.timeout, c.frequency)
	}
	return err
}

func (c *Config) checkIdentity() (err error) {
	id := &c.identity
	id.Version = buildinfo.Read().Version
	if id.Hostname == "" {
		if id.Hostname, err = os.Hostname(); err != nil {
			return fmt.Errorf("the host has no name, so give -hostname: %w", err)
		}
	}
	for _, text := range []string{id.Hostname, id.Location, id.Label, id.Tag} {
		if !utf8.ValidString(text) {
			return fmt.Errorf("%q is not UTF-8, as -hostname, -location, -label and -tag must be", text)
		}
	}
	return nil
}

func (c *Config) checkInput() (err error) {
	if c.selection, err = netns.ParseSelection(c.netns); err != nil {
		return fmt.Errorf("-netns: %w", err)
	}
	if c.want, err = diag.ParseAttributes(c.deserializers); err != nil {
		return fmt.Errorf("-deserializers: %w", err)
	}
	if size := c.readBuffer(); size < diag.MinPacket {
		return fmt.Errorf("-packetSize times -packetSizeMply is %d, but the kernel's replies need %d bytes", size, diag.MinPacket)
	}
	return nil
}

func (c *Config) readBuffer() int {
	return int(min(int64(cmp.Or(c.packetSize, os.Getpagesize()))*int64(c.packetSizeMply), diag.MaxPacket))
}

func (c *Config) checkOutput() (err error) {
	if c.target, err = dest.Parse(c.dest); err != nil {
		return fmt.Errorf("-dest: %w", err)
	}
	if c.marshal == "" {
		c.marshal = c.defaultFormat()
	}
	if c.format, err = format.New(c.marshal, c.columns); err != nil {
		return fmt.Errorf("-marshal and -columns: %w", err)
	}
	if err := c.checkTarget(); err != nil {
		return err
	}
	if c.target.Scheme == "kafka" || c.target.TakesFiles() {
		c.queueBytes = cmp.Or(c.queueBytes, longQueueBytes)
	}
	c.queueBytes = cmp.Or(c.queueBytes, defaultQueueBytes)
	c.limits.Rows = cmp.Or(c.limits.Rows, batch.DefaultRows)
	room := c.target.MaxMessage()
	if c.target.TakesFiles() {
		room = max(c.rotation.Bytes, len(c.format.Header))
	}
	c.limits.Bytes = min(cmp.Or(c.limits.Bytes, batch.DefaultBytes), room-len(c.format.Header))
	return nil
}

func (c *Config) checkTarget() error {
	rotates := c.given("rotateBytes") || c.given("rotateEvery")
	switch {
	case c.marshal == format.Parquet && !c.target.TakesFiles():
		return errors.New("-marshal parquet needs -dest dir:PATH or s3://BUCKET, as a Parquet file cannot be appended to")
	case rotates && !c.target.TakesFiles():
		return errors.New("-rotateBytes and -rotateEvery need -dest dir:PATH or s3://BUCKET")
	case c.target.Scheme == "kafka":
		return c.kafka.Check()
	case c.target.Scheme == "s3":
		return c.s3.Complete(os.Getenv)
	}
	return nil
}

func (c *Config) defaultFormat() string {
	console := map[string]*os.File{"stdout": os.Stdout, "stderr": os.Stderr}[c.target.Scheme]
	switch {
	case c.target.TakesFiles():
		return format.Parquet
	case console == nil:
		return format.ProtobufList
	case term.IsTerminal(int(console.Fd())) && !c.given("columns"):
		return format.Table
	}
	return format.ReadableJSON
}

// patience is how long a poll waits for a slow destination. The rest of its time is for reading on, so that
// the rows that it must drop are counted.
func (c *Config) patience() time.Duration { return c.timeout - c.timeout/4 }
