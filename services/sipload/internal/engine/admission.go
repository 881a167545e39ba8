package engine

import (
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hone/hone/services/sipload/internal/scenario"
	"github.com/hone/hone/services/sipload/internal/stats"
	"github.com/hone/hone/services/sipload/internal/template"
)

const (
	// A call that starts later than this shows that the tester cannot keep the rate.
	lateStart = 100 * time.Millisecond
	// Calls overdue by more than this are given up, not placed in one burst.
	maxBacklog = time.Second

	never = time.Duration(math.MaxInt64)
)

// Pace is what can be changed while a run goes on.
type Pace struct {
	Rate             float64
	Limit            int
	Paused, Draining bool
}

// ticket lets one call begin.
type ticket struct{ number, user int }

// admission decides when calls may begin, for all loops.
type admission struct {
	mu   sync.Mutex
	pace Pace
	// holdTime is what the default limit takes a call to last.
	holdTime                   time.Duration
	total, created, open, peak int
	// lastDue is when the latest call was due, in seconds.
	lastDue   float64
	users     int
	idleUsers []int
}

func (a *admission) init(s Settings, sc *scenario.Scenario) {
	a.pace = Pace{Rate: s.Rate, Limit: s.Limit}
	a.total, a.users, a.holdTime = s.Calls, s.Users, max(time.Second, sc.PauseTotal())
	for user := range s.Users {
		a.idleUsers = append(a.idleUsers, user+1)
	}
}

// begin sets the time from which calls are due.
func (a *admission) begin(now time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.lastDue = now.Seconds()
}

func (a *admission) limit() int {
	switch {
	case a.pace.Limit > 0:
		return a.pace.Limit
	case a.users > 0:
		return a.users
	}
	return int(min(max(1, math.Ceil(3*a.pace.Rate*a.holdTime.Seconds())), math.MaxInt32))
}

func (a *admission) state() (pace Pace, peak int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	pace = a.pace
	pace.Limit = a.limit()
	return pace, a.peak
}

func (a *admission) adjust(now time.Duration, change func(*Pace)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	before := a.pace
	change(&a.pace)
	a.pace.Rate = max(0, a.pace.Rate)
	switch {
	case before.Paused || before.Rate == 0:
		a.lastDue = now.Seconds()
	case a.pace.Rate > before.Rate: // the time since the last call is no backlog at the new rate
		a.lastDue = max(a.lastDue, now.Seconds()-1/a.pace.Rate)
	}
}

func (a *admission) closed() bool { return a.pace.Draining || a.created >= a.total }

func (a *admission) finished() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.closed() && a.open == 0
}

func (a *admission) issue() ticket {
	a.created++
	a.open++
	a.peak = max(a.peak, a.open)
	return ticket{number: a.created}
}

// admit returns a ticket for a call that has arrived.
func (a *admission) admit() (ticket, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed() {
		return ticket{}, false
	}
	return a.issue(), true
}

// next returns a ticket if a call is due. Otherwise its number is 0, and retry says when to ask again.
func (a *admission) next(now time.Duration, counts *stats.Set) (t ticket, retry time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed() || a.pace.Paused {
		return ticket{}, never
	}
	if a.users > 0 {
		if len(a.idleUsers) == 0 || a.open >= a.limit() {
			return ticket{}, never
		}
		t = a.issue()
		t.user, a.idleUsers = a.idleUsers[0], a.idleUsers[1:]
		return t, now
	}
	if a.pace.Rate == 0 {
		return ticket{}, never
	}
	interval := 1 / a.pace.Rate
	overdue := now.Seconds() - (a.lastDue + interval)
	skip := func(seconds float64, reason stats.Counter) {
		n := math.Floor(seconds/interval) + 1
		a.lastDue += n * interval
		counts.Counters[reason] += int64(n)
	}
	switch {
	case overdue < 0:
	case a.open >= a.limit():
		skip(overdue, stats.StartsLimited)
	case overdue > maxBacklog.Seconds():
		skip(overdue-maxBacklog.Seconds(), stats.StartsMissed)
	default:
		if overdue > lateStart.Seconds() {
			counts.Counters[stats.StartsLate]++
		}
		a.lastDue += interval
		return a.issue(), now
	}
	return ticket{}, scenario.Milliseconds((a.lastDue+interval)*1000) + time.Microsecond
}

// release takes back the ticket of a call that has ended, and reports whether that ends the run.
func (a *admission) release(t ticket) (finished bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open--
	if t.user > 0 {
		a.idleUsers = append(a.idleUsers, t.user)
	}
	return a.closed() && a.open == 0
}

// callIDPattern is the text around each %u of a Call-ID.
type callIDPattern []string

func newCallIDPattern(pattern string, run *template.Run) callIDPattern {
	const number = "\x00"
	ip := strings.Trim(run.LocalIP, "[]")
	return strings.Split(strings.NewReplacer("%%", "%", "%u", number, "%p", strconv.Itoa(run.PID), "%s", ip).Replace(pattern), number)
}

func (p callIDPattern) isConstant() bool { return len(p) == 1 }

func (p callIDPattern) append(dst []byte, number int) []byte {
	dst = append(dst, p[0]...)
	for _, text := range p[1:] {
		dst = append(strconv.AppendInt(dst, int64(number), 10), text...)
	}
	return dst
}
