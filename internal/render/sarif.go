package render

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/hone/hone/internal/report"
)

const (
	sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	// sourceRoot stands for the top of the repository, from which code hosts resolve paths.
	sourceRoot = "%SRCROOT%"
	// warningShare is the share from which a finding is a warning, and not a note.
	warningShare = 0.05
)

// An object is a JSON object. Its names are those of SARIF 2.1.0.
type object = map[string]any

var causeDescriptions = map[report.Cause]string{
	report.RepeatedSetup:  "Something that never changes is built on every call",
	report.Formatting:     "A format is interpreted on a hot path",
	report.StringBuilding: "A string is built by repeated copying",
	report.Conversion:     "A conversion copies its operand",
	report.Splitting:      "Splitting allocates parts that need not be kept",
	report.Growth:         "A slice, map or buffer is grown and copied repeatedly",
	report.Escape:         "A value moves to the heap",
	report.Allocation:     "Memory is allocated on a hot path",
	report.Copying:        "Much data is copied",
	report.Reflection:     "Reflection is used on a hot path",
	report.Quadratic:      "The cost grows faster than the input",
	report.UnusedWork:     "Work is done whose result is never read",
	report.Contention:     "Goroutines wait for each other",
	report.Syscalls:       "Time is spent in system calls",
	report.RoundTrips:     "A round trip is made for each item",
	report.Leak:           "Memory or goroutines keep growing",
	report.Retention:      "A variable holds much memory",
	report.Sleep:          "A sleep holds up requests",
	report.PoolMisuse:     "A pooled object is misused",
	report.Compute:        "The line is hot, with no known cause",
}

// A sarifRun gathers the results of one report.
type sarifRun struct {
	*report.Report
	rules, results []object
	// seen counts the results that have each fingerprint.
	seen map[string]int
}

func sarif(r *report.Report) object {
	s := &sarifRun{Report: r, rules: []object{}, results: []object{}, seen: map[string]int{}}
	offered := slices.DeleteFunc(slices.Clone(r.Changes), func(c report.Change) bool { return c.Status == report.ChangeRejected })
	for _, f := range r.Findings {
		if f.File == "" {
			continue // GitHub refuses the whole file for one result with no place; it is among the notifications
		}
		result := s.finding(f)
		if i := slices.IndexFunc(offered, func(c report.Change) bool { return answers(c, f) }); i >= 0 {
			s.offer(result, offered[i])
			offered = slices.Delete(offered, i, i+1)
		}
	}
	for _, c := range offered {
		text := imperative(c.Summary) + " " + fate(c).String()
		s.offer(s.result(cmp.Or(c.Rule, string(c.Author)), "A change to hot code", text, report.Location{Function: c.Function, File: c.File, Line: c.Line}), c)
	}
	run := object{
		"tool":        object{"driver": object{"name": "hone", "informationUri": "https://github.com/hone/hone", "rules": s.rules}},
		"invocations": []object{s.invocation()},
		"results":     s.results,
	}
	if r.Root != "" {
		run["originalUriBaseIds"] = object{sourceRoot: object{"uri": strings.TrimSuffix(FileURL(r.Root), "/") + "/"}}
	}
	if r.Verdict != nil {
		run["properties"] = object{"verdict": r.Verdict}
	}
	return object{"$schema": sarifSchema, "version": "2.1.0", "runs": []object{run}}
}

func (s *sarifRun) invocation() object {
	notes := []object{}
	for _, w := range s.Warnings {
		notes = append(notes, object{"level": "warning", "message": message(w.Message), "descriptor": object{"id": w.Code}})
	}
	for _, f := range s.Findings {
		if f.File == "" {
			notes = append(notes, object{"level": "note", "message": message(f.Function + ": " + f.Summary), "descriptor": object{"id": f.Cause}})
		}
	}
	if s.Error != nil {
		notes = append(notes, object{"level": "error", "message": message(s.Error.Message), "descriptor": object{"id": s.Error.Code}})
	}
	return object{"commandLine": report.ShellLine(s.Invocation...), "executionSuccessful": s.Error == nil, "toolExecutionNotifications": notes}
}

func (s *sarifRun) finding(f report.Finding) object {
	text := strings.TrimSpace(stop(weight(f).text) + " " + sentence(f.Summary) + " " + stop(f.Advice))
	result := s.result(string(f.Cause), causeDescriptions[f.Cause], text, report.Location{Function: f.Function, File: f.File, Line: f.Line, Source: f.Source})
	switch {
	case f.Cause == report.PoolMisuse:
		result["level"] = "error"
	case f.Share >= warningShare && !s.Accepts(f):
		result["level"] = "warning"
	}
	if f.Metric != "" {
		result["properties"] = object{"metric": f.Metric, "share": f.Share}
	}
	var related []object
	for i, l := range f.Related {
		if l.File == "" {
			continue
		}
		at := s.location(l)
		at["id"], at["message"] = i+1, message(located(l).String())
		related = append(related, at)
	}
	if related != nil {
		result["relatedLocations"] = related
	}
	attachFix(result, "Rewrite with "+f.Rule+". It has not been tested or measured: hone fix does both.", f.Diff)
	if f.SparePut > 0 {
		deletion := object{"deletedRegion": object{"startLine": f.SparePut, "startColumn": 1, "endLine": f.SparePut + 1, "endColumn": 1}}
		result["fixes"] = []object{{
			"description":     message("Delete the Put, and leave the object to the collector. That ends the misuse, and gives up the reuse."),
			"artifactChanges": []object{{"artifactLocation": s.artifact(f.File), "replacements": []object{deletion}}},
		}}
	}
	return result
}

func (s *sarifRun) result(rule, description, text string, at report.Location) object {
	index := slices.IndexFunc(s.rules, func(r object) bool { return r["id"] == rule })
	if index < 0 {
		index = len(s.rules)
		s.rules = append(s.rules, object{
			"id": rule, "shortDescription": message(cmp.Or(description, rule)), "properties": object{"tags": []string{"performance"}},
			"fullDescription": message(stop(cmp.Or(description, rule)) + " Each result gives the evidence at its line."),
			"help":            message("Follow the advice in the result, or run hone fix. Then hone prove checks that the change is correct and faster."),
		})
	}
	// With no line number in it, the fingerprint follows a finding across edits.
	print := fmt.Sprintf("%.8x", sha256.Sum256([]byte(rule+"\x00"+at.Function+"\x00"+strings.TrimSpace(at.Source))))
	s.seen[print]++
	result := object{
		"ruleId": rule, "ruleIndex": index, "level": "note", "message": message(text), "locations": []object{s.location(at)},
		"partialFingerprints": object{"hone/v1": fmt.Sprintf("%s:%d", print, s.seen[print])},
	}
	s.results = append(s.results, result)
	return result
}

// offer attaches a change. One of a later round was made on top of others, and so comes with them.
func (s *sarifRun) offer(result object, c report.Change) {
	switch {
	case c.Round <= 1:
		attachFix(result, imperative(c.Summary)+" "+fate(c).String(), c.Diff)
	case c.Status == report.ChangeKept && s.Patch != nil:
		attachFix(result, "Apply the whole patch, on which this change builds. "+outcome(s.Report).String(), s.Patch.Diff)
	}
}

func attachFix(result object, description, diff string) {
	var changes []object
	for _, file := range parseDiff(diff) {
		var replacements []object
		for _, e := range file.edits {
			region := object{"startLine": e.first, "startColumn": 1, "endLine": e.end, "endColumn": 1}
			if e.unterminated {
				region = object{"startLine": e.first, "endLine": e.end - 1}
			}
			replacements = append(replacements, object{"deletedRegion": region, "insertedContent": object{"text": e.text}})
		}
		if replacements != nil {
			changes = append(changes, object{"artifactLocation": inRepository(file.path), "replacements": replacements})
		}
	}
	if changes != nil {
		result["fixes"] = []object{{"description": message(description), "artifactChanges": changes}}
	}
}

// location has all four ends of its region, as GitHub requires.
func (s *sarifRun) location(l report.Location) object {
	line, width := max(l.Line, 1), max(len(utf16.Encode([]rune(l.Source))), 1)
	at := object{"physicalLocation": object{
		"artifactLocation": s.artifact(l.File),
		"region":           object{"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 1 + width},
	}}
	if l.Function != "" {
		at["logicalLocations"] = []object{{"fullyQualifiedName": l.Function, "kind": "function"}}
	}
	return at
}

func (s *sarifRun) artifact(file string) object {
	if filepath.IsAbs(file) || strings.HasPrefix(file, "/") {
		return object{"uri": FileURL(file)}
	}
	if rel, err := filepath.Rel(s.Root, filepath.Join(s.Dir, file)); err == nil {
		file = rel
	}
	return inRepository(file)
}

func inRepository(path string) object {
	return object{"uri": (&url.URL{Path: filepath.ToSlash(path)}).String(), "uriBaseId": sourceRoot}
}

// FileURL returns the URL of an absolute path.
func FileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// inert keeps text from being read as a placeholder or a link.
var inert = strings.NewReplacer("{", "{{", "}", "}}", "](", `\](`)

func message(text string) object { return object{"text": inert.Replace(plain.of(text).shown())} }
