package api

import (
	"context"
	"net/http"
	"strconv"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

const signatureHeader = "Sw-Sig"

// signed lets h see only requests with a valid signature, and answers only those with the right nonce.
//
// The nonce advances only with status 200, so it can be spent only once the status is known. That takes one atomic step,
// and no lock. A handler that writes calls commit between deciding its status and acting. Otherwise the nonce is spent
// here, afterwards, and if that fails the handler's answer is thrown away.
func (a *api) signed(h handler) handler {
	return func(c *call) (reply, error) {
		if err := a.authenticate(c); err != nil {
			return reply{}, err
		}
		answer, err := h(c)
		if c.spent {
			return answer, err
		}
		use := store.Keep
		if err == nil && answer.status == http.StatusOK {
			use = store.Advance
		}
		if _, refused := a.commit(c, use); refused != nil {
			return reply{}, refused
		}
		return answer, err
	}
}

// commit spends the call's nonce. It returns the context to write in, which a client that hangs up does not cancel.
func (a *api) commit(c *call, use store.Use) (context.Context, error) {
	c.spent, c.signed.Use = true, use
	ctx := context.WithoutCancel(c.r.Context())
	return ctx, a.Nonces.Spend(ctx, c.signed)
}

// witness uses up the signature of a request that did not spend it: one to a public route or to none, or one that was
// refused. It comes before the answer, so that whoever has seen the exchange is too late.
func (a *api) witness(c *call) {
	if c.spent || c.r.Header.Get(signatureHeader) == "" {
		return
	}
	if c.identify() == nil && a.Nonces.Wants(c.signed.Signer) && a.signsAnything(c) {
		_, _ = a.commit(c, store.Witness) // the answer stands, and the guard keeps what the store did not take
	} else if signature, err := transport.ParseSignature(c.r.Header.Get(signatureHeader)); err == nil {
		a.Nonces.Note(store.FingerprintOf(signature)) // with other headers or another body it may be valid
	}
}

func (a *api) signsAnything(c *call) bool {
	return c.signs(nil) || c.readBody(a.MaxBody) == nil && c.in.Len() > 0 && c.signs(c.in.Bytes())
}

func (a *api) authenticate(c *call) error {
	if err := c.identify(); err != nil {
		return err
	}
	if c.r.Method == http.MethodPost {
		if err := c.readBody(a.MaxBody); err != nil {
			return err
		}
	}
	if !c.signs(c.in.Bytes()) {
		return unauthorized("SW-Sig does not match")
	}
	return nil
}

// identify reads the three headers.
func (c *call) identify() (err error) {
	if c.signed.Signer, err = parseHeader(c.r, "Sw-Public", "SW-Public", transport.ParseKey); err != nil {
		return err
	}
	if c.signed.Nonce, err = parseHeader(c.r, "Sw-Nonce", "SW-Nonce", parseNonce); err != nil {
		return err
	}
	c.signature, err = parseHeader(c.r, signatureHeader, "SW-Sig", transport.ParseSignature)
	c.signed.Fingerprint = store.FingerprintOf(c.signature)
	return err
}

func (c *call) signs(body []byte) bool {
	return c.signature.Verify(c.signed.Signer, transport.RequestDigest(body, c.signed.Nonce))
}

// parseHeader looks a header up by its canonical key, which does not allocate, and reports it by the protocol's name.
func parseHeader[T any](r *http.Request, key, name string, parse func(string) (T, error)) (value T, err error) {
	text := r.Header.Get(key)
	if text == "" {
		return value, unauthorized(name + " missing")
	}
	if value, err = parse(text); err != nil {
		return value, unauthorized(name + " is invalid")
	}
	return value, nil
}

func parseNonce(text string) (uint64, error) { return strconv.ParseUint(text, 10, 64) }

func (a *api) nonce(c *call) (reply, error) {
	key, err := a.parseKey(c.r.PathValue("key"))
	if err != nil {
		return reply{}, &refusal{status: http.StatusBadRequest, text: "Invalid public key", nested: true}
	}
	next, err := a.Nonces.Nonce(c.r.Context(), key)
	if err != nil {
		r := *a.refusalFor(c, err)
		r.nested = true
		return reply{}, &r
	}
	b := key.AppendHex(append(c.out, `{"edge":"`...))
	b = strconv.AppendUint(append(b, `","next_nonce":`...), next, 10)
	return ok(c.line(append(b, '}')))
}
