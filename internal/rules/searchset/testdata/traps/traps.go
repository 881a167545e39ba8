package traps

import (
	"slices"
	"strings"
	"sync/atomic"
)

func Consumes(want, pool []int) (n int) {
	for _, w := range want {
		if slices.Contains(pool, w) {
			pool[0] = -1
			n++
		}
	}
	return n
}

func Shrinks(want, pool []int) (n int) {
	for _, w := range want {
		if slices.Contains(pool, w) {
			pool = pool[1:]
			n++
		}
	}
	return n
}

func Callback(want, pool []int, visit func([]int)) (n int) {
	for _, w := range want {
		if visit(pool); slices.Contains(pool, w) {
			n++
		}
	}
	return n
}

func Window(ids []int) (n int) {
	var recent []int
	for _, id := range ids {
		if slices.Contains(recent, id) {
			n++
		}
		if recent = append(recent, id); len(recent) > 2 {
			recent = recent[1:]
		}
	}
	return n
}

func Seeded(ids []int) []int {
	var out []int
	out = append(out, 0)
	for _, id := range ids {
		if !slices.Contains(out, id) {
			out = append(out, id)
		}
	}
	return out
}

func CountsAll(want, got []int) (n int) {
	for _, w := range want {
		for _, g := range got {
			if g == w {
				n++
			}
		}
	}
	return n
}

func GoesOn(want, got []int) (n int) {
	for _, w := range want {
		for _, g := range got {
			if g == w {
				if n++; n%2 == 0 {
					continue
				}
				break
			}
		}
	}
	return n
}

func GoesOnByLabel(want, got []int) (n int) {
	for _, w := range want {
	search:
		for _, g := range got {
			if g == w {
				n++
				continue search
			}
		}
	}
	return n
}

func KeyMayPanic(rows [][]int, got []int) (n int) {
	for _, row := range rows {
		for _, g := range got {
			if g == row[0] {
				n++
				break
			}
		}
	}
	return n
}

func Unhashable(want, got []any) (n int) {
	for _, w := range want {
		if slices.Contains(got, w) {
			n++
		}
	}
	return n
}

func hasFold(names []string, name string) bool {
	for _, n := range names {
		if strings.EqualFold(n, name) {
			return true
		}
	}
	return false
}

func Folds(want, got []string) (n int) {
	for _, w := range want {
		if hasFold(got, w) {
			n++
		}
	}
	return n
}

type Team struct{ Members []string }

func MayBeNil(t *Team, names []string) (n int) {
	for _, name := range names {
		if slices.Contains(t.Members, name) {
			n++
		}
	}
	return n
}

// The list outlives each pass of the loop that declares it.
func DeclaredByLoop(ids []int) (n int) {
	round := 0
	for seen := []int{}; round < 2; round++ {
		for _, id := range ids {
			if !slices.Contains(seen, id) {
				seen = append(seen, id)
				n++
			}
		}
	}
	return n
}

// The name of the key's type means nothing above the loop.
func Aliased(want, got []int) (n int) {
	for _, w := range want {
		type id = int
		if slices.Contains(got, id(w)) {
			n++
		}
	}
	return n
}

func hasAny(ids []int, id int) any {
	for _, other := range ids {
		if other == id {
			return true
		}
	}
	return false
}

func Boxed(want, got []int) (n int) {
	for _, w := range want {
		if hasAny(got, w) != nil {
			n++
		}
	}
	return n
}

// Until the team is ready, another goroutine may be adding to it.
func NotYetReady(t *struct{ Members, Guests []string }, ready bool) (n int) {
	guests := t.Guests
	for _, name := range guests {
		if ready && slices.Contains(t.Members, name) {
			n++
		}
	}
	return n
}

var filled atomic.Bool

func NotYetFilled(members, guests []string) (n int) {
	ready := filled.Load()
	for _, name := range guests {
		if ready && slices.Contains(members, name) {
			n++
		}
	}
	return n
}
