package main

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// perCheck is how many lines of one check's output are annotated. GitHub shows ten errors of a step.
const perCheck = 3

// An annotation is a message that GitHub shows on the run and, if it has a file, beside that line of the diff.
type annotation struct {
	level, title, message string
	file                  string // from the top of the repository
	line                  int
}

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// String spells a as a workflow command, which is one line whatever it holds.
func (a annotation) String() string {
	properties := "title=" + escapeProperty.Replace(strings.TrimSuffix("hone: "+a.title, ": "))
	if a.file != "" {
		properties += fmt.Sprintf(",file=%s,line=%d", escapeProperty.Replace(a.file), a.line)
	}
	return "::" + a.level + " " + properties + "::" + escapeMessage.Replace(a.message)
}

// annotations lists why a check failed, at the lines that it concerns.
func annotations(r *report.Report, l locator) []annotation {
	if r.Error != nil {
		return []annotation{{level: "error", message: r.Error.Message}}
	}
	p := r.Proof
	if p == nil {
		return nil
	}
	var all []annotation
	for _, f := range r.Findings {
		a := annotation{"error", "slower", f.Summary, l.find(f.File), f.Line}
		if r.Accepts(f) {
			a.level, a.title = "notice", "slower, as accepted"
		}
		all = append(all, a)
	}
	for _, f := range p.PoolMisuse {
		all = append(all, annotation{"error", "a pooled object is misused", f.Summary, l.find(f.File), f.Line})
	}
	all = slices.Concat(all, l.inOutput("tests fail", p.Tests), l.inOutput("data race", p.Race))
	isError := func(a annotation) bool { return a.level == "error" }
	if r.Fails() && !slices.ContainsFunc(all, isError) {
		all = append(all, annotation{level: "error", title: string(p.Outcome), message: p.Summary})
	}
	return all
}

// A locator finds the files that reports and tests name among those of the repository.
type locator struct {
	root, dir string
	tracked   []string
}

func newLocator(ctx context.Context, dir string) locator {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	l := locator{root: variant.Root(ctx, dir), dir: dir}
	out, _ := gocmd.Output(ctx, gocmd.Command(ctx, "git", "-C", l.root, "ls-files", "-z")) // without them, annotations have no place
	l.tracked = strings.Split(string(out), "\x00")
	return l
}

// find returns a file's path in the repository, or "". A test prints only the base name, which will do if one file has it.
func (l locator) find(name string) string {
	if rel, err := filepath.Rel(l.root, gocmd.Resolve(l.dir, name)); err == nil && slices.Contains(l.tracked, filepath.ToSlash(rel)) {
		return filepath.ToSlash(rel)
	}
	if same := slices.DeleteFunc(slices.Clone(l.tracked), func(path string) bool { return filepath.Base(path) != name }); len(same) == 1 {
		return same[0]
	}
	return ""
}

// position matches how the compiler, a test and a stack trace name a line.
var position = regexp.MustCompile(`(?m)^\s*(\S.*?\.go):(\d+)(?::\d+)?(?:: (.*))?`)

// inOutput annotates the first lines of the repository that a failed check printed.
func (l locator) inOutput(title string, check *report.Check) []annotation {
	if check == nil || check.Status != report.Failed {
		return nil
	}
	var all []annotation
	for _, match := range position.FindAllStringSubmatch(check.Output, -1) {
		line, _ := strconv.Atoi(match[2])
		a := annotation{"error", title, strings.TrimSpace(report.Some(check.NewFailures) + "\n" + match[3]), l.find(match[1]), line}
		if a.file != "" && len(all) < perCheck && !slices.Contains(all, a) {
			all = append(all, a)
		}
	}
	return all
}
