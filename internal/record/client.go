package record

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
)

// Access is what it takes to reach a server. None of it is ever written to a recording or a message.
type Access struct {
	Header            http.Header // Authorization among them
	CAFile            string      // certificates to trust besides the system's
	CertFile, KeyFile string      // a client certificate
	Insecure          bool        // accept any certificate
}

// patience is how long a server may take beyond the time that it was asked to spend.
const patience = 20 * time.Second

// A client makes requests, and explains their failures.
type client struct {
	http     *http.Client
	header   http.Header
	patience time.Duration
}

func (s *session) newClient(patience time.Duration) (*client, error) {
	config, err := s.Access.tls()
	if err != nil {
		return nil, err
	}
	if limit := s.Selection.Timeout; limit > 0 {
		patience = min(patience, limit)
	}
	// Idle connections would show as goroutines of the service.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true}
	transport.RegisterProtocol("unix", socketTransport{})
	return &client{header: s.Access.Header, patience: patience, http: &http.Client{Transport: transport, CheckRedirect: stayOnHost}}, nil
}

// A socketTransport requests a URL whose path is that of a Unix socket, and then that of the request.
type socketTransport struct{}

func (socketTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	socket := r.URL.Path
	for ; !isSocket(socket); socket = path.Dir(socket) {
		if socket == path.Dir(socket) {
			return nil, errors.New("there is no such socket")
		}
	}
	r = r.Clone(r.Context())
	r.URL = &url.URL{Scheme: "http", Host: "localhost", Path: strings.TrimPrefix(r.URL.Path, socket), RawQuery: r.URL.RawQuery}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	return (&http.Transport{DialContext: dial, DisableKeepAlives: true}).RoundTrip(r)
}

func isSocket(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().Type() == os.ModeSocket
}

// stayOnHost keeps credentials from going where the user did not send them.
func stayOnHost(next *http.Request, earlier []*http.Request) error {
	const maxRedirects = 5
	origin := func(u *url.URL) string { return u.Scheme + "://" + u.Host }
	if first := earlier[0].URL; first.Host == "" || origin(next.URL) != origin(first) || len(earlier) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

func (a Access) tls() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: a.Insecure}
	if a.CAFile != "" {
		pem, err := os.ReadFile(a.CAFile)
		if err != nil {
			return nil, report.Errorf("usage", "-cacert: %w", err)
		}
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(PlainText(pem)) {
			return nil, report.Errorf("usage", "-cacert: %s holds no certificate in PEM form", a.CAFile)
		}
	}
	if a.CertFile != "" || a.KeyFile != "" {
		keyFile := a.KeyFile
		if keyFile == "" {
			keyFile = a.CertFile
		}
		pair, err := tls.LoadX509KeyPair(a.CertFile, keyFile)
		if err != nil {
			return nil, report.Errorf("usage", "-cert and -key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// parseURL reads a URL as people paste it, perhaps without its scheme or host.
func parseURL(text string) (*url.URL, error) {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil { // which would quote the password
		return nil, report.Errorf("usage", "a URL is malformed: write it as http://host:port/path, and give a password with -user")
	}
	if u.Scheme == "unix" && u.Host == "" {
		return u, nil
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		return nil, report.Errorf("usage", "%s: hone speaks http and https, not %s", display(u), u.Scheme)
	}
	if u.Host == "" {
		return nil, report.Errorf("usage", "%s names no host", display(u))
	}
	if u.Hostname() == "" {
		u.Host = "localhost" + u.Host
	}
	return u, nil
}

// display returns a URL without the parts that can hold a credential.
func display(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// A request is one call to a server.
type request struct {
	url         *url.URL
	params      url.Values    // added to the URL's own, which may be secret
	takes       time.Duration // how long the server is asked to spend
	contentType string        // of the body; without one, the method is GET
	body        io.Reader
}

// A statusError is a server's refusal.
type statusError struct {
	status     int
	reason     string
	structured bool // it came as the JSON of an API
	error
}

func (e *statusError) Unwrap() error { return e.error }

func hasStatus(err error, status int) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && e.status == status
}

// do hands the body of a successful reply to read.
func (c *client) do(ctx context.Context, r request, read func(io.Reader) error) error {
	limited, cancel := context.WithTimeout(ctx, r.takes+c.patience)
	defer cancel()
	req, err := http.NewRequestWithContext(limited, http.MethodGet, r.url.String(), r.body)
	if err != nil {
		return report.Errorf("usage", "%s is not a URL that can be requested", display(r.url))
	}
	if r.params != nil {
		req.URL.RawQuery = strings.TrimPrefix(req.URL.RawQuery+"&"+r.params.Encode(), "&")
	}
	req.Header.Set("User-Agent", "hone")
	for name, values := range c.header {
		req.Header[name] = values
	}
	if host := c.header.Get("Host"); host != "" {
		req.Host = host
	}
	if r.contentType != "" {
		req.Method = http.MethodPost
		req.Header.Set("Content-Type", r.contentType)
	}
	err = c.exchange(req, r.url, read)
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err != nil && limited.Err() != nil:
		return report.Errorf("endpoint-slow", "%s did not answer within %v: the service may be overloaded, or a proxy may hold the request; try again, or with fewer -seconds",
			display(r.url), r.takes+c.patience)
	}
	return err
}

func (c *client) exchange(req *http.Request, given *url.URL, read func(io.Reader) error) error {
	reply, err := c.http.Do(req)
	if err != nil {
		return unreachable(req.URL, err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return c.conceal(given, refused(req, reply))
	}
	return c.conceal(given, read(reply.Body))
}

func unreachable(u *url.URL, err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the wrapper quotes the whole URL
	}
	advice := "check the address, and that the service is running and serves net/http/pprof there"
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		advice = "give its certificate authority with -cacert FILE"
	} else if errors.Is(err, http.ErrSchemeMismatch) {
		advice = "use http://"
	} else if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		advice = "if it wants a client certificate, give -cert and -key"
	} else if errors.Is(err, io.EOF) {
		err, advice = errors.New("it closed the connection"), "if a proxy or the server's WriteTimeout cuts long requests, try fewer -seconds"
	}
	return report.Errorf("endpoint-unreachable", "cannot reach %s (%w): %s", display(u), err, advice)
}

func refused(req *http.Request, reply *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(reply.Body, 4<<10)) // any part of it helps
	reason := profile.FirstLine(string(body))
	var structured struct{ Message string }
	if json.Unmarshal(body, &structured) == nil && structured.Message != "" {
		reason = profile.FirstLine(structured.Message)
	} else if strings.HasPrefix(reason, "<") {
		reason = ""
	}
	code, advice := "endpoint-failed", "mend that, and try again"
	switch status := reply.StatusCode; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		code, reason, advice = "endpoint-unauthorized", "", "give credentials with -user, -bearer or -header, or check those that you gave"
	case status == http.StatusNotFound:
		code, advice = "endpoint-not-found", `check the port and the path; a Go service needs import _ "net/http/pprof", and its handlers on that server's mux`
	case strings.Contains(reason, "already in use"):
		code, advice = "endpoint-busy", "it is busy with another CPU profile, and a process takes one at a time; wait for that to end, or use -pyroscope if a continuous profiler holds it"
	case strings.Contains(reason, "WriteTimeout"):
		advice = "use fewer -seconds"
	case strings.Contains(reason, "HTTPS"):
		advice = "use https://"
	case status >= 300 && status < 400:
		reason, advice = "", "if it is a login page, give credentials with -user, -bearer or -header"
		if to, err := reply.Location(); err == nil {
			advice = fmt.Sprintf("it redirects to %s; give that URL, or, %s", display(to), advice)
		}
	case status == http.StatusBadGateway || status == http.StatusGatewayTimeout:
		advice = "a proxy gave up on the service; try fewer -seconds"
	}
	said := ""
	if reason != "" {
		said = fmt.Sprintf(" (%q)", reason)
	}
	return &statusError{reply.StatusCode, reason, structured.Message != "", report.Errorf(code, "%s answered %d %s%s: %s",
		display(req.URL), reply.StatusCode, http.StatusText(reply.StatusCode), said, advice)}
}

// conceal removes from an error any credential that the server echoed.
func (c *client) conceal(u *url.URL, err error) error {
	const shortest = 6 // anything shorter would match ordinary words
	e, ok := errors.AsType[*report.Error](err)
	if !ok {
		return err
	}
	password, _ := u.User.Password()
	secrets := []string{password}
	for _, values := range []map[string][]string{c.header, u.Query()} {
		for _, list := range values {
			for _, value := range list {
				secrets = append(secrets, value[strings.LastIndexByte(value, ' ')+1:])
			}
		}
	}
	for _, secret := range secrets {
		if len(secret) < shortest {
			continue
		}
		// A long one may have been quoted only in part.
		for end := len(secret); end >= min(len(secret), 2*shortest); end-- {
			e.Message = strings.ReplaceAll(e.Message, secret[:end], "REDACTED")
		}
	}
	return err
}
