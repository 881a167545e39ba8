// Package stats holds the counts and timings of a run, as plain data.
//
// Each event loop writes a [Set] of its own without synchronization. A reader adds
// the sets up, and subtracts an earlier sum to learn about a period.
package stats

// Counter names one of a run's counts.
type Counter int

// The counters. From CannotSend to StrcmpShouldNotMatch they are the causes of failure,
// and up to WatchdogMinor they are in the order of SIPp's statistics file.
const (
	Incoming Counter = iota
	Outgoing
	Successful
	Failed

	CannotSend
	MaxRetransmissions
	TCPConnect
	TCPClosed
	UnexpectedMessage
	CallRejected
	CommandNotSent
	RegexpDoesNotMatch
	RegexpShouldNotMatch
	RegexpHeaderNotFound
	OutboundCongestion
	TimeoutOnRecv
	TimeoutOnSend
	TestDoesNotMatch
	TestShouldNotMatch
	StrcmpDoesNotMatch
	StrcmpShouldNotMatch

	OutOfCall
	DeadCall
	Retransmissions
	AutoAnswered
	Warnings
	FatalErrors
	WatchdogMajor
	WatchdogMinor

	MessagesSent
	MessagesReceived
	Malformed
	// StartsLate counts calls that began over a tenth of a second after their time.
	StartsLate
	// StartsMissed counts calls given up because the tester was over a second behind.
	StartsMissed
	// StartsLimited counts calls not begun because the limit of open calls was reached.
	StartsLimited
	// SocketDrops counts datagrams that the kernel dropped before the tester read them.
	SocketDrops

	NumCounters
)

// The range of the causes of failure.
const (
	FirstFailure = CannotSend
	LastFailure  = StrcmpShouldNotMatch
)

var counterNames = [NumCounters]struct{ column, key string }{
	Incoming:             {"IncomingCall", "incoming_calls"},
	Outgoing:             {"OutgoingCall", "outgoing_calls"},
	Successful:           {"SuccessfulCall", "successful_calls"},
	Failed:               {"FailedCall", "failed_calls"},
	CannotSend:           {"FailedCannotSendMessage", "cannot_send"},
	MaxRetransmissions:   {"FailedMaxUDPRetrans", "max_retransmissions"},
	TCPConnect:           {"FailedTcpConnect", "tcp_connect"},
	TCPClosed:            {"FailedTcpClosed", "tcp_closed"},
	UnexpectedMessage:    {"FailedUnexpectedMessage", "unexpected_message"},
	CallRejected:         {"FailedCallRejected", "call_rejected"},
	CommandNotSent:       {"FailedCmdNotSent", "command_not_sent"},
	RegexpDoesNotMatch:   {"FailedRegexpDoesntMatch", "regexp_does_not_match"},
	RegexpShouldNotMatch: {"FailedRegexpShouldntMatch", "regexp_should_not_match"},
	RegexpHeaderNotFound: {"FailedRegexpHdrNotFound", "regexp_header_not_found"},
	OutboundCongestion:   {"FailedOutboundCongestion", "outbound_congestion"},
	TimeoutOnRecv:        {"FailedTimeoutOnRecv", "receive_timeout"},
	TimeoutOnSend:        {"FailedTimeoutOnSend", "send_timeout"},
	TestDoesNotMatch:     {"FailedTestDoesntMatch", "test_does_not_match"},
	TestShouldNotMatch:   {"FailedTestShouldntMatch", "test_should_not_match"},
	StrcmpDoesNotMatch:   {"FailedStrcmpDoesntMatch", "strcmp_does_not_match"},
	StrcmpShouldNotMatch: {"FailedStrcmpShouldntMatch", "strcmp_should_not_match"},
	OutOfCall:            {"OutOfCallMsgs", "out_of_call_messages"},
	DeadCall:             {"DeadCallMsgs", "dead_call_messages"},
	Retransmissions:      {"Retransmissions", "retransmissions"},
	AutoAnswered:         {"AutoAnswered", "auto_answered"},
	Warnings:             {"Warnings", "warnings"},
	FatalErrors:          {"FatalErrors", "fatal_errors"},
	WatchdogMajor:        {"WatchdogMajor", "major_stalls"},
	WatchdogMinor:        {"WatchdogMinor", "minor_stalls"},
	MessagesSent:         {key: "messages_sent"},
	MessagesReceived:     {key: "messages_received"},
	Malformed:            {key: "malformed_messages"},
	StartsLate:           {key: "starts_late"},
	StartsMissed:         {key: "starts_missed"},
	StartsLimited:        {key: "starts_limited"},
	SocketDrops:          {key: "socket_drops"},
}

// Column returns the counter's name in SIPp's statistics file, if it has one there.
func (c Counter) Column() string { return counterNames[c].column }

// String returns the counter's name in the summary and the metrics.
func (c Counter) String() string { return counterNames[c].key }

// Step counts what happened at one step of the scenario.
type Step struct {
	// Done counts messages sent or received, or pauses begun.
	Done, Retransmitted, TimedOut, Unexpected, Lost int64
}

// Set is all the statistics of a run, or of one loop or period of it.
type Set struct {
	Counters [NumCounters]int64
	Steps    []Step
	// Named holds the scenario's own counters.
	Named []int64
	// Timers holds the scenario's response times.
	Timers     []Histogram
	CallLength Histogram
	// Invite times each call's first INVITE, until its 2xx.
	Invite Histogram
}

// Shape says how many of each thing a Set holds.
type Shape struct {
	Steps, Named, Timers int
	// TimerRanges and LengthRanges are the scenario's repartitions, in milliseconds.
	TimerRanges, LengthRanges []int
}

// NewSet returns an empty Set.
func NewSet(shape Shape) *Set {
	s := &Set{
		Steps:      make([]Step, shape.Steps),
		Named:      make([]int64, shape.Named),
		Timers:     make([]Histogram, shape.Timers),
		CallLength: newHistogram(shape.LengthRanges),
	}
	for i := range s.Timers {
		s.Timers[i] = newHistogram(shape.TimerRanges)
	}
	return s
}

// Add adds other, which has the same shape, to s.
func (s *Set) Add(other *Set) { s.combine(other, 1) }

// Since returns what has happened in s since it equalled earlier.
func (s *Set) Since(earlier *Set) *Set {
	shape := Shape{Steps: len(s.Steps), Named: len(s.Named), Timers: len(s.Timers), LengthRanges: s.CallLength.Bounds}
	if len(s.Timers) > 0 {
		shape.TimerRanges = s.Timers[0].Bounds
	}
	period := NewSet(shape)
	period.combine(s, 1)
	period.combine(earlier, -1)
	return period
}

func (s *Set) combine(other *Set, sign int64) {
	addScaled(s.Counters[:], other.Counters[:], sign)
	addScaled(s.Named, other.Named, sign)
	for i, o := range other.Steps {
		step := &s.Steps[i]
		step.Done += sign * o.Done
		step.Retransmitted += sign * o.Retransmitted
		step.TimedOut += sign * o.TimedOut
		step.Unexpected += sign * o.Unexpected
		step.Lost += sign * o.Lost
	}
	for i := range other.Timers {
		s.Timers[i].combine(&other.Timers[i], sign)
	}
	s.CallLength.combine(&other.CallLength, sign)
	s.Invite.combine(&other.Invite, sign)
}

func addScaled(dst, src []int64, sign int64) {
	for i, n := range src {
		dst[i] += sign * n
	}
}

// Created returns the number of calls begun.
func (s *Set) Created() int64 { return s.Counters[Incoming] + s.Counters[Outgoing] }

// Ended returns the number of calls that succeeded or failed.
func (s *Set) Ended() int64 { return s.Counters[Successful] + s.Counters[Failed] }

// Open returns the number of calls in progress.
func (s *Set) Open() int64 { return s.Created() - s.Ended() }

// Timeouts returns the number of calls that failed for want of an answer.
func (s *Set) Timeouts() int64 {
	return s.Counters[MaxRetransmissions] + s.Counters[TimeoutOnRecv] + s.Counters[TimeoutOnSend]
}
