package workload

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
)

const (
	maxLineBytes = 64 << 10
	tailLines    = 40
	// marker precedes each of the testing package's own lines under -test.v=test2json.
	marker = "\x16"
)

var (
	topLevelName = regexp.MustCompile(`^(Test|Benchmark|Fuzz|Example)[\pL\pN_]*$`)
	framing      = regexp.MustCompile(`^(?:=== (RUN|PAUSE|CONT|NAME)|--- (PASS|FAIL|SKIP):) +(\S*)`)
	// Newer releases of Go mark errors in the output with these.
	controls = strings.NewReplacer(marker, "", "\x0f", "", "\x0e", "")
)

// A lineWriter splits a child's output into lines, in bounded memory however much it prints.
type lineWriter struct {
	onLine  func(string)
	partial []byte
	recent  []string
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		w.partial = append(w.partial, line...)
		if over := len(w.partial) - maxLineBytes; over > 0 {
			// Results are at the end of a line that the workload left unfinished.
			w.partial = w.partial[over:]
		}
		if bytes.HasSuffix(line, []byte("\n")) {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) == 0 {
		return
	}
	line := strings.TrimRight(string(w.partial), "\r\n")
	w.partial = w.partial[:0]
	if w.onLine != nil {
		w.onLine(line)
	}
	if event, _ := parseEvent(line); event == "" || event == "FAIL" {
		w.recent = append(w.recent, controls.Replace(line))
		w.recent = w.recent[max(0, len(w.recent)-tailLines):]
	}
}

func (w *lineWriter) tail() string { return strings.TrimSpace(strings.Join(w.recent, "\n")) }

// parseEvent reads one of the testing package's lines, such as "--- FAIL: TestX".
// The event is empty for any other line.
func parseEvent(line string) (event, name string) {
	_, framed, ok := strings.Cut(line, marker)
	if !ok {
		return "", ""
	}
	m := framing.FindStringSubmatch(strings.TrimLeft(framed, " "))
	if m == nil {
		return "", ""
	}
	return m[1] + m[2], m[3]
}

// TopLevel returns the function that a test or benchmark belongs to.
func TopLevel(name string) string {
	top, _, _ := strings.Cut(name, "/")
	return top
}

// Exactly returns the -bench or -run pattern that selects one test or benchmark.
func Exactly(name string) string {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return strings.Join(levels, "/")
}

// narrow returns a -bench or -run pattern that selects what pattern does, within some top-level functions only.
func narrow(pattern string, names ...string) string {
	var narrowed []string
	for _, alternative := range splitPattern(pattern, '|') {
		first := splitPattern(alternative, '/')[0]
		for _, name := range names {
			if matched, _ := regexp.MatchString(first, name); matched {
				narrowed = append(narrowed, Exactly(name)+alternative[len(first):])
			}
		}
	}
	return cmp.Or(strings.Join(narrowed, "|"), "^$")
}

// splitPattern cuts a pattern at each separator that is outside brackets.
// The testing package cuts at | first, and then each part at /.
func splitPattern(pattern string, separator byte) []string {
	var parts []string
	start, classes, groups := 0, 0, 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '[':
			classes++
		case c == ']':
			classes = max(0, classes-1)
		case classes > 0:
		case c == '(':
			groups++
		case c == ')':
			groups--
		case c == separator && groups == 0:
			parts, start = append(parts, pattern[start:i]), i+1
		}
	}
	return append(parts, pattern[start:])
}
