package shapes

import (
	"fmt"
	"strconv"
	"time"
)

type (
	tier    uint8
	level   int
	risky   int
	outcome string
	cents   int
	relay   struct{ name string }
	varies  int
)

func (t tier) String() string {
	switch t {
	case 0:
		return "free"
	}
	return "tier" + strconv.Itoa(int(t))
}

var levels = []string{"low", "high"}

func (l level) String() string {
	if l < 0 || int(l) >= len(levels) {
		return "unknown"
	}
	return levels[l]
}

func (r risky) String() string {
	if int(r) < len(levels) {
		return levels[r]
	}
	return ""
}

func (o outcome) String() string           { return "string" }
func (o outcome) Error() string            { return "error " + string(o) }
func (c cents) Format(f fmt.State, _ rune) { f.Write([]byte("cents")) }
func (r *relay) String() string            { return r.name }

func Stringers(t tier, l level, o outcome, d time.Duration) string {
	return fmt.Sprintf("%s %d %v %q %x %v %d", t, t, l, o, t, d, d)
}

func MayPanic(r risky) string   { return fmt.Sprintf("%v!", r) }
func Formatter(c cents) string  { return fmt.Sprintf("%d!", c) }
func MayBeNil(r *relay) string  { return fmt.Sprintf("%s!", r) }
func Elsewhere(v varies) string { return fmt.Sprintf("%v!", v) }

func generic[T ~int](v T) string { return fmt.Sprintf("%v!", v) }
