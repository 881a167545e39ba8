package dest

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const kafkaMaxBatch = 1_000_000

// KafkaOptions configures a Kafka destination.
type KafkaOptions struct {
	Topic       string
	Compression string // auto, zstd, lz4, snappy, gzip or none

	TLS                       bool // implied by any of the files
	CAFile, CertFile, KeyFile string

	SASL               string // empty, plain, scram-sha-256 or scram-sha-512
	User, PasswordFile string
}

var (
	topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)
	codecs    = map[string][]kgo.CompressionCodec{
		"auto":   {kgo.ZstdCompression(), kgo.Lz4Compression(), kgo.SnappyCompression(), kgo.NoCompression()},
		"zstd":   {kgo.ZstdCompression()},
		"lz4":    {kgo.Lz4Compression()},
		"snappy": {kgo.SnappyCompression()},
		"gzip":   {kgo.GzipCompression()},
		"none":   {kgo.NoCompression()},
	}
	mechanisms = map[string]func(user, password string) sasl.Mechanism{
		"plain":         func(u, p string) sasl.Mechanism { return plain.Auth{User: u, Pass: p}.AsMechanism() },
		"scram-sha-256": func(u, p string) sasl.Mechanism { return scram.Auth{User: u, Pass: p}.AsSha256Mechanism() },
		"scram-sha-512": func(u, p string) sasl.Mechanism { return scram.Auth{User: u, Pass: p}.AsSha512Mechanism() },
	}
)

// Check reports a mistake in the options, without reading their files.
func (o KafkaOptions) Check() error {
	switch {
	case codecs[cmp.Or(o.Compression, "auto")] == nil:
		return fmt.Errorf("unknown Kafka compression %q: want auto, zstd, lz4, snappy, gzip or none", o.Compression)
	case !topicName.MatchString(o.Topic):
		return fmt.Errorf("bad Kafka topic %q: want 1 to 249 letters, digits, dots, dashes and underscores", o.Topic)
	case (o.CertFile == "") != (o.KeyFile == ""):
		return errors.New("TLS for Kafka: a client certificate and its key go together")
	case (o.SASL == "") != (o.User == "") || (o.SASL == "") != (o.PasswordFile == ""):
		return errors.New("SASL for Kafka: a mechanism, a user and a password file go together")
	case o.SASL != "" && mechanisms[strings.ToLower(o.SASL)] == nil:
		return fmt.Errorf("SASL for Kafka: unknown mechanism %q: want plain, scram-sha-256 or scram-sha-512", o.SASL)
	}
	return nil
}

// kafka produces each message as one record, and waits until every in-sync replica has it.
type kafka struct {
	client  *kgo.Client
	trouble lastTrouble
}

func newKafka(brokers []string, o KafkaOptions) (*kafka, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	security, err := o.security()
	if err != nil {
		return nil, err
	}
	k := new(kafka)
	k.client, err = kgo.NewClient(append(security,
		kgo.SeedBrokers(brokers...),
		kgo.ClientID("tcpwatch"),
		kgo.DefaultProduceTopic(o.Topic),
		kgo.AllowAutoTopicCreation(),
		kgo.ProducerBatchCompression(codecs[cmp.Or(o.Compression, "auto")]...),
		kgo.ProducerBatchMaxBytes(kafkaMaxBatch),
		kgo.ProducerLinger(0),                    // a message is already a batch
		kgo.AllowIdempotentProduceCancellation(), // or a dead broker could hold up shutdown for ever
		kgo.MetadataMinAge(250*time.Millisecond), // find a new topic or leader soon
		kgo.DisableClientMetrics(),
		kgo.WithLogger(&k.trouble),
	)...)
	return k, err
}

func (k *kafka) Write(ctx context.Context, message []byte) error {
	err := k.client.ProduceSync(ctx, &kgo.Record{Value: message}).FirstErr()
	if err == nil {
		k.trouble.Store(nil)
		return nil
	}
	if errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge) || errors.Is(err, kerr.InvalidRecord) {
		return rejected{err}
	}
	if cause := k.trouble.Load(); cause != nil && ctx.Err() != nil {
		return fmt.Errorf("%w, after: %w", err, *cause)
	}
	return err
}

func (k *kafka) Close() error {
	k.client.Close()
	return nil
}

// lastTrouble keeps the last error that the client logged. The client retries by itself,
// and then reports only that time ran out.
type lastTrouble struct{ atomic.Pointer[error] }

func (*lastTrouble) Level() kgo.LogLevel { return kgo.LogLevelInfo }

func (t *lastTrouble) Log(_ kgo.LogLevel, _ string, keyvals ...any) {
	for _, v := range keyvals {
		if err, ok := v.(error); ok && !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, context.Canceled) {
			t.Store(&err)
		}
	}
}

func (o KafkaOptions) security() (opts []kgo.Opt, err error) {
	if o.TLS || o.CAFile != "" || o.CertFile != "" || o.KeyFile != "" {
		config, err := o.tlsConfig()
		if err != nil {
			return nil, fmt.Errorf("TLS for Kafka: %w", err)
		}
		opts = append(opts, kgo.DialTLSConfig(config))
	}
	if o.SASL != "" {
		mechanism, err := o.mechanism()
		if err != nil {
			return nil, fmt.Errorf("SASL for Kafka: %w", err)
		}
		opts = append(opts, kgo.SASL(mechanism))
	}
	return opts, nil
}

func (o KafkaOptions) tlsConfig() (*tls.Config, error) {
	config := new(tls.Config)
	if o.CAFile != "" {
		pem, err := readText(o.CAFile)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", o.CAFile)
		}
	}
	if o.CertFile == "" {
		return config, nil
	}
	cert, certErr := readText(o.CertFile)
	key, keyErr := readText(o.KeyFile)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	config.Certificates = []tls.Certificate{pair}
	return config, err
}

func (o KafkaOptions) mechanism() (sasl.Mechanism, error) {
	text, err := readText(o.PasswordFile)
	if err != nil {
		return nil, err
	}
	password := strings.TrimRight(string(text), "\r\n")
	if password == "" {
		return nil, fmt.Errorf("%s is empty", o.PasswordFile)
	}
	return mechanisms[strings.ToLower(o.SASL)](o.User, password), nil
}

// readText reads a file as UTF-8, or as its byte order mark says.
func readText(path string) ([]byte, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return text, err
}
