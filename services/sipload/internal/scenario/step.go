package scenario

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/services/sipload/internal/posixre"
	"github.com/hone/hone/services/sipload/internal/template"
)

// MaxTimers is the number of response times that a scenario may measure.
const MaxTimers = 64

func (l *loader) step(e *element) Step {
	s := Step{
		Kind: stepKinds[e.name], Line: e.line,
		Transaction: None, AckTransaction: None, LengthVariable: None,

		Condition: l.optionalVariable(e, "condexec"),
		Inverse:   l.flag(e, "condexec_inverse"),
		Next:      l.label(e, "next"),
		Test:      l.optionalVariable(e, "test"),
		Chance:    l.bounded(e, "chance", 1, 1),
		OnTimeout: l.label(e, "ontimeout"),

		StopTimer:   l.timer(e, "rtd"),
		StartTimer:  l.timer(e, "start_rtd"),
		RepeatTimer: l.flag(e, "repeat_rtd"),
		Counter:     intern(&l.Counters, e.get("counter")),

		Hide:      l.flag(e, "hide"),
		BlankLine: e.has("crlf") && e.get("crlf") != "false",
		Display:   e.get("display"),
	}
	switch s.Kind {
	case Send:
		l.send(e, &s)
	case Recv:
		l.recv(e, &s)
	case Pause:
		l.pause(e, &s)
	case SendCommand:
		l.refuse(e, "dest")
		s.Message = l.message(e, template.Command)
	case RecvCommand:
		l.refuse(e, "src")
		l.await(e, &s)
	}
	s.Actions = l.actions(e)
	return s
}

func (l *loader) actions(step *element) (actions []Action) {
	var strays []*element
	for _, child := range step.children {
		switch child.name {
		case "action":
			for _, action := range child.children {
				actions = append(actions, l.action(action))
				l.childless(action)
			}
		case "ereg", "strcmp", "test", "log":
			actions, strays = append(actions, Advisory{l.action(child)}), append(strays, child)
			l.childless(child)
		default:
			l.fail(child.line, "<%s> cannot stand inside <%s> of line %d; only <action> can", child.name, step.name, step.line)
		}
	}
	if len(strays) > 0 {
		l.warn(strays[0].line, "<%s> is outside <action>, so as in SIPp it cannot fail the call", strays[0].name)
	}
	return actions
}

func (l *loader) timer(e *element, attr string) int {
	name := e.get(attr)
	switch name {
	case "false":
		return None
	case "true":
		name = "1"
	}
	id := intern(&l.Timers, name)
	if id >= MaxTimers {
		l.failAttr(e, attr, "a scenario may have at most "+strconv.Itoa(MaxTimers)+" timers")
	}
	return id
}

func (l *loader) message(e *element, compile func(string, template.Scope) (*template.Template, error)) *template.Template {
	if strings.TrimSpace(e.text) == "" {
		l.fail(e.line, "<%s> needs its message inside <![CDATA[ and ]]>", e.name)
	}
	t, err := compile(e.text, l.scope)
	if fault, ok := errors.AsType[*template.Error](err); ok {
		l.fail(e.textLine+fault.Line, "%v", err)
		return new(template.Template)
	}
	return t
}

func (l *loader) send(e *element, s *Step) {
	s.Message = l.message(e, template.Message)
	s.Method, s.Code = s.Message.Method, s.Message.Code
	s.Retransmit, s.Timeout = l.duration(e, "retrans"), l.duration(e, "timeout")
	s.Loss = l.bounded(e, "lost", l.Loss, 100) / 100
	s.Transaction = intern(&l.Transactions, e.get("start_txn"))
	s.AckTransaction = intern(&l.Transactions, e.get("ack_txn"))
	switch {
	case s.Transaction != None && (s.Method == "" || s.Method == "ACK"):
		l.failAttr(e, "start_txn", "only a request other than ACK starts a transaction")
	case s.AckTransaction != None && s.Method != "ACK":
		l.failAttr(e, "ack_txn", "only an ACK acknowledges a transaction")
	}
	intern(&l.methods, s.Method)
}

func (l *loader) await(e *element, s *Step) {
	s.Global = e.get("optional") == "global"
	s.Optional = s.Global || l.flag(e, "optional")
	s.Timeout = l.duration(e, "timeout")
}

func (l *loader) recv(e *element, s *Step) {
	l.await(e, s)
	s.KeepsRoutes, s.KeepsChallenge, s.IgnoresSDP = l.flag(e, "rrs"), l.flag(e, "auth"), l.flag(e, "ignoresdp")
	s.Loss = l.bounded(e, "lost", l.Loss, 100) / 100
	s.Transaction = intern(&l.Transactions, e.get("response_txn"))
	s.AnyOrder = l.flag(e, "any_order") || l.AnyOrder && !e.has("any_order")
	s.Answers = slices.Clip(l.methods)
	isPattern := l.flag(e, "regexp_match")
	switch {
	case e.has("request") == e.has("response") || e.get("request")+e.get("response") == "":
		l.fail(e.line, "<recv> needs either request or response")
	case e.has("request"):
		s.Method = strings.TrimSpace(e.get("request"))
		if isPattern {
			s.Pattern = l.pattern(e, "request")
		}
		if s.Transaction != None {
			l.failAttr(e, "response_txn", "only a response belongs to a transaction")
		}
	case isPattern:
		s.Pattern = l.pattern(e, "response")
	default:
		if s.Code, _ = strconv.Atoi(strings.TrimSpace(e.get("response"))); s.Code < 100 || s.Code > 999 {
			l.failAttr(e, "response", `want a status code, or a pattern with regexp_match="true"`)
		}
	}
}

func (l *loader) pattern(e *element, name string) *regexp.Regexp {
	re, err := posixre.Compile(l.required(e, name))
	if err != nil {
		l.failAttr(e, name, err)
	}
	return re
}

func (l *loader) pause(e *element, s *Step) {
	s.Timewait = e.name == "timewait"
	s.LengthVariable = l.optionalVariable(e, "variable")
	s.Length = l.distribution(e)
	l.flag(e, "sanity_check") // every length is accepted, so there is nothing to turn off
}

// check refuses scenarios that could not run as their authors meant.
func (l *loader) check(root *element) {
	if l.first(Send, Recv) == Nop && !l.UsesTwin() {
		l.fail(root.line, "the scenario neither sends nor receives")
	}
	stopped, answered, started := map[int]bool{None: true}, map[int]bool{None: true}, map[int]bool{None: true}
	for i := range l.Steps {
		s := &l.Steps[i]
		stopped[s.StopTimer] = true
		if s.Kind == Recv {
			answered[s.Transaction] = true
		} else {
			started[s.Transaction] = true
		}
	}
	for i := range l.Steps {
		s, e := &l.Steps[i], l.elements[i]
		switch {
		case i > 0 && l.Steps[i-1].Optional && s.Kind != Recv && s.Kind != RecvCommand:
			l.fail(l.Steps[i-1].Line, "an optional <recv> must be followed by another <recv>, not by <%s> of line %d", e.name, e.line)
		case !stopped[s.StartTimer]:
			l.failAttr(e, "start_rtd", "no step stops this timer with rtd")
		case !answered[s.Transaction]:
			l.failAttr(e, "start_txn", "no <recv> names this transaction in response_txn")
		case !started[s.Transaction]:
			l.failAttr(e, "response_txn", "no <send> starts this transaction with start_txn")
		case !started[s.AckTransaction]:
			l.failAttr(e, "ack_txn", "no <send> starts this transaction with start_txn")
		}
	}
}
