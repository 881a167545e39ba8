// Package render prints reports and progress. No other package of hone prints.
//
// Text, Markdown and HTML share their wording: a report is first built into
// blocks, which each format arranges and prints in its own way.
package render

import (
	"encoding/json"
	"fmt"
	"io"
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
	}
	return report.Errorf("usage", "unknown format %q", format)
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Error prints the one message that says why a job could not be done.
func Error(w io.Writer, e *report.Error) {
	fmt.Fprintln(w, "hone:", strings.Join(verbatim{text: strings.TrimSpace(e.Message)}.lines(), "\n"))
}
