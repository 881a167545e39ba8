package server

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"net/netip"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hone/hone/services/edgedir/internal/api"
	"github.com/hone/hone/services/edgedir/internal/store/redisstore"
	"github.com/hone/hone/services/edgedir/internal/transport"
	"github.com/hone/hone/services/internal/ops"
)

const defaultMetricsAddr = "127.0.0.1:9191"

// Config describes an instance. Bind documents each field.
type Config struct {
	Addr, MetricsAddr string
	TLSCert, TLSKey   string
	PlainHTTP         bool
	State             string
	metricsGiven      bool

	Redis        string
	RedisTimeout time.Duration
	EntryTimeout time.Duration

	Limit   api.Limit
	MaxBody int64
	Timeout time.Duration

	CacheEdges int
	CacheTTL   time.Duration

	MirrorInterval time.Duration
	MirrorKey      string
}

// Bind declares a flag for each field, and sets the defaults.
func (c *Config) Bind(flags *flag.FlagSet) {
	flags.StringVar(&c.Addr, "addr", "127.0.0.1:9091", "`address` of the API; beyond loopback it needs -tls-cert or -plain-http")
	flags.StringVar(&c.TLSCert, "tls-cert", "", "PEM `file` of the certificate and its chain, to serve HTTPS")
	flags.StringVar(&c.TLSKey, "tls-key", "", "PEM `file` of that certificate's key")
	flags.BoolVar(&c.PlainHTTP, "plain-http", false, "serve plain HTTP beyond loopback, to a proxy that ends TLS on a network that you trust")
	c.MetricsAddr = defaultMetricsAddr
	flags.Func(ops.Flag, ops.Usage+" (default "+defaultMetricsAddr+", if that is free)", func(addr string) error {
		c.MetricsAddr, c.metricsGiven = addr, true
		return nil
	})
	flags.StringVar(&c.State, "state", "edgedir-state", "`folder` for what keeps signatures from being used again after a restart")
	flags.StringVar(&c.Redis, "redis", "", "`URL` of Redis or of a cluster node, such as redis://localhost:6379 (default $EDGEDIR_REDIS, or else in memory)")
	flags.DurationVar(&c.RedisTimeout, "redis-timeout", 2*time.Second, "how long to wait for Redis before answering 503")
	flags.DurationVar(&c.EntryTimeout, "entry-timeout", 5*time.Minute, "how long a transport lasts without being registered again")
	flags.Float64Var(&c.Limit.PerMinute, "rate", 30, "`requests` a minute from one address; 0 turns the limit off")
	flags.IntVar(&c.Limit.Burst, "burst", 10, "`requests` that one address may send at once")
	flags.Func("trusted-proxies", "comma-separated `addresses` or CIDR ranges whose X-Forwarded-For is believed", c.addProxies)
	flags.Int64Var(&c.MaxBody, "max-body", 2<<20, "largest request body, in `bytes`")
	flags.DurationVar(&c.Timeout, "timeout", 10*time.Second, "how long a request may take to arrive, and a bulk read to finish")
	flags.IntVar(&c.CacheEdges, "cache-edges", 4096, "`number` of edges whose lists are cached")
	flags.DurationVar(&c.CacheTTL, "cache-ttl", 5*time.Second, "how long the cache may hide another instance's write")
	flags.DurationVar(&c.MirrorInterval, "mirror-interval", time.Second, "how often changed lists are published to Redis; 0 turns the mirror off")
	flags.StringVar(&c.MirrorKey, "mirror-key", "", "`file` with the mirror's private key as 64 hex digits (default one that is made up and kept in Redis)")
}

func (c *Config) addProxies(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		prefix, err := netip.ParsePrefix(item)
		if addr, addrErr := netip.ParseAddr(item); addrErr == nil {
			prefix, err = addr.Unmap().Prefix(addr.Unmap().BitLen())
		}
		if err != nil {
			return fmt.Errorf("%q is neither an address nor a CIDR range", item)
		}
		c.Limit.TrustedProxies = append(c.Limit.TrustedProxies, prefix)
	}
	return nil
}

// Validate names each flag whose value cannot work.
func (c *Config) Validate() error {
	var problems []error
	require := func(ok bool, problem string) {
		if !ok {
			problems = append(problems, errors.New(problem))
		}
	}
	require(ops.CheckAddr(c.Addr) == nil, "-addr must be HOST:PORT or :PORT")
	require((c.TLSCert == "") == (c.TLSKey == ""), "-tls-cert and -tls-key go together")
	require(c.TLSCert == "" || !c.PlainHTTP, "-plain-http and -tls-cert exclude each other")
	require(c.TLSCert != "" || c.PlainHTTP || isLoopback(c.Addr) || ops.CheckAddr(c.Addr) != nil,
		"-addr is beyond loopback, where anyone on the path could turn a read into a deletion: give -tls-cert and -tls-key, or -plain-http")
	require(c.MetricsAddr == "" || ops.CheckAddr(c.MetricsAddr) == nil, "-metrics-addr must be HOST:PORT or :PORT")
	if c.Redis != "" {
		problems = append(problems, redisstore.CheckURL(c.Redis))
	}
	require(c.RedisTimeout > 0, "-redis-timeout must be positive")
	require(c.EntryTimeout >= time.Second, "-entry-timeout must be at least 1s")
	require(c.Limit.PerMinute >= 0 && !math.IsInf(c.Limit.PerMinute, 1), "-rate must be 0 or a positive number")
	require(c.Limit.Burst > 0, "-burst must be positive")
	require(c.MaxBody > 0, "-max-body must be positive")
	require(c.Timeout > 0, "-timeout must be positive")
	require(c.CacheEdges > 0, "-cache-edges must be positive")
	require(c.CacheTTL >= 0, "-cache-ttl must not be negative")
	require(c.MirrorInterval >= 0, "-mirror-interval must not be negative")
	require(c.MirrorKey == "" || c.Redis != "", "-mirror-key needs -redis, which is where the mirror writes")
	return errors.Join(problems...)
}

// loadSigner reads a key file however an editor saved it, and returns nil if there is no file.
func loadSigner(path string) (*transport.Signer, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("-mirror-key: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, 4096), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, fmt.Errorf("-mirror-key: %w", err)
	}
	signer, err := transport.ParseSigner(strings.TrimSpace(string(text)))
	if err != nil {
		return nil, fmt.Errorf("-mirror-key: %s: %w", path, err)
	}
	return signer, nil
}
