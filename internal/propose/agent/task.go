package agent

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/hone/hone/internal/propose"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

//go:embed task.md.tmpl
var taskText string

var taskTemplate = template.Must(template.New("task").Funcs(template.FuncMap{"percent": percent}).Parse(taskText))

// quotedLines is the most that a task quotes of a refused diff.
const quotedLines = 80

// A task is what the agent is told. Its paths are relative, so that none leads out of the copy.
type task struct {
	Options
	propose.State
	findings  []report.Finding // of one function
	workloads []*record.Workload
	past      []refusal
	limit     time.Duration
}

func (t task) String() string {
	data := map[string]any{
		"First": t.findings[0], "Findings": t.findings, "Listings": t.listings(), "Stale": t.Stale,
		"Commands": t.commands(), "Threshold": t.Threshold, "Limit": t.limit,
	}
	var refused []string
	for _, r := range t.past {
		refused = append(refused, r.why)
		lines := slices.Collect(strings.Lines(r.diff))
		data["LastDiff"] = strings.Join(lines[:min(len(lines), quotedLines)], "")
	}
	data["Refused"] = refused
	var text strings.Builder
	if err := taskTemplate.Execute(&text, data); err != nil {
		panic(err) // the template and its data are ours
	}
	return text.String()
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// listings returns the source of the functions that hold the findings and their evidence, with each line's shares.
func (t task) listings() []string {
	var texts []string
	for _, l := range t.Diagnosis.Listings {
		holds := func(file string, line int) bool {
			return l.File == file && l.Lines[0].Number <= line && line <= l.Lines[len(l.Lines)-1].Number
		}
		if slices.ContainsFunc(t.findings, func(f report.Finding) bool {
			return holds(f.File, f.Line) || slices.ContainsFunc(f.Related, func(at report.Location) bool { return holds(at.File, at.Line) })
		}) {
			texts = append(texts, annotated(l))
		}
	}
	return texts
}

func annotated(l report.Listing) string {
	var text strings.Builder
	fmt.Fprintf(&text, "// %s\n", l.File)
	for _, line := range l.Lines {
		var shares []string
		for _, metric := range []report.Metric{report.CPU, report.AllocObjects, report.AllocSpace, report.Mutex, report.Block} {
			if share := line.Shares[metric]; share >= 0.01 {
				shares = append(shares, percent(share)+" of "+metric.Name())
			}
		}
		fmt.Fprintf(&text, "%4d  %s", line.Number, strings.TrimRight(line.Text, "\r"))
		if shares != nil {
			text.WriteString("    <== " + strings.Join(shares, ", "))
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// commands returns the command lines that run the workloads.
func (t task) commands() []string {
	flags := slices.DeleteFunc(t.Code.Flags(), func(flag string) bool { return !strings.HasPrefix(flag, "-tags=") })
	var lines []string
	for _, w := range t.workloads[:min(len(t.workloads), 3)] {
		switch w.Origin {
		case record.FromBenchmark:
			lines = append(lines, report.ShellLine(slices.Concat([]string{"go", "test"}, flags, []string{"-run=^$", "-bench=" + workload.Exactly(w.Name), "-benchmem", w.Package})...))
		case record.FromProgram:
			line := report.ShellLine(slices.Concat([]string{"go", "run"}, flags, []string{w.Package}, t.Args)...)
			if t.Load != "" {
				line += "  # under the load of: " + report.Redact(t.Load)
			}
			lines = append(lines, strings.ReplaceAll(line, t.Code.Dir()+string(filepath.Separator), ""))
		}
	}
	return lines
}
