package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"flag"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hone/hone/services/edgedir/internal/edgetest"
)

func configure(t *testing.T, args ...string) (cfg Config) {
	flags := flag.NewFlagSet("edgedir", flag.PanicOnError)
	cfg.Bind(flags)
	edgetest.Equal(t, "flags", flags.Parse(args), nil)
	return cfg
}

// writePEM writes a key, and a chain that has its certificate so many times.
func writePEM(t *testing.T, path string, certificate tls.Certificate, times int) {
	text := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: edgetest.Must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey))})
	for range times {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})...)
	}
	edgetest.Equal(t, "writing", os.WriteFile(path, text, 0o600), nil)
}

func TestPlainHTTPStaysOnLoopbackUnlessChosen(t *testing.T) {
	defaults := configure(t)
	edgetest.Equal(t, "addresses", defaults.Addr+" "+defaults.MetricsAddr, "127.0.0.1:9091 127.0.0.1:9191")
	for addr, loopback := range map[string]bool{
		"localhost:1": true, "127.0.0.2:1": true, "[::1]:1": true, ":1": false, "0.0.0.0:1": false, "[::]:1": false, "localhost.example:1": false,
	} {
		plain, chosen := configure(t, "-addr", addr), configure(t, "-addr", addr, "-plain-http")
		edgetest.Equal(t, addr+" is accepted", plain.Validate() == nil, loopback)
		edgetest.Equal(t, addr+" with -plain-http", chosen.Validate(), nil)
	}
}

func TestTLS(t *testing.T) {
	issuer, path := httptest.NewTLSServer(nil), filepath.Join(t.TempDir(), "both.pem")
	defer issuer.Close()
	certificate, log := issuer.TLS.Certificates[0], slog.New(slog.DiscardHandler)
	writePEM(t, path, certificate, 1)

	s := edgetest.Must(Listen(configure(t, "-addr=127.0.0.1:0", "-metrics-addr=", "-state=", "-timeout=1m", "-tls-cert", path, "-tls-key", path), log))
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- s.Serve(ctx) }()
	response := edgetest.Must(issuer.Client().Get("https://" + s.Addr() + "/health"))
	response.Body.Close()
	edgetest.Equal(t, "status", response.StatusCode, http.StatusOK)
	stop()
	edgetest.Equal(t, "stopping", <-done, nil)

	synctest.Test(t, func(t *testing.T) {
		config := edgetest.Must(newTLS(path, path, log))
		for _, step := range []struct{ written, served int }{{1, 1}, {2, 2}, {0, 2}} {
			writePEM(t, path, certificate, step.written)
			time.Sleep(reloadEvery)
			edgetest.Equal(t, "certificates served", len(edgetest.Must(config.GetCertificate(nil)).Certificate), step.served)
		}
	})
}
