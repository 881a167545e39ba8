package agent

import (
	_ "embed"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
	"time"

	"golang.org/x/mod/modfile"

	"github.com/hone/hone/internal/propose"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

//go:embed task.md.tmpl
var taskText string

var taskTemplate = template.Must(template.New("task").Funcs(template.FuncMap{"percent": report.Percent}).Parse(taskText))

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
		"First": t.findings[0], "Findings": t.mainFindings(), "Listings": t.listings(), "Go": t.goVersion(), "Stale": t.Stale,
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

// mainFindings leaves out the small findings, and the evidence that the listing already shows.
func (t task) mainFindings() (main []report.Finding) {
	for i, f := range t.findings {
		if i == 0 || f.Share >= leastShare {
			f.Related = slices.DeleteFunc(slices.Clone(f.Related), func(at report.Location) bool { return at.Function == f.Function && at.Share > 0 })
			main = append(main, f)
		}
	}
	return main
}

// goVersion returns the release whose language and library the finding's module may use, if it names one.
func (t task) goVersion() string {
	for dir := t.Code.Path(t.findings[0].File); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if text, err := t.Code.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			if module, err := modfile.ParseLax("go.mod", text, nil); err == nil && module.Go != nil {
				return module.Go.Version
			}
			break
		}
	}
	return ""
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
