package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hone/hone/internal/report"
)

// A mock serves pull request 7 of shop/shop as GitHub's documentation of issue comments describes.
type mock struct {
	*httptest.Server
	mu       sync.Mutex
	comments []map[string]any
	readOnly bool
	// refusals answer the next requests, one each.
	refusals []http.HandlerFunc
}

func refusal(status int, message string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(map[string]string{"message": message})
	}
}

func newMock(t *testing.T) *mock {
	m, mux := new(mock), http.NewServeMux()
	mux.HandleFunc("GET /repos/shop/shop/issues/7/comments", m.list)
	mux.HandleFunc("GET /repositories/1/issues/7/comments", m.list)
	mux.HandleFunc("POST /repos/shop/shop/issues/7/comments", m.write)
	mux.HandleFunc("PATCH /repos/shop/shop/issues/comments/{id}", m.write)
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		handle := mux.ServeHTTP
		switch {
		case r.Header.Get("Authorization") != "Bearer made-up-token":
			handle = refusal(http.StatusUnauthorized, "Bad credentials")
		case len(m.refusals) > 0:
			handle, m.refusals = m.refusals[0], m.refusals[1:]
		case m.readOnly && r.Method != http.MethodGet:
			handle = refusal(http.StatusForbidden, "Resource not accessible by integration", "X-RateLimit-Remaining", "999", "X-RateLimit-Reset", "1")
		}
		handle(w, r)
	}))
	t.Cleanup(m.Close)
	return m
}

func (m *mock) list(w http.ResponseWriter, r *http.Request) {
	size, page := 30, 1
	if n, err := strconv.Atoi(r.FormValue("per_page")); err == nil {
		size = min(n, 100)
	}
	if n, err := strconv.Atoi(r.FormValue("page")); err == nil {
		page = n
	}
	if page*size < len(m.comments) {
		link := fmt.Sprintf("%s/repositories/1/issues/7/comments?per_page=%d&page=", m.URL, size)
		w.Header().Set("Link", fmt.Sprintf(`<%s1>; rel="first", <%[1]s%d>; rel="next"`, link, page+1))
	}
	_ = json.NewEncoder(w).Encode(append([]map[string]any{}, m.comments[(page-1)*size:min(page*size, len(m.comments))]...))
}

func (m *mock) write(w http.ResponseWriter, r *http.Request) {
	var given struct{ Body string }
	if err := json.NewDecoder(r.Body).Decode(&given); err != nil || len(given.Body) > 65536 {
		refusal(http.StatusUnprocessableEntity, "Validation Failed")(w, r)
		return
	}
	id, _ := strconv.Atoi(r.PathValue("id"))
	if r.Method == http.MethodPost {
		w.WriteHeader(http.StatusCreated)
		id = m.add("Bot", "")
	}
	m.comments[id-1]["body"] = given.Body
	_ = json.NewEncoder(w).Encode(m.comments[id-1])
}

func (m *mock) add(userType, body string) (id int) {
	id = len(m.comments) + 1
	m.comments = append(m.comments, map[string]any{"id": id, "body": body, "user": map[string]string{"type": userType}, "author_association": "NONE"})
	return id
}

func (m *mock) body(id int) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if id > len(m.comments) {
		return ""
	}
	return m.comments[id-1]["body"].(string)
}

// runner returns the environment that GitHub gives a job on the mock's pull request.
func (m *mock) runner(t *testing.T, workspace string) map[string]string {
	temp := t.TempDir()
	write(t, filepath.Join(temp, "event.json"), `{"pull_request": {"number": 7, "title": "$(touch injected)"}}`)
	return map[string]string{
		"GITHUB_API_URL": m.URL, "GITHUB_REPOSITORY": "shop/shop", "GITHUB_WORKSPACE": workspace, "RUNNER_TEMP": temp,
		"GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": filepath.Join(temp, "event.json"),
		"GITHUB_STEP_SUMMARY": filepath.Join(temp, "summary"), "GITHUB_WORKFLOW": "speed -->", "GITHUB_JOB": "hone",
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// publish returns what the step printed, and how long it waited.
func (m *mock) publish(t *testing.T, r *report.Report) (log string, waited time.Duration) {
	t.Helper()
	dir := t.TempDir()
	env := m.runner(t, dir)
	env["HONE_COMMENT"], env["HONE_TOKEN"] = "true", "made-up-token"
	data, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "report"), string(data))
	var out strings.Builder
	s := step{dir: dir, getenv: func(name string) string { return env[name] }, log: &out, sleep: func(d time.Duration) { waited += d }}
	if err := s.publish(t.Context(), filepath.Join(dir, "report")); err != nil {
		t.Fatal(err)
	}
	if summary, _ := os.ReadFile(env["GITHUB_STEP_SUMMARY"]); len(summary) == 0 {
		t.Error("there is no summary")
	}
	return out.String(), waited
}

func saying(summary string) *report.Report {
	return &report.Report{Proof: &report.Proof{Outcome: report.Same, Summary: summary}}
}

func TestOneCommentIsKeptUpToDate(t *testing.T) {
	m := newMock(t)
	for range 250 {
		m.add("User", "Looks good.")
	}
	m.publish(t, saying("first"))
	first := m.body(251)
	m.comments[0]["body"] = first // a stranger copies it, marker and all
	m.publish(t, saying("second"))
	if !strings.Contains(first, "first") || !strings.Contains(m.body(251), "second") || m.body(1) != first || m.body(252) != "" {
		t.Errorf("got %q, then %q and %q; the stranger's is %q", first, m.body(251), m.body(252), m.body(1))
	}

	long := saying("third")
	long.Warnings = []report.Warning{{Message: "much output:\n" + strings.Repeat("@everyone\n", 10000)}}
	if m.publish(t, long); !strings.Contains(m.body(251), "third") || strings.Contains(m.body(251), "@everyone") {
		t.Errorf("a long report became %.200q", m.body(251))
	}
}

func TestRefusals(t *testing.T) {
	soon, late := fmt.Sprint(time.Now().Unix()+100), fmt.Sprint(time.Now().Unix()+3000)
	secondary := refusal(http.StatusForbidden, "You have exceeded a secondary rate limit.")
	for _, test := range []struct {
		name     string
		readOnly bool
		refusals []http.HandlerFunc
		wait     time.Duration // at least
		log      string        // empty if the comment is written
	}{
		{"a fork", true, nil, 0, "::notice title=hone::The report is only in the job's summary: a comment needs the permission"},
		{"a hidden repository", false, []http.HandlerFunc{refusal(http.StatusNotFound, "Not Found")}, 0, "::notice"},
		{"retry after", false, []http.HandlerFunc{refusal(http.StatusTooManyRequests, "", "Retry-After", "7")}, 7 * time.Second, ""},
		{"a secondary limit", false, []http.HandlerFunc{secondary}, time.Minute, ""},
		{"a lasting secondary limit", false, []http.HandlerFunc{secondary, secondary, secondary}, 2 * time.Minute, "::warning"},
		{"a limit that ends soon", false, []http.HandlerFunc{refusal(http.StatusForbidden, "", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", soon)}, time.Second, ""},
		{"a limit that ends late", false, []http.HandlerFunc{refusal(http.StatusForbidden, "", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", late)}, 0, "::warning"},
		{"an outage", false, []http.HandlerFunc{refusal(http.StatusBadGateway, "Server Error")}, 0, "502 Bad Gateway"},
	} {
		t.Run(test.name, func(t *testing.T) {
			m := newMock(t)
			m.readOnly, m.refusals = test.readOnly, test.refusals
			log, waited := m.publish(t, saying("fine"))
			if written := m.body(1) != ""; written != (test.log == "") || !strings.Contains(log, test.log) || waited < test.wait || test.wait == 0 && waited > 0 {
				t.Errorf("written: %v, after %v, with the log %q", written, waited, log)
			}
		})
	}
}

func TestAnnotations(t *testing.T) {
	root := filepath.FromSlash("/repo")
	l := locator{root: root, dir: filepath.Join(root, "shop"), tracked: []string{"shop/a,b.go", "shop/cart/cart_test.go", "shop/x_test.go", "shop/cart/y.go"}}
	r := &report.Report{
		Findings: []report.Finding{{File: "a,b.go", Line: 3, Summary: "Benchmark100%\n::add-mask::x"}},
		Proof: &report.Proof{
			Outcome: report.Broken,
			Tests:   &report.Check{Status: report.Failed, NewFailures: []string{"TestCart"}, Output: "--- FAIL: TestCart\n    cart_test.go:12: got 3\n"},
			Race: &report.Check{Status: report.Failed, NewFailures: []string{"TestRace"},
				Output: "Write at 0x1 by goroutine 8:\n  sync.f()\n      /go/src/sync/y.go:4 +0x1\n      " + filepath.Join(root, "shop/cart/y.go") + ":9 +0x44\n"},
		},
	}
	want := `[::error title=hone%3A slower,file=shop/a%2Cb.go,line=3::Benchmark100%25%0A::add-mask::x` +
		` ::error title=hone%3A tests fail,file=shop/cart/cart_test.go,line=12::TestCart%0Agot 3` +
		` ::error title=hone%3A data race,file=shop/cart/y.go,line=9::TestRace]`
	if got := fmt.Sprint(annotations(r, l)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
