package scenario

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/services/sipload/internal/inject"
	"github.com/hone/hone/services/sipload/internal/media"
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
	File   *inject.File
	Key    *template.Template
}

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

// Stop is <exec int_cmd>.
type Stop uint8

// The internal commands.
const (
	StopCall Stop = iota
	StopGracefully
	StopNow
)

// Play is <exec> with play_pcap_audio, play_pcap_video, play_pcap_image or rtp_stream.
type Play struct {
	Medium media.Medium
	Clip   media.Clip
}

// PauseStream is <exec rtp_stream="pause">, or "resume" if false.
type PauseStream bool

// PlayDigits is <exec play_dtmf>.
type PlayDigits struct {
	Digits *template.Template
	Length time.Duration
}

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
		return Lookup{target(), l.indexedFile(e), l.text(e, "key")}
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
	case "setdest", "closecon", "insert", "replace", "urlencode", "urldecode", "rtp_echo":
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

func (l *loader) indexedFile(e *element) *inject.File {
	f, err := l.Files.Find(l.constant(e, "file"))
	if err != nil {
		l.failAttr(e, "file", err)
	} else if !f.Indexed() {
		l.failAttr(e, "file", "this file has no index: add -infindex FILE FIELD")
	}
	return f
}

// constant reads an attribute that may use -key names.
func (l *loader) constant(e *element, name string) string {
	text, err := template.Constant(l.required(e, name), l.scope)
	if err != nil {
		l.failAttr(e, name, err)
	}
	return text
}

func (l *loader) exec(e *element) Action {
	l.refuse(e, "command", "verify", "rtp_echo")
	if name, ok := e.attr("int_cmd"); ok {
		if _, ok := stops[name]; !ok {
			l.failAttr(e, "int_cmd", "want stop_call, stop_gracefully or stop_now")
		}
		return stops[name]
	}
	l.UsesMedia = true
	switch {
	case e.has("rtp_stream"):
		return l.stream(e)
	case e.has("play_dtmf"):
		return l.digits(e)
	}
	for medium := range media.NumMedia {
		if name := "play_pcap_" + medium.String(); e.has(name) {
			clip, err := media.LoadCapture(l.locate(l.constant(e, name)))
			if err != nil {
				l.failAttr(e, name, err)
			}
			return Play{medium, clip}
		}
	}
	l.fail(e.line, "<exec> needs int_cmd, rtp_stream, play_dtmf, play_pcap_audio, play_pcap_video or play_pcap_image")
	return nil
}

// stream reads rtp_stream="file,loops,payload,codec", of which only the file is required.
func (l *loader) stream(e *element) Action {
	args := append(strings.Split(l.constant(e, "rtp_stream"), ","), "", "", "")
	switch args[0] {
	case "pause", "resume":
		return PauseStream(args[0] == "pause")
	case "apattern", "vpattern", "pauseapattern", "pausevpattern", "resumeapattern", "resumevpattern":
		l.failAttr(e, "rtp_stream", args[0]+" is not supported")
	}
	loops, payload := l.argument(e, "rtp_stream", args[1], 1), l.argument(e, "rtp_stream", args[2], l.Payload)
	clip, err := media.LoadStream(l.locate(args[0]), loops, payload, args[3])
	if err != nil {
		l.failAttr(e, "rtp_stream", err)
	}
	return Play{media.Audio, clip}
}

// digits reads play_dtmf="digits,milliseconds".
func (l *loader) digits(e *element) Action {
	text, length, _ := strings.Cut(e.get("play_dtmf"), ",")
	digits, err := template.Text(text, l.scope)
	if err != nil {
		l.failAttr(e, "play_dtmf", err)
	}
	ms := l.argument(e, "play_dtmf", length, 200)
	if ms < 50 || ms > 2000 {
		l.failAttr(e, "play_dtmf", "a tone lasts from 50 to 2000 milliseconds")
	}
	return PlayDigits{digits, time.Duration(ms) * time.Millisecond}
}

func (l *loader) argument(e *element, attr, text string, otherwise int) int {
	if text = strings.TrimSpace(text); text == "" {
		return otherwise
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		l.failAttr(e, attr, strconv.Quote(text)+" is not a whole number")
	}
	return n
}
