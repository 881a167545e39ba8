package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/job"
	"github.com/hone/hone/internal/render"
	"github.com/hone/hone/internal/report"
)

// An output is where a job's report goes, and in which form.
type output struct {
	stdout, stderr io.Writer
	format, file   string
	open           bool
	job            *job.Job
}

func formats(cmd *job.Command) []string {
	formats := []string{"text", "json", "markdown", "html"}
	if cmd.SARIF {
		formats = append(formats, "sarif")
	}
	return formats
}

// prepare settles the format: -format, or else the extension of -report, or else a page for -open, or else text.
func (o *output) prepare() error {
	cmd := o.job.Command
	o.format = cmp.Or(o.format, render.FormatOf(o.file))
	if o.open {
		if o.format = cmp.Or(o.format, "html"); o.format != "html" {
			return usageErrorf("-open shows an HTML page, but the report is to be %s: leave out one of the two", o.format)
		}
	}
	if o.format != "" && !slices.Contains(formats(cmd), o.format) {
		return usageErrorf("%s has no format %q: choose from %s", cmd.Name, o.format, strings.Join(formats(cmd), ", "))
	}
	o.job.Page, o.job.Diffs = o.format == "html", o.format == "sarif"
	// Hours of work must not be lost to a mistyped path.
	return o.job.CheckOutput("-report", o.file)
}

// write sends the report where it was asked for.
func (o *output) write(r *report.Report) error {
	format := cmp.Or(o.format, "text")
	if o.file == "" && !o.open {
		if format != "text" && format != "json" {
			defer render.Saved(o.stderr, r)
		}
		return render.Write(o.stdout, format, r)
	}
	var data bytes.Buffer
	if err := render.Write(&data, format, r); err != nil {
		return err
	}
	if o.file == "" {
		return o.show(r, data.Bytes())
	}
	render.Saved(o.stderr, r)
	if err := os.WriteFile(o.job.Path(o.file), data.Bytes(), 0o666); err != nil {
		return err
	}
	if o.open && format == "html" {
		o.browse(o.job.Path(o.file))
	}
	return nil
}

// show prints the report as text, and opens its page. That is kept in the cache folder, since a browser reads it after hone has ended.
func (o *output) show(r *report.Report, page []byte) error {
	if err := render.Write(o.stdout, "text", r); err != nil {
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
	o.browse(path)
	return nil
}

// browse asks a browser to show a page. With no browser, as over SSH, the job is still done.
func (o *output) browse(path string) {
	note := "The page is " + path
	if err := startBrowser(render.FileURL(path)); err != nil {
		note += fmt.Sprintf("\nNo browser opened it (%v): set BROWSER, or open it yourself.", err)
	}
	render.Note(o.stderr, note)
}

// asksForJSON finds the flag even on a command line that could not be parsed.
var asksForJSON = regexp.MustCompile(`(^| )--?format[= ]json( |$)`)

// fail reports that the job could not be done.
func (o *output) fail(args []string, err error) int {
	e := report.AsError(err)
	render.Error(o.stderr, e)
	if o.format == "json" || o.format == "" && asksForJSON.MatchString(strings.Join(args, " ")) {
		o.format, o.open = "json", false
		if o.file != "" && o.job.CheckOutput("-report", o.file) != nil {
			o.file = ""
		}
		r := &report.Report{Version: report.Version, Error: e}
		if o.write(r) != nil {
			_ = render.Write(o.stdout, o.format, r) // the message is already on standard error
		}
	}
	return exitError
}
