// Package dest delivers messages: a [Sink] for each kind of destination, and a bounded [Queue] that retries.
package dest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Sink is an open destination. Its methods are called from one goroutine at a time.
type Sink interface {
	// Write delivers a whole message, and keeps no reference to it. After an error it may be called with the message again.
	Write(ctx context.Context, message []byte) error
	Close() error
}

// rejected marks the error for a message that no retry would deliver.
type rejected struct{ error }

func (r rejected) Unwrap() error { return r.error }

func isRejection(err error) bool { return errors.As(err, new(rejected)) }

// A Target is a parsed destination.
type Target struct {
	Scheme  string
	Address string // for HTTP, the whole URL
}

// Parse reads a destination of the form scheme:address.
func Parse(s string) (Target, error) {
	scheme, address, _ := strings.Cut(s, ":")
	var err error
	switch scheme {
	case "null", "stdout", "stderr":
		if address != "" {
			err = fmt.Errorf("%s takes no address", scheme)
		}
	case "file", "dir", "unix", "unixgram":
		if address == "" {
			err = fmt.Errorf("want %s:PATH", scheme)
		}
	case "tcp", "udp":
		address = strings.TrimPrefix(address, "//")
		err = checkHostPort(scheme, address)
	case "kafka":
		address = strings.TrimPrefix(address, "//")
		for broker := range strings.SplitSeq(address, ",") {
			err = cmp.Or(err, checkHostPort(scheme, broker))
		}
	case "s3":
		if address = strings.TrimPrefix(address, "//"); !bucketAndPrefix.MatchString(address) {
			err = errors.New("want s3://BUCKET or s3://BUCKET/PREFIX, with the host in -s3Endpoint")
		}
	case "http", "https":
		address = s
		if u, bad := url.Parse(s); bad != nil || u.Host == "" {
			err = fmt.Errorf("want %s://HOST[:PORT]/PATH", scheme)
		}
	default:
		err = fmt.Errorf("unknown scheme %q: want stdout, stderr, null, file, dir, s3, tcp, udp, unix, unixgram, http, https or kafka", scheme)
	}
	return Target{scheme, address}, err
}

var bucketAndPrefix = regexp.MustCompile(`^\w[\w.-]*(/|$)`)

func checkHostPort(scheme, address string) error {
	_, port, err := net.SplitHostPort(address)
	if n, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil || n == 0 {
		return fmt.Errorf("want %s:HOST:PORT, with a port from 1 to 65535, not %q", scheme, address)
	}
	return nil
}

// String is fit for a log: it leaves out the parts of a URL that may hold a secret.
func (t Target) String() string {
	if u, err := url.Parse(t.Address); err == nil && (t.Scheme == "http" || t.Scheme == "https") {
		return u.Scheme + "://" + u.Host
	}
	return strings.TrimSuffix(t.Scheme+":"+t.Address, ":")
}

// TakesFiles reports whether the target stores each message as a file of its own.
func (t Target) TakesFiles() bool { return t.Scheme == "dir" || t.Scheme == "s3" }

// MaxMessage is the length of the longest message that the target takes.
func (t Target) MaxMessage() int {
	switch t.Scheme {
	case "udp", "unixgram":
		return 65_000
	case "kafka":
		return kafkaMaxBatch - 1000
	}
	return math.MaxInt
}

// A Sender writes to a socket without waiting, in place of write(2). When nothing fits, the error is EAGAIN.
type Sender interface {
	Send(fd int, data []byte) (int, error)
	Close() error
}

// Options configures a Sink.
type Options struct {
	ContentType string
	Extension   string                                 // of the files in a folder or a bucket
	Header      []byte                                 // goes before the first message, and again in each new file or connection of a stream
	Whole       func(*io.SectionReader) (int64, error) // how much of a file to keep before appending to it
	NewSender   func() (Sender, error)                 // optional; called for a socket destination
	Log         *slog.Logger
	Kafka       KafkaOptions
	S3          S3Options
}

// Open returns the target's Sink. A network peer need not be up yet: it is dialed by the first write.
func Open(t Target, opts Options) (Sink, error) {
	sink, err := open(t, opts)
	if err != nil || opts.Header == nil || t.Scheme == "file" || t.TakesFiles() {
		return sink, err
	}
	if s, ok := sink.(*socket); ok && s.isStream() {
		s.header = opts.Header
		return s, nil
	}
	return &headed{sink, opts.Header}, nil
}

func open(t Target, opts Options) (Sink, error) {
	switch t.Scheme {
	case "null":
		return null{}, nil
	case "stdout":
		return &console{out: os.Stdout}, nil
	case "stderr":
		return &console{out: os.Stderr}, nil
	case "file":
		return openFile(t.Address, opts)
	case "dir":
		f := &folder{t.Address, opts.Extension}
		return f, f.create()
	case "s3":
		return newBucket(t.Address, opts)
	case "tcp", "udp", "unix", "unixgram":
		return newSocket(t, opts)
	case "http", "https":
		return newPoster(t.Address, opts.ContentType), nil
	case "kafka":
		return newKafka(strings.Split(t.Address, ","), opts.Kafka)
	}
	return nil, errors.ErrUnsupported
}

type null struct{}

func (null) Write(context.Context, []byte) error { return nil }
func (null) Close() error                        { return nil }

// headed puts a header before each message until one has been delivered.
type headed struct {
	Sink
	header []byte
}

func (h *headed) Write(ctx context.Context, message []byte) error {
	if h.header != nil {
		message = slices.Concat(h.header, message)
	}
	err := h.Sink.Write(ctx, message)
	if err == nil {
		h.header = nil
	}
	return err
}
