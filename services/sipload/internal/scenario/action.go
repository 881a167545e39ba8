package scenario

import (
	"regexp"

	"github.com/hone/hone/services/sipload/internal/inject"
	"github.com/hone/hone/services/sipload/internal/template"
)

// Action is one of the types below. Their int fields are numbers of variables.
type Action any

// Check says which outcome of an action fails the call.
type Check uint8

// The checks.
const (
	NoCheck Check = iota
	MustHold
	MustNotHold
)

// Operand is a variable, or else Constant.
type Operand struct {
	Variable int
	Constant float64
}

// Area is what a Search looks at.
type Area uint8

// The areas.
const (
	InMessage Area = iota
	InHeader
	InBody
	InVariable
)

// Search is <ereg>: it stores a match and then its groups.
type Search struct {
	Pattern *regexp.Regexp
	In      Area
	// Header finds where the line to search begins; Occurrence counts from 1.
	Header               string
	Occurrence           int
	AtLineStart, AnyCase bool
	Variable             int
	Targets              []int
	Check                Check
}

// Compute is <assign>, <add>, <subtract>, <multiply> or <divide>.
type Compute struct {
	Target  int
	Operand Operand
	Apply   func(old, operand float64) float64
}

// Compare is <test>.
type Compare struct {
	Target, Left int
	Right        Operand
	Holds        func(left, right float64) bool
	Check        Check
}

// CompareText is <strcmp>. It compares Left with Right, or else with Constant.
type CompareText struct {
	Target, Left, Right int
	Constant            string
	Check               Check
}

// SetText is <assignstr>.
type SetText struct {
	Target int
	Value  *template.Template
}

// ToNumber is <todouble>.
type ToNumber struct{ Target, Source int }

// Trim is <trim>.
type Trim struct{ Target int }

// Sample is <sample>, and <index> too, which is a constant.
type Sample struct {
	Target int
	From   Distribution
}

// TimeOfDay is <gettimeofday>.
type TimeOfDay struct{ Seconds, Microseconds int }

// Lookup is <lookup>: it stores the row of an indexed injection file.
type Lookup struct {
	Target int
	// File names one of Files.
	File, Key *template.Template
	Files     inject.Files
}

// SetDestination is <setdest>.
type SetDestination struct{ Host, Port, Protocol *template.Template }

// Advisory is an action that stands outside <action>. SIPp passes over those, and suites
// pass with checks there that do not hold, so a failed one is only a warning.
type Advisory struct{ Action Action }

// VerifyAuth is <verifyauth>.
type VerifyAuth struct {
	Target             int
	Username, Password *template.Template
}

// Log is <log>.
type Log struct{ Message *template.Template }

// Warn is <warning>, or <error> if Fatal.
type Warn struct {
	Message *template.Template
	Fatal   bool
}

// Jump is <jump>: it goes to a step by number.
type Jump struct{ To Operand }

// RestorePause is <pauserestore>: the next pause ends when the interrupted one would have.
type RestorePause struct{ Until Operand }

var (
	arithmetic = map[string]func(a, b float64) float64{
		"assign":   func(_, b float64) float64 { return b },
		"add":      func(a, b float64) float64 { return a + b },
		"subtract": func(a, b float64) float64 { return a - b },
		"multiply": func(a, b float64) float64 { return a * b },
		"divide":   func(a, b float64) float64 { return a / b },
	}
	comparisons = map[string]func(a, b float64) bool{
		"equal":              func(a, b float64) bool { return a == b },
		"not_equal":          func(a, b float64) bool { return a != b },
		"greater_than":       func(a, b float64) bool { return a > b },
		"less_than":          func(a, b float64) bool { return a < b },
		"greater_than_equal": func(a, b float64) bool { return a >= b },
		"less_than_equal":    func(a, b float64) bool { return a <= b },
	}
	areas = map[string]Area{"": InMessage, "msg": InMessage, "hdr": InHeader, "body": InBody, "var": InVariable}
	stops = map[string]Stop{"stop_call": StopCall, "stop_gracefully": StopGracefully, "stop_now": StopNow}
)

func (l *loader) action(e *element) Action {
	target := func() int { return l.requiredVariable(e, "assign_to") }
	switch e.name {
	case "ereg":
		return l.search(e)
	case "assign", "add", "subtract", "multiply", "divide":
		a := Compute{target(), l.operand(e, "variable"), arithmetic[e.name]}
		if e.name == "divide" && a.Operand == (Operand{Variable: None}) {
			l.failAttr(e, "value", "division by zero")
		}
		return a
	case "test":
		return l.compare(e)
	case "strcmp":
		l.oneOf(e, "value", "variable2")
		return CompareText{l.optionalVariable(e, "assign_to"), l.requiredVariable(e, "variable"), l.optionalVariable(e, "variable2"), e.get("value"), l.checkIt(e)}
	case "assignstr":
		return SetText{target(), l.text(e, "value")}
	case "todouble":
		return ToNumber{target(), l.requiredVariable(e, "variable")}
	case "trim":
		return Trim{target()}
	case "sample":
		l.required(e, "distribution")
		return Sample{target(), l.distribution(e)}
	case "index":
		return Sample{target(), fixed(float64(len(l.Steps)))}
	case "gettimeofday":
		if ids := l.variableList(e, "assign_to"); len(ids) == 2 {
			return TimeOfDay{ids[0], ids[1]}
		}
		l.failAttr(e, "assign_to", "want two variables, for the seconds and the microseconds")
	case "lookup":
		return l.lookup(e)
	case "setdest":
		l.SetsDestination = true
		return SetDestination{l.text(e, "host"), l.text(e, "port"), l.text(e, "protocol")}
	case "verifyauth":
		return VerifyAuth{target(), l.text(e, "username"), l.text(e, "password")}
	case "log":
		return Log{l.text(e, "message")}
	case "warning", "error":
		return Warn{l.text(e, "message"), e.name == "error"}
	case "jump":
		return Jump{l.operand(e, "variable")}
	case "pauserestore":
		return RestorePause{l.operand(e, "variable")}
	case "exec":
		return l.exec(e)
	case "closecon", "insert", "replace", "urlencode", "urldecode", "rtp_echo":
		l.fail(e.line, "the action <%s> is not supported", e.name)
	default:
		l.fail(e.line, "unknown action <%s>", e.name)
	}
	return nil
}

func (l *loader) oneOf(e *element, a, b string) {
	if e.has(a) == e.has(b) {
		l.fail(e.line, "<%s> needs either %s or %s", e.name, a, b)
	}
}

func (l *loader) operand(e *element, variable string) Operand {
	l.oneOf(e, "value", variable)
	return Operand{l.optionalVariable(e, variable), l.number(e, "value", 0)}
}

func (l *loader) checkIt(e *element) Check {
	switch must, mustNot := l.flag(e, "check_it"), l.flag(e, "check_it_inverse"); {
	case must && mustNot:
		l.fail(e.line, "<%s> cannot have both check_it and check_it_inverse", e.name)
	case must:
		return MustHold
	case mustNot:
		return MustNotHold
	}
	return NoCheck
}

func (l *loader) search(e *element) *Search {
	a := &Search{Pattern: l.pattern(e, "regexp"), Check: l.checkIt(e), Variable: None}
	if e.has("assign_to") {
		a.Targets = l.variableList(e, "assign_to")
	}
	var ok bool
	if a.In, ok = areas[e.get("search_in")]; !ok {
		l.failAttr(e, "search_in", "want msg, hdr, body or var")
	}
	switch a.In {
	case InHeader:
		if a.Header = l.required(e, "header"); a.Header == "" {
			l.failAttr(e, "header", "cannot be empty")
		}
		a.Occurrence = max(1, int(l.bounded(e, "occurrence", l.bounded(e, "occurence", 1, 1e6), 1e6))) //nolint:misspell // SIPp's spelling
		a.AtLineStart, a.AnyCase = l.flag(e, "start_line"), l.flag(e, "case_indep")
	case InVariable:
		a.Variable = l.requiredVariable(e, "variable")
	}
	return a
}

func (l *loader) compare(e *element) Compare {
	a := Compare{
		l.optionalVariable(e, "assign_to"), l.requiredVariable(e, "variable"), l.operand(e, "variable2"),
		comparisons[l.required(e, "compare")], l.checkIt(e),
	}
	if a.Holds == nil {
		l.failAttr(e, "compare", "want equal, not_equal, greater_than, less_than, greater_than_equal or less_than_equal")
	}
	return a
}

func (l *loader) lookup(e *element) Lookup {
	if name, err := template.Constant(e.get("file"), l.scope); err == nil { // otherwise each call finds its own
		if _, err := l.Files.FindIndexed(name); err != nil {
			l.failAttr(e, "file", err)
		}
	}
	return Lookup{l.requiredVariable(e, "assign_to"), l.text(e, "file"), l.text(e, "key"), l.Files}
}

// constant reads an attribute that may use -key names.
func (l *loader) constant(e *element, name string) string {
	text, err := template.Constant(l.required(e, name), l.scope)
	if err != nil {
		l.failAttr(e, name, err)
	}
	return text
}
