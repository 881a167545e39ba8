// Package render prints reports and progress. No other package of hone prints.
//
// Text, Markdown and HTML share their wording: a report is first built into
// blocks, which each format arranges and prints in its own way.
package render

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/hone/hone/internal/report"
)

// Write prints r in a format. Text has color if w is a terminal, unless NO_COLOR is set.
func Write(w io.Writer, format string, r *report.Report) error {
	switch format {
	case "text":
		t := terminalOf(w)
		_, err := io.WriteString(w, t.text(textOutline(r, t.screen)))
		return err
	case "json":
		return writeJSON(w, r)
	case "markdown":
		_, err := io.WriteString(w, markdown(markdownOutline(r)))
		return err
	case "html":
		return writePage(w, r)
	case "sarif":
		return writeJSON(w, sarif(r))
	}
	return report.Errorf("usage", "unknown format %q", format)
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

var extensions = map[string]string{
	".json": "json", ".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html", ".sarif": "sarif",
}

// FormatOf returns the format that a file's extension stands for, if any.
func FormatOf(path string) string {
	path = strings.ToLower(path)
	if strings.HasSuffix(path, ".sarif.json") {
		return "sarif"
	}
	return extensions[filepath.Ext(path)]
}

// Saved gives the outcome of a proof, and says where the files of a command went, for a user who does not see its report.
func Saved(w io.Writer, r *report.Report) {
	fmt.Fprint(w, terminalOf(w).text(blocks{outcome(r), outputs(r), applying(r)}))
}

// Note prints a message that is not part of a report.
func Note(w io.Writer, text string) {
	fmt.Fprintln(w, strings.Join(verbatim{text: text}.lines(), "\n"))
}

// Error prints the one message that says why a job could not be done.
func Error(w io.Writer, e *report.Error) { Note(w, "hone: "+strings.TrimSpace(e.Message)) }
