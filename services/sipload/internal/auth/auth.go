// Package auth answers and checks SIP digest challenges (RFC 3261 and RFC 8760).
package auth

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/icholy/digest"

	"github.com/hone/hone/services/sipload/internal/sip"
)

var (
	wwwAuthenticate    = sip.Name("WWW-Authenticate")
	proxyAuthenticate  = sip.Name("Proxy-Authenticate")
	authorization      = sip.Name("Authorization")
	proxyAuthorization = sip.Name("Proxy-Authorization")
)

// Challenge is what a 401 or 407 response asked for.
type Challenge struct {
	digest *digest.Challenge
	answer string // the name of the header that answers it
	uses   int
}

// ParseChallenge returns the first challenge in a response that can be answered.
func ParseChallenge(response *sip.Message) (*Challenge, error) {
	name, answer := wwwAuthenticate, "Authorization"
	if response.Code() == 407 || response.Header(name) == nil {
		name, answer = proxyAuthenticate, "Proxy-Authorization"
	}
	err := errors.New("the response holds no challenge")
	for value := range response.Headers(name) {
		c, parseErr := digest.ParseChallenge(unfold(value))
		if parseErr != nil {
			err = fmt.Errorf("challenge %q: %w", value, parseErr)
			continue
		}
		for i, qop := range c.QOP {
			c.QOP[i] = strings.TrimSpace(qop)
		}
		if !digest.CanDigest(c) {
			err = fmt.Errorf("challenge %q: unsupported algorithm or qop", value)
			continue
		}
		if c.SupportsQOP("auth-int") { // SIPp's choice
			c.QOP = []string{"auth-int"}
		}
		if c.Algorithm == "" {
			c.Algorithm = "MD5"
		}
		c.Userhash = false
		return &Challenge{digest: c, answer: answer}, nil
	}
	return nil, err
}

var unfolder = strings.NewReplacer("\r", "", "\n", "", "\t", " ")

func unfold(value []byte) string {
	return unfolder.Replace(string(value))
}

// Request is what a digest covers.
type Request struct {
	Username, Password string
	Method, URI        string
	Body               []byte
}

func (r Request) options() digest.Options {
	return digest.Options{
		Username: r.Username, Password: r.Password, Method: r.Method, URI: r.URI,
		GetBody: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(r.Body)), nil },
	}
}

// Answer returns a whole header, without a line end, with its fields in SIPp's order.
// Each use raises the nonce count.
func (c *Challenge) Answer(r Request) ([]byte, error) {
	c.uses++
	options := r.options()
	options.Count = c.uses
	cred, err := digest.Digest(c.digest, options)
	if err != nil {
		return nil, err
	}
	h := fmt.Appendf(nil, `%s: Digest username=%s,realm=%s,`, c.answer, quote(cred.Username), quote(cred.Realm))
	if cred.QOP != "" {
		h = fmt.Appendf(h, `cnonce="%s",nc=%08x,qop=%s,`, cred.Cnonce, cred.Nc, cred.QOP)
	}
	h = fmt.Appendf(h, `uri=%s,nonce=%s,response="%s",algorithm=%s`, quote(cred.URI), quote(cred.Nonce), cred.Response, cred.Algorithm)
	if cred.Opaque != "" {
		h = fmt.Appendf(h, `,opaque=%s`, quote(cred.Opaque))
	}
	return h, nil
}

var quoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func quote(s string) string { return `"` + quoter.Replace(s) + `"` }

// Verify reports whether a request carries a digest made with this name and password.
func Verify(request *sip.Message, username, password string) bool {
	for _, name := range []sip.HeaderName{authorization, proxyAuthorization} {
		for value := range request.Headers(name) {
			r := Request{Username: username, Password: password, Method: string(request.Method()), Body: request.Body()}
			if verify(unfold(value), r) {
				return true
			}
		}
	}
	return false
}

func verify(header string, r Request) bool {
	got, err := digest.ParseCredentials(header)
	if err != nil {
		return false
	}
	challenge := &digest.Challenge{Realm: got.Realm, Nonce: got.Nonce, Algorithm: got.Algorithm}
	if got.QOP != "" {
		challenge.QOP = []string{got.QOP}
	}
	options := r.options()
	options.URI, options.Count, options.Cnonce = got.URI, got.Nc, got.Cnonce
	want, err := digest.Digest(challenge, options)
	return err == nil && strings.EqualFold(want.Response, got.Response)
}
