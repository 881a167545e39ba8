package agent

import (
	"fmt"
	"go/ast"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

// The limits on the functions that are quoted because a hot line calls them.
const (
	maxCallees     = 3
	maxCalleeBytes = 2000
)

// listings returns the source of the functions that hold the findings and their evidence, and of what their hot lines call.
func (t task) listings() []string {
	var texts []string
	for _, l := range t.Diagnosis.Listings {
		holds := func(file string, line int) bool {
			return l.File == file && l.Lines[0].Number <= line && line <= l.Lines[len(l.Lines)-1].Number
		}
		if slices.ContainsFunc(t.findings, func(f report.Finding) bool {
			return holds(f.File, f.Line) || slices.ContainsFunc(f.Related, func(at report.Location) bool { return holds(at.File, at.Line) })
		}) {
			texts = append(append(texts, annotated(l)), t.callees(l)...)
		}
	}
	return texts
}

func annotated(l report.Listing) string {
	var text strings.Builder
	fmt.Fprintf(&text, "// %s\n", l.File)
	for i, line := range l.Lines {
		if i > 0 && line.Number > l.Lines[i-1].Number+1 {
			text.WriteString("      ...\n")
		}
		var shares []string
		for _, metric := range []report.Metric{report.CPU, report.AllocObjects, report.AllocSpace, report.Mutex, report.Block} {
			if share := line.Shares[metric]; share >= 0.01 {
				shares = append(shares, report.Percent(share)+" of "+metric.Name())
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

// callees returns the short functions of the listing's package that its hot lines call by name.
func (t task) callees(l report.Listing) (texts []string) {
	var hot string
	for _, line := range l.Lines[1:] {
		if line.Shares[report.CPU] >= leastShare || line.Shares[report.AllocObjects] >= leastShare {
			hot += " " + strings.Join(strings.Fields(line.Text), " ")
		}
	}
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(t.Code.Path(l.File)), "*.go"))
	for _, path := range files {
		content, _ := t.Code.ReadFile(path) // one that cannot be read declares nothing
		if protection(path, content) != "" {
			continue
		}
		file := source.ParseFile(path, content)
		for _, decl := range file.Syntax.Decls {
			fn, ok := decl.(*ast.FuncDecl)
			if !ok || !calls(hot, fn) || fn.End()-fn.Pos() > maxCalleeBytes || len(texts) == maxCallees {
				continue
			}
			name := filepath.ToSlash(filepath.Join(filepath.Dir(l.File), filepath.Base(path)))
			texts = append(texts, fmt.Sprintf("// %s:%d, called above\n%s\n", name, file.TrueLine(fn.Pos()), file.Source(fn)))
		}
	}
	return texts
}

// calls reports whether some text seems to call a function.
func calls(text string, fn *ast.FuncDecl) bool {
	before := `[^\w.]`
	if fn.Recv != nil {
		before = `\.`
	}
	return regexp.MustCompile(before + regexp.QuoteMeta(fn.Name.Name) + `\(`).MatchString(text)
}
