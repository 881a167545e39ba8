package scenario

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/services/sipload/internal/inject"
	"github.com/hone/hone/services/sipload/internal/media"
	"github.com/hone/hone/services/sipload/internal/template"
	"github.com/hone/hone/services/sipload/internal/textfile"
)

const maxFileSize = 16 << 20

// Options are the parts of the command line that a scenario depends on.
type Options struct {
	Keys  map[string]string
	Files inject.Files
	// Pause is the length of a pause that gives none.
	Pause time.Duration
	// Loss is the percentage of messages dropped at steps that give none.
	Loss float64
	// Payload is the RTP payload type of an rtp_stream that gives none.
	Payload int
	// AnyOrder is the any_order of a <recv> that gives none.
	AnyOrder bool

	// standIns are played in place of captures that are missing.
	standIns map[string]media.Clip
}

// Load reads the scenario at path.
func Load(path string, options Options) (*Scenario, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, options)
}

// Parse loads a scenario from its text, whose lines end in LF. The path appears in
// errors, and media files are looked for beside it.
func Parse(path, text string, options Options) (*Scenario, error) {
	root, err := parseMarkup(text)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	l := &loader{Options: options, path: path, labels: make(map[string]int), variables: make(map[string]int)}
	l.scope = template.Scope{Keys: options.Keys, Files: options.Files, Variable: l.variable, ReadFile: func(name string) ([]byte, error) {
		return textfile.ReadBytes(l.locate(name), maxFileSize)
	}}
	if l.load(root); l.err != nil {
		return nil, fmt.Errorf("%s:%w", path, l.err)
	}
	return &l.Scenario, nil
}

// loader builds a Scenario. It keeps the first error and carries on, so that reading
// an attribute needs no check of its own.
type loader struct {
	Scenario
	Options
	path      string
	scope     template.Scope
	elements  []*element // of each step
	labels    map[string]int
	variables map[string]int
	methods   []string // sent so far
	err       error
}

func (l *loader) fail(line int, format string, args ...any) {
	if l.err == nil {
		l.err = errorAt(line, format, args...)
	}
}

func (l *loader) warn(line int, format string, args ...any) {
	l.Warnings = append(l.Warnings, fmt.Sprintf("%s:%v", l.path, errorAt(line, format, args...)))
}

// failAttr reports a fault in an attribute's value.
func (l *loader) failAttr(e *element, name string, cause any) {
	l.fail(e.lineOf(name), "<%s> %s=%q: %v", e.name, name, e.get(name), cause)
}

var stepKinds = map[string]Kind{
	"send": Send, "recv": Recv, "pause": Pause, "timewait": Pause, "nop": Nop,
	"sendCmd": SendCommand, "recvCmd": RecvCommand,
}

func (l *loader) load(root *element) {
	if root.name != "scenario" {
		l.fail(root.line, "the first element is <%s>, not <scenario>", root.name)
	}
	l.Name = root.get("name")
	for _, e := range root.children {
		if _, ok := stepKinds[e.name]; ok {
			l.elements = append(l.elements, e)
		} else {
			l.declare(e)
		}
	}
	for _, e := range l.elements {
		l.Steps = append(l.Steps, l.step(e))
	}
	l.OnUnexpected = lookUp(l.labels, "_unexp.main")
	l.ReturnVariable = lookUp(l.variables, "_unexp.retaddr")
	l.PausedVariable = lookUp(l.variables, "_unexp.pausedaddr")
	l.check(root)
	for _, e := range root.children {
		l.warnUnread(e)
	}
}

func lookUp(numbers map[string]int, name string) int {
	if n, ok := numbers[name]; ok {
		return n
	}
	return None
}

func (l *loader) declare(e *element) {
	switch e.name {
	case "label":
		id := l.required(e, "id")
		if _, ok := l.labels[id]; ok {
			l.failAttr(e, "id", "this label is already defined")
		}
		l.labels[id] = len(l.elements)
	case "Reference":
		l.variableList(e, "variables")
	case "Global":
		l.share(e, Global)
	case "User":
		l.share(e, PerUser)
	case "ResponseTimeRepartition":
		l.TimerRanges = l.ranges(e)
	case "CallLengthRepartition":
		l.LengthRanges = l.ranges(e)
	case "init", "DefaultMessage":
		l.fail(e.line, "<%s> is not supported", e.name)
	default:
		l.fail(e.line, "unknown element <%s>", e.name)
	}
	l.childless(e)
}

func (l *loader) childless(e *element) {
	if len(e.children) > 0 {
		l.fail(e.children[0].line, "<%s> cannot stand inside <%s> of line %d", e.children[0].name, e.name, e.line)
	}
}

func (l *loader) share(e *element, scope Scope) {
	for _, id := range l.variableList(e, "variables") {
		l.Variables[id].Scope = scope
	}
}

func (l *loader) ranges(e *element) []int {
	var bounds []int
	for _, text := range splitList(l.required(e, "value")) {
		n, err := strconv.Atoi(text)
		if err != nil || n < 0 {
			l.failAttr(e, "value", "want milliseconds, separated by commas")
		}
		bounds = append(bounds, n)
	}
	slices.Sort(bounds)
	return bounds
}

func (l *loader) warnUnread(e *element) {
	for _, a := range e.attrs {
		if !a.read {
			l.warn(a.line, "<%s> has no use for the attribute %s", e.name, a.name)
		}
	}
	for _, child := range e.children {
		l.warnUnread(child)
	}
}

// locate looks for a file beside the scenario, then in the working directory.
func (l *loader) locate(name string) string {
	beside := filepath.Join(filepath.Dir(l.path), name)
	if _, err := os.Stat(beside); filepath.IsAbs(name) || errors.Is(err, fs.ErrNotExist) {
		return name
	}
	return beside
}

func (l *loader) required(e *element, name string) string {
	if !e.has(name) {
		l.fail(e.line, "<%s> needs the attribute %s", e.name, name)
	}
	return e.get(name)
}

// refuse fails if e has any of the attributes.
func (l *loader) refuse(e *element, names ...string) {
	for _, name := range names {
		if e.has(name) {
			l.failAttr(e, name, "this attribute is not supported")
		}
	}
}

func (l *loader) flag(e *element, name string) bool {
	value, ok := e.attr(name)
	if value = strings.ToLower(value); ok && value != "true" && value != "false" {
		l.failAttr(e, name, "want true or false")
	}
	return value == "true"
}

func (l *loader) number(e *element, name string, otherwise float64) float64 {
	value, ok := e.attr(name)
	if !ok {
		return otherwise
	}
	if value = strings.TrimSpace(value); value == "" {
		return 0
	}
	n, err := strconv.ParseFloat(value, 64)
	if err != nil || math.IsNaN(n) {
		l.failAttr(e, name, "want a number")
	}
	return n
}

func (l *loader) bounded(e *element, name string, otherwise, limit float64) float64 {
	n := l.number(e, name, otherwise)
	if n < 0 {
		l.failAttr(e, name, "cannot be negative")
	} else if n > limit {
		l.failAttr(e, name, fmt.Sprint("cannot be more than ", limit))
	}
	return n
}

func (l *loader) duration(e *element, name string) time.Duration {
	return Milliseconds(l.bounded(e, name, 0, math.MaxFloat64))
}

func (l *loader) label(e *element, name string) int {
	id, ok := e.attr(name)
	if !ok {
		return None
	}
	if _, ok := l.labels[id]; !ok {
		l.failAttr(e, name, "no label has this id")
	}
	return lookUp(l.labels, id)
}

func (l *loader) variable(name string) int {
	if _, ok := l.variables[name]; !ok {
		l.variables[name] = len(l.Variables)
		l.Variables = append(l.Variables, Variable{Name: name})
	}
	return l.variables[name]
}

func (l *loader) optionalVariable(e *element, name string) int {
	if !e.has(name) {
		return None
	}
	return l.requiredVariable(e, name)
}

func (l *loader) requiredVariable(e *element, name string) int {
	return l.variable(strings.TrimSpace(l.required(e, name)))
}

func (l *loader) variableList(e *element, name string) []int {
	var ids []int
	for _, variable := range splitList(l.required(e, name)) {
		ids = append(ids, l.variable(variable))
	}
	return ids
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || strings.ContainsRune(space, r) })
}

// intern returns the place of name in names, adding it if need be. An empty name is None.
func intern(names *[]string, name string) int {
	if name != "" && !slices.Contains(*names, name) {
		*names = append(*names, name)
	}
	return slices.Index(*names, name)
}

// text compiles an attribute that may hold keywords.
func (l *loader) text(e *element, name string) *template.Template {
	t, err := template.Text(l.required(e, name), l.scope)
	if err != nil {
		l.failAttr(e, name, err)
	}
	return t
}
