package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emiago/sipgo"
	"github.com/emiago/sipgo/sip"
)

// identity is a self-signed certificate for loopback, as files and as a setting that trusts only itself.
type identity struct {
	certFile, keyFile string
	config            *tls.Config
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newIdentity(t *testing.T) identity {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.ParseIP(loopback)}, IsCA: true, BasicConstraintsValid: true,
	}
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certPEM)
	return identity{writeFile(t, "cert.pem", "\uFEFF"+string(certPEM)), writeFile(t, "key.pem", string(keyPEM)), &tls.Config{
		Certificates: []tls.Certificate{must(tls.X509KeyPair(certPEM, keyPEM))},
		RootCAs:      roots, ClientCAs: roots, ClientAuth: tls.RequireAndVerifyClientCert,
	}}
}

func (id identity) flags() []any {
	return []any{"-tls_cert", id.certFile, "-tls_key", id.keyFile, "-tls_ca", id.certFile}
}

func TestCallsSipgoOverTLS(t *testing.T) {
	t.Parallel()
	id, agent := newIdentity(t), must(sipgo.NewUA())
	defer agent.Close()
	server := must(sipgo.NewServer(agent))
	var hangUps atomic.Int64
	accept := func(request *sip.Request, tx sip.ServerTransaction) {
		if request.Method == sip.BYE {
			hangUps.Add(1)
		}
		if err := tx.Respond(sip.NewResponseFromRequest(request, 200, "OK", nil)); err != nil {
			t.Log(err) // the client's count of calls decides
		}
	}
	server.OnInvite(accept)
	server.OnBye(accept)
	server.OnAck(func(*sip.Request, sip.ServerTransaction) {})
	listener := must(tls.Listen("tcp", loopback+":0", id.config))
	defer listener.Close()
	go server.ServeTLS(listener) //nolint:errcheck // it ends with the listener

	for _, mode := range []string{"l1", "ln"} {
		sipload(t).start(t, listener.Addr(), "-t", mode, "-m", 10, "-r", 200, "-trace_stat", id.flags()).wantCalls(10)
	}
	if n := hangUps.Load(); n != 20 {
		t.Errorf("sipgo saw %d BYEs, want 20", n)
	}
	distrusting := sipload(t).start(t, listener.Addr(), "-t", "l1", "-m", 1, "-tls_ca", newIdentity(t).certFile).wantExit(255)
	if !strings.Contains(distrusting.stderr.String(), "certificate") {
		t.Errorf("the error does not name the certificate\n%s", distrusting)
	}
}

func TestBothEndsSayWhyAHandshakeWasRefused(t *testing.T) {
	t.Parallel()
	server, addr := sipload(t).serve(t, "l1", "-sn", "uas", newIdentity(t).flags())
	client := sipload(t).start(t, addr, "-t", "l1", "-m", 1)
	if client.wait() == 0 || !strings.Contains(client.stderr.String(), "certificate required") {
		t.Errorf("the client does not give the cause\n%s", client)
	}
	server.eventually("give the cause", func() bool { return strings.Contains(server.stderr.String(), "certificate") })
}

func TestCalledBySipgoOverTLS(t *testing.T) {
	t.Parallel()
	const calls = 5
	id := newIdentity(t)
	server, addr := sipload(t).serve(t, "l1", "-sf", briskServer(t), "-m", calls, "-trace_stat", id.flags())
	agent := must(sipgo.NewUA(sipgo.WithUserAgenTLSConfig(id.config)))
	defer agent.Close()
	dialogs := sipgo.NewDialogClientCache(must(sipgo.NewClient(agent, sipgo.WithClientHostname(loopback))), sip.ContactHeader{Address: sip.Uri{Host: loopback}})
	var target sip.Uri
	if err := sip.ParseUri("sip:service@"+addr+";transport=tls", &target); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for range calls {
		dialog := must(dialogs.Invite(ctx, target, nil))
		for _, step := range []func(context.Context) error{
			func(ctx context.Context) error { return dialog.WaitAnswer(ctx, sipgo.AnswerOptions{}) }, dialog.Ack, dialog.Bye,
		} {
			if err := step(ctx); err != nil {
				t.Fatalf("%v\n%s", err, server)
			}
		}
	}
	server.wantCalls(calls)
}

func TestTLSVersion(t *testing.T) {
	t.Parallel()
	_, addr := sipload(t).serve(t, "l1", "-sn", "uas", "-tls_version", 1.2)
	conn := must(tls.Dial("tcp", addr, &tls.Config{InsecureSkipVerify: true}))
	defer conn.Close()
	if got := conn.ConnectionState().Version; got != tls.VersionTLS12 {
		t.Errorf("spoke %s", tls.VersionName(got))
	}
	if p := sipload(t).start(t, addr, "-t", "l1", "-m", 1, "-tls_version", 1.3).wantExit(255); !strings.Contains(p.stderr.String(), "protocol version") {
		t.Errorf("the error does not name the version\n%s", p)
	}
}
