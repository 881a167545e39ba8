package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/render"
	"github.com/hone/hone/internal/report"
)

// chooseFormat settles the format: -format, or else the extension of -report, or else a page for -open, or else text.
func (s *session) chooseFormat(cmd *command) error {
	s.format = cmp.Or(s.format, render.FormatOf(s.reportFile))
	if s.open {
		if s.format = cmp.Or(s.format, "html"); s.format != "html" {
			return usageErrorf("-open shows an HTML page, but the report is to be %s: leave out one of the two", s.format)
		}
	}
	if s.format != "" && !slices.Contains(cmd.formats(), s.format) {
		return usageErrorf("%s has no format %q: choose from %s", cmd.name, s.format, strings.Join(cmd.formats(), ", "))
	}
	return nil
}

// write sends the report where it was asked for.
func (s *session) write(r *report.Report) error {
	format := cmp.Or(s.format, "text")
	if s.reportFile == "" && !s.open {
		if format != "text" && format != "json" {
			defer render.Saved(s.stderr, r)
		}
		return render.Write(s.stdout, format, r)
	}
	var data bytes.Buffer
	if err := render.Write(&data, format, r); err != nil {
		return err
	}
	if s.reportFile == "" {
		return s.show(r, data.Bytes())
	}
	render.Saved(s.stderr, r)
	if err := os.WriteFile(s.reportFile, data.Bytes(), 0o666); err != nil {
		return err
	}
	if s.open && format == "html" {
		s.browse(s.reportFile)
	}
	return nil
}

// show prints the report as text, and opens its page. That is kept in the cache folder, since a browser reads it after hone has ended.
func (s *session) show(r *report.Report, page []byte) error {
	if err := render.Write(s.stdout, "text", r); err != nil {
		return err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return report.Errorf("no-cache", "-open has nowhere to keep the page (%w): name a file with -report", err)
	}
	name := strings.ReplaceAll(r.Command, " ", "-") + time.Now().Format("-20060102-150405.000") + ".html"
	path := filepath.Join(cache, "hone", "pages", name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, page, 0o600)); err != nil {
		return report.Errorf("no-cache", "-open cannot keep the page (%w): name a file with -report", err)
	}
	s.browse(path)
	return nil
}

// browse asks a browser to show a page. With no browser, as over SSH, the job is still done.
func (s *session) browse(path string) {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	note := "The page is " + path
	if err := startBrowser(render.FileURL(path), s.environ); err != nil {
		note += fmt.Sprintf("\nNo browser opened it (%v): set BROWSER, or open it yourself.", err)
	}
	render.Note(s.stderr, note)
}

// browserPatience is how long a browser is watched for failure. One that was not yet running does not exit.
const browserPatience = 2 * time.Second

func startBrowser(url string, environ []string) error {
	args := browserCommand()
	cmd := exec.Command(args[0], append(args[1:], url)...)
	cmd.Env = environ
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		return err
	case <-time.After(browserPatience):
		return nil
	}
}

func browserCommand() []string {
	chosen := os.Getenv("BROWSER")
	if _, err := exec.LookPath(chosen); err == nil {
		return []string{chosen} // a path, which may have spaces
	}
	switch words := strings.Fields(chosen); {
	case len(words) > 0:
		return words
	case runtime.GOOS == "darwin":
		return []string{"open"}
	case runtime.GOOS == "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	}
	return []string{"xdg-open"}
}
