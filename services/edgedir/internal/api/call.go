package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/hone/hone/services/edgedir/internal/store"
	"github.com/hone/hone/services/edgedir/internal/transport"
	"github.com/hone/hone/services/internal/pool"
)

// maxPooledBuffer fits the registration of a busy edge. The pool lets go of anything larger.
const maxPooledBuffer = 1 << 20

// call is a request in progress. Its buffers are reused once the reply is sent.
type call struct {
	w   http.ResponseWriter
	r   *http.Request
	in  bytes.Buffer
	out []byte

	// These are set for a request that bears a signature.
	signature transport.Signature
	signed    store.Request
	spent     bool
}

var calls = pool.New(func() *call { return new(call) })

func (c *call) release() {
	if c.in.Cap() > maxPooledBuffer || cap(c.out) > maxPooledBuffer {
		return
	}
	c.in.Reset()
	*c = call{in: c.in, out: c.out[:0]}
	calls.Put(c)
}

// readBody fills c.in, and may be called again. It refuses a body that is declared too large without reading any of it.
func (c *call) readBody(limit int64) error {
	if c.r.ContentLength > limit {
		c.w.Header().Set("Connection", "close") // or net/http would wait for some of the body before it answers
		return tooLarge(limit)
	}
	_, err := c.in.ReadFrom(http.MaxBytesReader(c.w, c.r.Body, limit-int64(c.in.Len())))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(limit)
	}
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return badRequest(fmt.Errorf("reading the body: %w", err))
	}
	return err
}

func tooLarge(limit int64) error {
	return &refusal{status: http.StatusRequestEntityTooLarge, text: fmt.Sprintf("the body is over %d bytes", limit)}
}

// eachElement decodes a JSON array, or null, one element at a time, so that a bad one is refused before the rest costs memory.
func eachElement[T any](body []byte, use func(*T) error) error {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\uFEFF"))))
	first, err := decoder.Token()
	if err != nil || (first != nil && first != json.Delim('[')) {
		return badRequest(errors.New("the body is not a JSON array"))
	}
	var element, zero T
	for first != nil && decoder.More() {
		element = zero
		if err := decoder.Decode(&element); err != nil {
			return badRequest(err)
		}
		if err := use(&element); err != nil {
			return badRequest(err)
		}
	}
	if first != nil {
		if _, err := decoder.Token(); err != nil {
			return badRequest(errors.New("the JSON array is not closed"))
		}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return badRequest(errors.New("there is more after the JSON array"))
	}
	return nil
}

// reply is an answer: a body, or for one too large to hold, a function that writes it.
type reply struct {
	status int
	plain  bool
	body   []byte
	stream func(io.Writer)
}

// Every response shares these. net/http does not change them.
var (
	jsonType  = []string{"application/json"}
	plainType = []string{"text/plain; charset=utf-8"}
)

func (r reply) send(w http.ResponseWriter) {
	header := w.Header()
	header["Content-Type"] = jsonType
	if r.plain {
		header["Content-Type"] = plainType
	}
	if r.stream != nil {
		w.WriteHeader(r.status)
		r.stream(w)
		return
	}
	header["Content-Length"] = []string{strconv.Itoa(len(r.body))}
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // it fails only if the client has gone
}

func ok(body []byte) (reply, error) { return reply{status: http.StatusOK, body: body}, nil }

func okJSON(value any) (reply, error) {
	body, err := json.Marshal(value)
	return reply{status: http.StatusOK, body: append(body, '\n')}, err
}

// line ends b, which was built on c.out, with a newline, and keeps its room for later calls.
func (c *call) line(b []byte) []byte {
	c.out = append(b, '\n')
	return c.out
}

// query returns a parameter of the URL.
func (c *call) query(name string) string {
	if c.r.URL.RawQuery == "" {
		return ""
	}
	// url.ParseQuery drops a parameter with a semicolon in it, which is how this API separates the items of a list.
	values, _ := url.ParseQuery(strings.ReplaceAll(c.r.URL.RawQuery, ";", "%3B"))
	return values.Get(name)
}

// maxListLength is the most keys or ids that one request may name.
const maxListLength = 4096

// parseList reads a JSON array of strings. It returns the distinct values that parse, and the length of the array.
func parseList[T comparable](body []byte, parse func(string) (T, error)) (values []T, total int, err error) {
	seen := map[T]bool{}
	err = eachElement(body, func(text *string) error {
		if total++; total > maxListLength {
			return fmt.Errorf("the list has more than %d items", maxListLength)
		}
		if value, err := parse(*text); err == nil && !seen[value] {
			seen[value] = true
			values = append(values, value)
		}
		return nil
	})
	return values, total, err
}
