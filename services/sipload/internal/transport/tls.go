package transport

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"time"

	"github.com/hone/hone/services/sipload/internal/textfile"
)

const maxPEM = 16 << 20

// TLSOptions are the settings of TLS. Any may be left out.
type TLSOptions struct {
	// Cert, Key and CA name PEM files.
	Cert, Key, CA string
	// Version is the only one to speak.
	Version uint16
}

// Configs returns the settings for both ends of a connection.
//
// As in SIPp, the peer is verified only if there is a CA: then a server must hold a
// certificate for its name, and a client must present one. Without a certificate of
// its own, the server end makes one up.
func (f TLSOptions) Configs() (client, server *tls.Config, err error) {
	client, server = &tls.Config{MinVersion: f.Version, MaxVersion: f.Version}, &tls.Config{MinVersion: f.Version, MaxVersion: f.Version}
	client.InsecureSkipVerify = f.CA == ""
	var cert tls.Certificate
	if f.Cert == "" {
		cert, err = selfSigned()
	} else {
		cert, err = f.keyPair()
		client.Certificates = []tls.Certificate{cert}
	}
	if err != nil {
		return nil, nil, fmt.Errorf("TLS certificate: %w", err)
	}
	server.Certificates = []tls.Certificate{cert}
	if f.CA == "" {
		return client, server, nil
	}
	pem, err := textfile.Read(f.CA, maxPEM)
	if err != nil {
		return nil, nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(pem)) {
		return nil, nil, fmt.Errorf("%s holds no PEM certificate", f.CA)
	}
	client.RootCAs, server.ClientCAs, server.ClientAuth = roots, roots, tls.RequireAndVerifyClientCert
	return client, server, nil
}

func (f TLSOptions) keyPair() (tls.Certificate, error) {
	cert, certErr := textfile.Read(f.Cert, maxPEM)
	key, keyErr := textfile.Read(f.Key, maxPEM)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair([]byte(cert), []byte(key))
}

func selfSigned() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	now := time.Now()
	cert := &x509.Certificate{Subject: pkix.Name{CommonName: "sipload"}, NotBefore: now.Add(-time.Hour), NotAfter: now.AddDate(1, 0, 0)}
	der, err := x509.CreateCertificate(rand.Reader, cert, cert, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
