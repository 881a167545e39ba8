package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	requestTimeout = 30 * time.Second
	// A rate limit is waited out this often, if it ends within longestWait. A comment is not worth more of a runner's time.
	attempts    = 3
	longestWait = 2 * time.Minute
)

var errForbidden = errors.New("the token lacks the permission")

// github is the part of GitHub's REST API that keeps comments.
type github struct {
	url, repository, token string
	sleep                  func(time.Duration)
}

type comment struct {
	ID          int64
	Body        string
	User        struct{ Type string }
	Association string `json:"author_association"`
}

// trusted reports whether a comment's author could hold the token. Anyone can post the marker.
func (c comment) trusted() bool {
	return c.User.Type == "Bot" || slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, c.Association)
}

var nextPage = regexp.MustCompile(`<([^>]+)>; *rel="next"`)

// keepComment rewrites the comment that starts with marker, or else adds it.
func (g github) keepComment(ctx context.Context, pullRequest int, marker, text string) error {
	issues := g.url + "/repos/" + g.repository + "/issues"
	comments, body := fmt.Sprintf("%s/%d/comments", issues, pullRequest), map[string]string{"body": marker + text}
	for page := comments + "?per_page=100"; ; {
		var found []comment
		header, err := g.call(ctx, http.MethodGet, page, nil, &found)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(found, func(c comment) bool { return c.trusted() && strings.HasPrefix(c.Body, marker) }); i >= 0 {
			_, err := g.call(ctx, http.MethodPatch, fmt.Sprintf("%s/comments/%d", issues, found[i].ID), body, new(comment))
			return err
		}
		next := nextPage.FindStringSubmatch(header.Get("Link"))
		if next == nil {
			break
		}
		if page = next[1]; !strings.HasPrefix(page, g.url+"/") {
			return errors.New("the next page of comments is on another server, which must not get the token")
		}
	}
	_, err := g.call(ctx, http.MethodPost, comments, body, new(comment))
	return err
}

// call makes a request, and again after a rate limit.
func (g github) call(ctx context.Context, method, url string, body, result any) (http.Header, error) {
	for attempt := 1; ; attempt++ {
		response, data, err := g.send(ctx, method, url, body)
		if err != nil {
			return nil, err
		}
		if response.StatusCode < http.StatusMultipleChoices {
			return response.Header, json.Unmarshal(data, result)
		}
		var failure struct{ Message string }
		_ = json.Unmarshal(data, &failure) // the status says enough without it
		wait, limited := rateLimit(response, failure.Message)
		switch {
		case limited && attempt < attempts && wait <= longestWait:
			g.sleep(wait)
		case !limited && (response.StatusCode == http.StatusForbidden || response.StatusCode == http.StatusNotFound):
			return nil, errForbidden // a private repository hides behind 404
		default:
			return nil, fmt.Errorf("GitHub answered %s: %s", response.Status, failure.Message)
		}
	}
}

func (g github) send(ctx context.Context, method, url string, body any) (*http.Response, []byte, error) {
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return nil, nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, url, &content)
	if err != nil {
		return nil, nil, err
	}
	request.Header = http.Header{
		"Accept": {"application/vnd.github+json"}, "Content-Type": {"application/json"}, "User-Agent": {"hone"},
		"Authorization": {"Bearer " + g.token}, "X-Github-Api-Version": {"2022-11-28"},
	}
	response, err := (&http.Client{Timeout: requestTimeout}).Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return response, data, err
}

// rateLimit reports whether a refusal is for too many requests, and how long GitHub's documentation says to wait.
func rateLimit(response *http.Response, message string) (wait time.Duration, limited bool) {
	if response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return 0, false
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if reset, err := strconv.ParseInt(response.Header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && response.Header.Get("X-Ratelimit-Remaining") == "0" {
		return time.Until(time.Unix(reset+1, 0)), true
	}
	return time.Minute, response.StatusCode == http.StatusTooManyRequests || strings.Contains(message, "rate limit")
}
