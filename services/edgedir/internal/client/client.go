// Package client makes requests as a visor does.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/hone/hone/services/edgedir/internal/transport"
)

// Response is an answer that has been read whole.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Client is a visor. It sends one signed request at a time, as its nonce demands.
type Client struct {
	http   *http.Client
	base   string
	signer *transport.Signer

	mu    sync.Mutex
	nonce uint64
}

// New returns a client of the directory at base, such as http://127.0.0.1:9091.
func New(httpClient *http.Client, base string, signer *transport.Signer) *Client {
	return &Client{http: httpClient, base: base, signer: signer}
}

// Key returns the visor's public key.
func (c *Client) Key() transport.Key { return c.signer.Key() }

// Sign returns the headers that authenticate a request.
func Sign(signer *transport.Signer, nonce uint64, body []byte) http.Header {
	return http.Header{
		"Sw-Public": {signer.Key().String()},
		"Sw-Nonce":  {strconv.FormatUint(nonce, 10)},
		"Sw-Sig":    {signer.Sign(transport.RequestDigest(body, nonce)).String()},
	}
}

// Send makes one request with the given headers, and signs nothing.
func (c *Client) Send(ctx context.Context, method, path string, header http.Header, body []byte) (Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return Response{}, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := c.http.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	var received bytes.Buffer
	received.Grow(int(min(max(response.ContentLength, 0), 1<<24)) + bytes.MinRead)
	_, err = io.Copy(&received, response.Body)
	return Response{response.StatusCode, response.Header, received.Bytes()}, err
}

// Signed makes a signed request. If that is refused, it fetches the nonce and tries again, up to twice: its signatures
// are deterministic, so the one for the fetched nonce may itself have been seen.
func (c *Client) Signed(ctx context.Context, method, path string, body []byte) (Response, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	response, err := c.attempt(ctx, method, path, body)
	for range 2 {
		if err == nil && response.Status == http.StatusUnauthorized {
			response, err = c.retry(ctx, method, path, body)
		}
	}
	return response, err
}

func (c *Client) retry(ctx context.Context, method, path string, body []byte) (Response, error) {
	response, err := c.Send(ctx, http.MethodGet, "/security/nonces/"+c.Key().String(), nil, nil)
	if err != nil || response.Status != http.StatusOK {
		return response, err
	}
	var answer struct {
		Next uint64 `json:"next_nonce"`
	}
	if err := json.Unmarshal(response.Body, &answer); err != nil {
		return Response{}, fmt.Errorf("reading the nonce: %w", err)
	}
	c.nonce = answer.Next
	return c.attempt(ctx, method, path, body)
}

func (c *Client) attempt(ctx context.Context, method, path string, body []byte) (Response, error) {
	response, err := c.Send(ctx, method, path, Sign(c.signer, c.nonce, body), body)
	if response.Status == http.StatusOK {
		c.nonce++
	}
	return response, err
}

// Register registers transports.
func (c *Client) Register(ctx context.Context, entries ...transport.SignedEntry) (Response, error) {
	return c.Signed(ctx, http.MethodPost, "/transports/", Body(entries...))
}

// Body returns the body of a registration.
func Body(entries ...transport.SignedEntry) []byte {
	encode := func(e *transport.SignedEntry, b []byte) []byte { return e.AppendJSON(b, 0) }
	return append(transport.AppendArray(make([]byte, 0, 640*len(entries)), entries, encode), '\n')
}
