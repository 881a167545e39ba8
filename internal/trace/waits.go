package trace

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/profile"
)

// waitTotals adds up how often and how long goroutines waited, by stack.
type waitTotals map[waitSite]*[2]int64

type waitSite struct {
	kind profile.Kind
	at   *stack
}

func (t waitTotals) add(s span, reason string) {
	site := waitSite{at: s.at}
	switch {
	case s.at == nil || reason == began:
		return
	case s.state == Syscall:
		site.kind = profile.SyscallWait
	case s.state == Network:
		site.kind = profile.NetWait
	case reason == "select", reason == "sleep", strings.HasPrefix(reason, "chan "), strings.HasPrefix(reason, "sync"):
		site.kind = profile.SyncWait
	default:
		return
	}
	if t[site] == nil {
		t[site] = new([2]int64)
	}
	t[site][0]++
	t[site][1] += int64(s.length())
}

func (t waitTotals) profiles(duration time.Duration) (all []*profile.Profile) {
	sites := slices.SortedFunc(maps.Keys(t), func(a, b waitSite) int { return a.at.id - b.at.id })
	for _, kind := range []profile.Kind{profile.NetWait, profile.SyncWait, profile.SyscallWait} {
		h := profile.NewHeader(kind)
		h.Duration = duration
		b := profile.NewBuilder(h)
		for _, site := range sites {
			if site.kind == kind {
				b.Add(site.at.appendTo(nil, b), t[site][:]...)
			}
		}
		all = append(all, b.Profile())
	}
	return all
}

// An origin is a library's goroutine, and the stack outside the standard library that led to its start.
type origin struct{ start, by *stack }

// created notes where a goroutine comes from. One that a library starts for another of its own, as net/http
// does for a connection that it has dialed, has the origin of that one.
func (s *scheduler) created(g *goroutine, start *stack, parent *goroutine, at *stack) {
	if at.isOwn() {
		g.origin = at
	} else if parent != nil {
		g.origin = parent.origin
	}
	// Closing a body that was not read to its end starts a watcher too, after the reply.
	if parent != nil && start.has("net/http.(*connReader).backgroundRead") && (at == nil || at.phase != replied) {
		s.watchHTTP(parent)
	}
	// A server starts all its handlers, and is the cause of none.
	if start != nil && start.phase != notHTTP {
		g.origin = nil
	}
	if start != nil && g.origin != nil {
		s.origins[origin{start, g.origin}]++
	}
}

func (a *Analysis) originProfile() *profile.Profile {
	if len(a.origins) == 0 {
		return nil
	}
	b := profile.NewBuilder(profile.NewHeader(profile.Origins))
	for _, o := range slices.SortedFunc(maps.Keys(a.origins), func(a, b origin) int { return cmp.Or(a.start.id-b.start.id, a.by.id-b.by.id) }) {
		b.Add(o.by.appendTo(append(o.start.appendTo(nil, b), b.Line(profile.GoStatement, "", 0)), b), a.origins[o])
	}
	return b.Profile()
}
