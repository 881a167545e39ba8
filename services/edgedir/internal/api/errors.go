package api

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strconv"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
)

// refusal is an error whose status and text are meant for the client.
type refusal struct {
	status int
	text   string
	// nested selects the shape that clients expect of authentication. They decide by it whether to fetch the nonce again.
	nested bool
}

func (r *refusal) Error() string { return r.text }

var (
	errNotFound = &refusal{status: http.StatusNotFound, text: "transport not found"}
	errNoRoute  = &refusal{status: http.StatusNotFound, text: "no such route"}
	errDeadline = &refusal{status: http.StatusRequestTimeout, text: "request timed out"}
	errNonce    = unauthorized("SW-Nonce does not match")
)

func badRequest(err error) *refusal {
	return &refusal{status: http.StatusBadRequest, text: err.Error()}
}

func unauthorized(text string) *refusal {
	return &refusal{status: http.StatusUnauthorized, text: text, nested: true}
}

// failure turns an error into an answer.
func (a *api) failure(c *call, err error) reply {
	r := a.refusalFor(c, err)
	b := append(c.out[:0], `{"error":`...)
	if r.nested {
		b = transport.AppendString(append(b, `{"message":`...), r.text)
		b = append(strconv.AppendInt(append(b, `,"code":`...), int64(r.status), 10), '}')
	} else {
		b = transport.AppendString(b, r.text)
	}
	return reply{status: r.status, body: c.line(append(b, '}'))}
}

// refusalFor logs the details of an error that is not the client's, and keeps them from the client.
func (a *api) refusalFor(c *call, err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	r := &refusal{status: http.StatusInternalServerError, text: "internal error"}
	switch {
	case errors.Is(err, store.ErrNonce):
		return errNonce
	case errors.Is(err, context.Canceled):
		return errDeadline // the client has given up
	case errors.Is(err, store.ErrUnavailable):
		c.w.Header().Set("Retry-After", "1")
		r = &refusal{status: http.StatusServiceUnavailable, text: store.ErrUnavailable.Error()}
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return errDeadline
	}
	a.complaint.Do(func() { a.Log.Error("a request failed", "route", c.r.Pattern, "error", err) })
	return r
}
