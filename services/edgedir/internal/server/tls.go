package server

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// reloadEvery is how soon a renewed certificate is in use.
const reloadEvery = 10 * time.Second

// newTLS serves the certificate in a pair of files, and follows them when they are replaced.
func newTLS(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	var current atomic.Pointer[tls.Certificate]
	load := func() error {
		certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return fmt.Errorf("-tls-cert and -tls-key: %w", err)
		}
		current.Store(&certificate)
		return nil
	}
	reload := &rate.Sometimes{Interval: reloadEvery}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		reload.Do(func() {
			if err := load(); err != nil {
				log.Warn("keeping the certificate that is in use", "error", err)
			}
		})
		return current.Load(), nil
	}}, load()
}

// isLoopback reports whether only this host can reach addr.
func isLoopback(addr string) bool {
	host, _, _ := net.SplitHostPort(addr)
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || ip.IsLoopback()
}
