// Action is the last step of the GitHub action in action.yml. It publishes a JSON report of
// "hone check" as the job's summary, as annotations, and as one comment on the pull request.
//
// It is a program of its own so that the token never shares a process, or an environment,
// with the code under test. The check has set the job's status: a comment that cannot be written does not.
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hone/hone/internal/render"
	"github.com/hone/hone/internal/report"
)

// The most bytes that GitHub takes, less some for a marker.
const (
	summaryLimit = 1<<20 - 1000
	commentLimit = 1<<16 - 1000
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: action REPORT.json")
		os.Exit(2)
	}
	dir, err := os.Getwd()
	if err == nil {
		err = step{dir: dir, getenv: os.Getenv, log: os.Stdout, sleep: time.Sleep}.publish(context.Background(), os.Args[1])
	}
	if err != nil {
		fmt.Println(annotation{level: "error", message: err.Error()})
		os.Exit(1)
	}
}

// A step is the surroundings that the runner gives.
type step struct {
	dir    string
	getenv func(string) string
	log    io.Writer
	sleep  func(time.Duration)
}

func (s step) publish(ctx context.Context, path string) error {
	r := new(report.Report)
	if err := readJSON(path, r); err != nil {
		return fmt.Errorf("hone left no report: %w", err)
	}
	var markdown bytes.Buffer
	if err := render.Write(&markdown, "markdown", r); err != nil {
		return err
	}
	if err := os.WriteFile(s.getenv("GITHUB_STEP_SUMMARY"), []byte(shorten(markdown.String(), summaryLimit)), 0o666); err != nil {
		return fmt.Errorf("writing the job's summary: %w", err)
	}
	for _, a := range annotations(r, newLocator(ctx, s.dir)) {
		fmt.Fprintln(s.log, a)
	}
	switch err := s.comment(ctx, shorten(markdown.String(), commentLimit)); {
	case errors.Is(err, errForbidden):
		fmt.Fprintln(s.log, annotation{level: "notice", message: "The report is only in the job's summary: a comment needs the permission pull-requests: write, which a fork never gets."})
	case err != nil:
		fmt.Fprintln(s.log, annotation{level: "warning", message: "The report is only in the job's summary, as the comment could not be written: " + err.Error()})
	}
	return nil
}

func (s step) comment(ctx context.Context, body string) error {
	if s.getenv("HONE_COMMENT") != "true" {
		return nil
	}
	var event struct {
		PullRequest struct{ Number int } `json:"pull_request"`
	}
	if err := readJSON(s.getenv("GITHUB_EVENT_PATH"), &event); err != nil || event.PullRequest.Number == 0 {
		return err
	}
	// Each use of the action keeps a comment of its own. A hash cannot end the marker, as a name could.
	folder, _ := filepath.Rel(s.getenv("GITHUB_WORKSPACE"), s.dir)
	use := sha256.Sum256(fmt.Append(nil, s.getenv("GITHUB_WORKFLOW"), "\n", s.getenv("GITHUB_JOB"), "\n", folder))
	api := github{url: s.getenv("GITHUB_API_URL"), repository: s.getenv("GITHUB_REPOSITORY"), token: s.getenv("HONE_TOKEN"), sleep: s.sleep}
	return api.keepComment(ctx, event.PullRequest.Number, fmt.Sprintf("<!-- hone %.6x -->\n", use), body)
}

func readJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// shorten keeps only the conclusion of a report that is too long. Cut anywhere else, quoted text could become markup.
func shorten(markdown string, limit int) string {
	if len(markdown) <= limit {
		return markdown
	}
	const rest = "The report is too long to show here. The action's output `report` names a file that holds it all.\n"
	if conclusion, _, _ := strings.Cut(markdown, "\n"); len(conclusion) < limit/2 {
		return conclusion + "\n\n" + rest
	}
	return rest
}
