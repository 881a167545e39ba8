package api

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

// access says whether a signed route can change anything.
type access bool

const (
	read  access = false
	write access = true
)

// signed lets h see only requests with a valid signature, and answers only those with the right nonce.
//
// The nonce advances only with status 200, so it can be spent only once the status is known. That takes one atomic step,
// and no lock. A handler that writes calls commit between deciding its status and acting. Otherwise the nonce is spent
// here, afterwards, and if that fails the handler's answer is thrown away.
func (a *api) signed(kind access, h handler) handler {
	return func(c *call) (reply, error) {
		if err := a.authenticate(c); err != nil {
			return reply{}, err
		}
		c.signed.Write = kind == write
		answer, err := h(c)
		if c.spent || errors.Is(err, store.ErrUnavailable) {
			return answer, err
		}
		if _, refused := a.commit(c, err == nil && answer.status == http.StatusOK); refused != nil {
			return reply{}, refused
		}
		return answer, err
	}
}

// commit spends the call's nonce. It returns the context to write in, which a client that hangs up does not cancel.
func (a *api) commit(c *call, advance bool) (context.Context, error) {
	c.spent, c.signed.Advance = true, advance
	ctx := context.WithoutCancel(c.r.Context())
	return ctx, a.Store.Spend(ctx, c.signed)
}

func (a *api) authenticate(c *call) (err error) {
	if c.signed.Signer, err = parseHeader(c.r, "Sw-Public", "SW-Public", transport.ParseKey); err != nil {
		return err
	}
	if c.signed.Nonce, err = parseHeader(c.r, "Sw-Nonce", "SW-Nonce", parseNonce); err != nil {
		return err
	}
	if c.signed.Signature, err = parseHeader(c.r, "Sw-Sig", "SW-Sig", transport.ParseSignature); err != nil {
		return err
	}
	if c.r.Method == http.MethodPost {
		if err := c.readBody(a.MaxBody); err != nil {
			return err
		}
	}
	if !c.signed.Signature.Verify(c.signed.Signer, transport.RequestDigest(c.in.Bytes(), c.signed.Nonce)) {
		return unauthorized("SW-Sig does not match")
	}
	return nil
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
	next, err := a.Store.Nonce(c.r.Context(), key)
	if err != nil {
		r := *a.refusalFor(c, err)
		r.nested = true
		return reply{}, &r
	}
	b := key.AppendHex(append(c.out, `{"edge":"`...))
	b = strconv.AppendUint(append(b, `","next_nonce":`...), next, 10)
	return ok(c.line(append(b, '}')))
}
