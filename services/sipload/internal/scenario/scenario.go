// Package scenario loads SIPp's XML scenarios into steps that are ready to run.
//
// It accepts files as people write them, well-formed or not. What it cannot run it
// refuses by name, and every error gives the line.
package scenario

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/services/sipload/internal/stats"
	"github.com/hone/hone/services/sipload/internal/template"
)

// None stands for an absent step, variable, timer, counter or transaction.
const None = -1

// Scenario is a loaded scenario. Running it does not change it.
type Scenario struct {
	Name  string
	Steps []Step
	// Variables, Timers, Counters and Transactions are numbered by their place here.
	Variables                      []Variable
	Timers, Counters, Transactions []string
	// TimerRanges and LengthRanges are the repartitions, in milliseconds.
	TimerRanges, LengthRanges []int
	// OnUnexpected is the step of the label _unexp.main, or None. The two variables
	// receive the step that was interrupted, and the end of its pause.
	OnUnexpected, ReturnVariable, PausedVariable int
	// UsesMedia says whether any step plays RTP.
	UsesMedia bool
	// SetsDestination says whether any step has <setdest>.
	SetsDestination bool
	// Warnings are about text that has no effect, such as a misspelled attribute.
	Warnings []string
}

// Variable is a named value.
type Variable struct {
	Name  string
	Scope Scope
}

// Scope says who shares a variable.
type Scope uint8

// The scopes.
const (
	PerCall Scope = iota
	PerUser
	Global
)

// Kind is what a step does.
type Kind uint8

// The kinds of step.
const (
	Send Kind = iota
	Recv
	Pause
	Nop
	SendCommand
	RecvCommand
)

// Step is one numbered element of a scenario.
type Step struct {
	Kind Kind
	Line int

	// Message is what a Send or a SendCommand sends.
	Message *template.Template
	// Retransmit is the first gap between copies of a Send; 0 sends it once.
	Retransmit time.Duration

	// Method or Code is what a Send sends or a Recv awaits. A Pattern overrides both.
	Method  string
	Code    int
	Pattern *regexp.Regexp
	// Answers lists the methods whose responses a Recv accepts: those sent earlier in the file.
	Answers []string
	// Optional steps may be passed over. Global ones also match after the call has moved on.
	Optional, Global bool
	// AnyOrder lets the message of a Recv overtake those of earlier steps.
	AnyOrder                    bool
	KeepsRoutes, KeepsChallenge bool
	IgnoresSDP                  bool
	Timeout                     time.Duration
	// Transaction is the one that a Send starts, or that a Recv's response must belong to.
	Transaction int
	// AckTransaction is the one that a Send acknowledges.
	AckTransaction int
	// Loss is the share of messages to drop on purpose, from 0 to 1.
	Loss float64

	// A Pause lasts for the milliseconds in LengthVariable, or else for a sample of Length.
	Length         Distribution
	LengthVariable int
	// Timewait marks a Pause that a closed connection does not fail.
	Timewait bool

	// Condition is a variable that must be set, or unset if Inverse, for the step to run.
	Condition int
	Inverse   bool
	// The call goes to Next if Test is None or set, with probability Chance.
	Next, Test int
	Chance     float64
	OnTimeout  int

	StartTimer, StopTimer int
	RepeatTimer           bool
	Counter               int
	Actions               []Action

	// Hide, BlankLine and Display affect only the screen.
	Hide, BlankLine bool
	Display         string
}

// first returns the kind of the first step that is of one of two kinds, or Nop.
func (s *Scenario) first(a, b Kind) Kind {
	for i := range s.Steps {
		if kind := s.Steps[i].Kind; kind == a || kind == b {
			return kind
		}
	}
	return Nop
}

// Global returns the number of a global variable, or None.
func (s *Scenario) Global(name string) int { return slices.Index(s.Variables, Variable{name, Global}) }

// IsClient reports whether the scenario sends a SIP message before it receives one.
func (s *Scenario) IsClient() bool { return s.first(Send, Recv) == Send }

// UsesTwin reports whether the scenario exchanges 3PCC commands.
func (s *Scenario) UsesTwin() bool { return s.first(SendCommand, RecvCommand) != Nop }

// AwaitsTwin reports whether this side listens for its 3PCC twin.
func (s *Scenario) AwaitsTwin() bool { return s.first(SendCommand, RecvCommand) == RecvCommand }

// Trigger returns the kind of step that begins a call: Recv or RecvCommand if calls
// arrive, and Send or SendCommand if they are placed.
func (s *Scenario) Trigger() Kind {
	for i := range s.Steps {
		if kind := s.Steps[i].Kind; kind != Pause && kind != Nop {
			return kind
		}
	}
	return Send
}

// PlacesCalls reports whether calls begin at a rate, and not when something arrives.
func (s *Scenario) PlacesCalls() bool { return s.Trigger() == Send || s.Trigger() == SendCommand }

// Registers reports whether the scenario sends a REGISTER and awaits a request, so that it can be called.
func (s *Scenario) Registers() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Kind == Send && step.Method == "REGISTER" }) &&
		slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Kind == Recv && step.Method != "" })
}

// SharesVariables reports whether any variable is Global or User.
func (s *Scenario) SharesVariables() bool {
	return slices.ContainsFunc(s.Variables, func(v Variable) bool { return v.Scope != PerCall })
}

// PauseTotal returns the sum of the pauses, taking a long sample of those that vary.
func (s *Scenario) PauseTotal() time.Duration {
	var total time.Duration
	for i := range s.Steps {
		if step := &s.Steps[i]; step.Kind == Pause && step.LengthVariable == None {
			total += Milliseconds(step.Length(0.99))
		}
	}
	return total
}

// Shape returns the shape of the scenario's statistics.
func (s *Scenario) Shape() stats.Shape {
	return stats.Shape{
		Steps: len(s.Steps), Named: len(s.Counters), Timers: len(s.Timers),
		TimerRanges: s.TimerRanges, LengthRanges: s.LengthRanges,
	}
}

// Milliseconds converts a scenario's number to a duration of at most a year.
func Milliseconds(ms float64) time.Duration {
	if !(ms > 0) {
		return 0
	}
	return time.Duration(min(ms, 365*24*3600e3) * float64(time.Millisecond))
}

// Name returns what the screen and the counts file call the step.
func (s *Step) Name() string {
	switch {
	case s.Kind != Send && s.Kind != Recv:
		return [...]string{Pause: "Pause", Nop: "Nop", SendCommand: "SendCmd", RecvCommand: "RecvCmd"}[s.Kind]
	case s.Method != "":
		return s.Method
	case s.Pattern != nil:
		return strings.TrimPrefix(s.Pattern.String(), "(?s)")
	}
	return strconv.Itoa(s.Code)
}
