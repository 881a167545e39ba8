package store

import (
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/hone/hone/services/edgedir/internal/transport"
)

const (
	// Days is how many days of uptime are reported, today included.
	Days = 7
	// UptimeTTL is how long a day's uptime is kept.
	UptimeTTL = (Days + 1) * 24 * time.Hour
	// Slots is the number of five-minute slots in a day.
	Slots = 288
)

// Kind says whose uptime is meant.
type Kind int

// The kinds of uptime.
const (
	Visors Kind = iota
	Transports
)

// Heartbeat says that a visor was up. An empty Version keeps the one last reported.
type Heartbeat struct {
	Visor   transport.Key
	Version string
	At      time.Time
}

// Uptime is the recent history of a visor or a transport.
type Uptime struct {
	// Subject is the visor's key or the transport's id.
	Subject string
	// Days begins with today and goes back.
	Days [Days]Day
}

// Day is one UTC day of heartbeats.
type Day struct {
	Count int64
	// LastSeen is in Unix seconds.
	LastSeen int64
	// Detail is a visor's version or a transport's type.
	Detail   string
	Timeline Timeline
}

// Latest returns the time of the last heartbeat, and the detail that was last reported.
func (u *Uptime) Latest() (seen time.Time, detail string) {
	var lastSeen int64
	for i := range u.Days {
		lastSeen = max(lastSeen, u.Days[i].LastSeen)
		if detail == "" {
			detail = u.Days[i].Detail
		}
	}
	return time.Unix(lastSeen, 0), detail
}

// Timeline has a bit for each slot of a day, most significant first, as in a Redis bitmap.
type Timeline [Slots / 8]byte

// Set marks a slot as seen.
func (t *Timeline) Set(slot int) { t[slot/8] |= 0x80 >> (slot % 8) }

// Has reports whether a slot was seen.
func (t *Timeline) Has(slot int) bool { return t[slot/8]&(0x80>>(slot%8)) != 0 }

// Seen returns the number of slots that were seen.
func (t *Timeline) Seen() (n int) {
	for _, b := range t {
		n += bits.OnesCount8(b)
	}
	return n
}

// Slot returns the slot of the UTC day that holds t.
func Slot(t time.Time) int {
	hour, minute, _ := t.UTC().Clock()
	return hour*12 + minute/5
}

// Date returns the UTC date of t.
func Date(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// Dates returns the dates of Uptime.Days, as seen at now.
func Dates(now time.Time) (dates [Days]string) {
	for i := range dates {
		dates[i] = Date(now.UTC().AddDate(0, 0, -i))
	}
	return dates
}

// History gathers days into uptimes.
type History map[string]*Uptime

// Day returns where a subject's day belongs.
func (h History) Day(subject string, daysAgo int) *Day {
	if h[subject] == nil {
		h[subject] = &Uptime{Subject: subject}
	}
	return &h[subject].Days[daysAgo]
}

// Sorted returns the uptimes by subject.
func (h History) Sorted() []Uptime {
	uptimes := make([]Uptime, 0, len(h))
	for _, subject := range slices.Sorted(maps.Keys(h)) {
		uptimes = append(uptimes, *h[subject])
	}
	return uptimes
}
