// Package auth answers and checks SIP digest challenges (RFC 3261 and RFC 8760).
package auth

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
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
		params, parseErr := parseDigest(value)
		if parseErr != nil {
			err = fmt.Errorf("challenge %q: %w", value, parseErr)
			continue
		}
		c := &digest.Challenge{
			Realm: params["realm"], Nonce: params["nonce"], Opaque: params["opaque"], Algorithm: cmp.Or(params["algorithm"], "MD5"),
			QOP: strings.FieldsFunc(strings.ToLower(params["qop"]), isSeparator),
		}
		if !digest.CanDigest(c) {
			err = fmt.Errorf("challenge %q: unsupported algorithm or qop", value)
			continue
		}
		if c.SupportsQOP("auth-int") { // SIPp's choice
			c.QOP = []string{"auth-int"}
		}
		return &Challenge{digest: c, answer: answer}, nil
	}
	return nil, err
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
			if verify(value, r) {
				return true
			}
		}
	}
	return false
}

func verify(header []byte, r Request) bool {
	got, err := parseDigest(header)
	if err != nil {
		return false
	}
	challenge := &digest.Challenge{Realm: got["realm"], Nonce: got["nonce"], Algorithm: got["algorithm"], QOP: strings.Fields(got["qop"])}
	count, _ := strconv.ParseInt(got["nc"], 16, 0) // if it is wrong, so is the digest
	options := r.options()
	options.URI, options.Count, options.Cnonce = got["uri"], int(count), got["cnonce"]
	want, err := digest.Digest(challenge, options)
	return err == nil && strings.EqualFold(want.Response, got["response"])
}
