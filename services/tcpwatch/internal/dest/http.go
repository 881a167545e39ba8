package dest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// poster sends each message in a POST.
type poster struct {
	url, contentType string
	client           *http.Client
}

func newPoster(url, contentType string) *poster {
	return &poster{url, contentType, &http.Client{
		Transport: http.DefaultTransport.(*http.Transport).Clone(),
		// Most redirects would turn the POST into a GET, whose success delivers nothing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (p *poster) Write(ctx context.Context, message []byte) error {
	req, err := p.newRequest(ctx, http.MethodPost, p.url, message)
	if err != nil {
		return err
	}
	status, err := p.send(req)
	switch status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity:
		return rejected{err}
	}
	return err
}

func (p *poster) newRequest(ctx context.Context, method, url string, message []byte) (*http.Request, error) {
	// The transport may still be reading the body after an early answer.
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(bytes.Clone(message)))
	if err == nil {
		req.Header.Set("Content-Type", p.contentType)
	}
	return req, err
}

// send returns an error for anything but 2xx, and the status if there was one.
func (p *poster) send(req *http.Request) (status int, err error) {
	resp, err := p.client.Do(req)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return 0, withURL.Err // the URL may hold a token
	}
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 4<<10)) // the status decides
	if resp.StatusCode/100 != 2 {
		err = fmt.Errorf("the server answered %s: %.200s", resp.Status, bytes.TrimSpace(body))
	}
	return resp.StatusCode, err
}

func (p *poster) Close() error {
	p.client.CloseIdleConnections()
	return nil
}
