// Package auth answers and checks SIP digest challenges (RFC 3261 and RFC 8760), and answers AKA (RFC 3310).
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
	// plain and aka are the first challenge of each kind. One of them may be nil.
	plain, aka *digest.Challenge
	answer     string // the name of the header that answers it
	uses       int
}

// ParseChallenge returns the challenges in a response that can be answered.
func ParseChallenge(response *sip.Message) (*Challenge, error) {
	name, answer := wwwAuthenticate, "Authorization"
	if response.Code() == 407 || response.Header(name) == nil {
		name, answer = proxyAuthenticate, "Proxy-Authorization"
	}
	err := errors.New("the response holds no challenge")
	found := &Challenge{answer: answer}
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
		kind := &found.plain
		if strings.EqualFold(c.Algorithm, akaAlgorithm) {
			kind, c.Algorithm = &found.aka, "MD5"
		}
		if !digest.CanDigest(c) {
			err = fmt.Errorf("challenge %q: unsupported algorithm or qop", value)
			continue
		}
		if c.SupportsQOP("auth-int") { // SIPp's choice
			c.QOP = []string{"auth-int"}
		}
		*kind = cmp.Or(*kind, c)
	}
	if found.plain == nil && found.aka == nil {
		return nil, err
	}
	return found, nil
}

// Request is what a digest covers.
type Request struct {
	Username, Password string
	Method, URI        string
	Body               []byte
	// SIM replaces the password in AKA. Without a K, the password is the K.
	SIM SIM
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
	challenge := cmp.Or(c.plain, c.aka)
	algorithm := challenge.Algorithm
	if c.aka != nil && (c.plain == nil || r.SIM != SIM{}) {
		r.SIM.K = cmp.Or(r.SIM.K, r.Password)
		password, err := r.SIM.password(c.aka.Nonce)
		if err != nil {
			return nil, err
		}
		challenge, options.Password, algorithm = c.aka, password, akaAlgorithm
	}
	cred, err := digest.Digest(challenge, options)
	if err != nil {
		return nil, err
	}
	h := fmt.Appendf(nil, `%s: Digest username=%s,realm=%s,`, c.answer, quote(cred.Username), quote(cred.Realm))
	if cred.QOP != "" {
		h = fmt.Appendf(h, `cnonce="%s",nc=%08x,qop=%s,`, cred.Cnonce, cred.Nc, cred.QOP)
	}
	h = fmt.Appendf(h, `uri=%s,nonce=%s,response="%s",algorithm=%s`, quote(cred.URI), quote(cred.Nonce), cred.Response, algorithm)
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
