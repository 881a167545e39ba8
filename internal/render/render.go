// Package render prints reports and progress. No other package of hone prints.
package render

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/hone/hone/internal/report"
)

// Write prints r in a format.
func Write(w io.Writer, format string, r *report.Report) error {
	switch format {
	case "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r)
	case "text":
		t := new(text)
		t.report(r)
		_, err := io.WriteString(w, t.String())
		return err
	}
	return report.Errorf("usage", "unknown format %q", format)
}

// Error prints the one message that says why a job could not be done.
func Error(w io.Writer, e *report.Error) {
	fmt.Fprintln(w, "hone:", strings.TrimSpace(e.Message))
}
