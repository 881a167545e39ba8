package dest

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/text/encoding/unicode"
)

func startCluster(t *testing.T, opts ...kfake.Opt) string {
	cluster := must(kfake.NewCluster(append(opts, kfake.NumBrokers(1), kfake.DefaultNumPartitions(1), kfake.AllowAutoTopicCreation())...))
	t.Cleanup(cluster.Close)
	return cluster.ListenAddrs()[0]
}

func save(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// roundTrip writes a message and returns the record that a consumer sees.
func roundTrip(t *testing.T, broker string, o KafkaOptions) *kgo.Record {
	t.Helper()
	message := strings.Repeat("row ", Target{Scheme: "kafka"}.MaxMessage()/4)
	write(t, openSink(t, "kafka:"+broker, Options{Kafka: o}), message)
	consumer := must(kgo.NewClient(append(must(o.security()), kgo.SeedBrokers(broker), kgo.ConsumeTopics(o.Topic))...))
	defer consumer.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	fetches := consumer.PollFetches(ctx)
	records := fetches.Records()
	if len(records) != 1 || string(records[0].Value) != message || records[0].Key != nil || len(records[0].Headers) != 0 {
		t.Fatalf("got %d records, or not the message alone: %v", len(records), fetches.Err())
	}
	return records[0]
}

func TestKafkaCompression(t *testing.T) {
	broker := startCluster(t)
	for name, codec := range map[string]uint8{"none": 0, "gzip": 1, "snappy": 2, "lz4": 3, "zstd": 4, "auto": 4} {
		if got := roundTrip(t, broker, KafkaOptions{Topic: name, Compression: name}).Attrs.CompressionType(); got != codec {
			t.Errorf("%s: the codec is %d", name, got)
		}
	}
}

func TestKafkaSASL(t *testing.T) {
	for mechanism, file := range map[string]string{
		"PLAIN":         "pass word\n",
		"SCRAM-SHA-256": "\uFEFFpass word\r\n",
		"SCRAM-SHA-512": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("pass word\r\n")),
	} {
		broker := startCluster(t, kfake.EnableSASL(), kfake.Superuser(mechanism, "watcher", "pass word"))
		roundTrip(t, broker, KafkaOptions{Topic: "xtcp", SASL: mechanism, User: "watcher", PasswordFile: save(t, file)})
	}
}

func TestKafkaTLS(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, private))})
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))})
	clients := x509.NewCertPool()
	clients.AppendCertsFromPEM(cert)
	broker := startCluster(t, kfake.TLS(&tls.Config{
		Certificates: []tls.Certificate{must(tls.X509KeyPair(cert, key))}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: clients,
	}))
	certFile := save(t, "\uFEFF"+strings.ReplaceAll(string(cert), "\n", "\r\n"))
	roundTrip(t, broker, KafkaOptions{Topic: "xtcp", CAFile: certFile, CertFile: certFile, KeyFile: save(t, string(key))})

	untrusting := openSink(t, "kafka:"+broker, Options{Kafka: KafkaOptions{Topic: "xtcp", TLS: true}})
	eventually(t, "an error that blames the certificate", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		err := untrusting.Write(ctx, []byte("row"))
		if err == nil {
			t.Fatal("an unknown authority was trusted")
		}
		return strings.Contains(err.Error(), "certificate")
	})
}

func TestKafkaBadOptions(t *testing.T) {
	broker, junk := startCluster(t), save(t, "junk")
	for want, o := range map[string]KafkaOptions{
		"compression":        {Topic: "t", Compression: "brotli"},
		"topic":              {Topic: "a b"},
		"no PEM certificate": {Topic: "t", CAFile: junk},
		"its key":            {Topic: "t", CertFile: junk},
		"a password file":    {Topic: "t", SASL: "plain"},
		"unknown mechanism":  {Topic: "t", SASL: "gssapi", User: "u", PasswordFile: junk},
		"is empty":           {Topic: "t", SASL: "plain", User: "u", PasswordFile: save(t, "\n")},
	} {
		if _, err := Open(Target{"kafka", broker}, Options{Kafka: o}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", want, err)
		}
	}
}
