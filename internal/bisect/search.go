package bisect

import (
	"cmp"
	"context"
	"slices"

	"github.com/hone/hone/internal/report"
)

const (
	// gridDepth is how often a history is halved whatever its ends show, since a later gain can hide a slowdown.
	gridDepth = 3
	// shares is the number of parts in which a search reports its progress: the grid's, and one for the rest.
	shares = 1<<gridDepth + 1
	// gridTries is how many commits are tried for a point of the grid. The search for a step tries them all.
	gridTries = 6
)

// A measurer measures one workload at any commit. Asked the same again, it gives the same answer, for free.
type measurer interface {
	// works reports whether the workload builds and runs at a commit.
	works(ctx context.Context, commit string) (bool, error)
	compare(ctx context.Context, old, updated string, e effort) (reading, error)
}

// A search finds where one workload's costs move along a line of commits, which it knows by their indexes.
type search struct {
	measurer measurer
	ruler
	commits []string
	// reaches says which commits touch what the workload is built from. It
	// only guides the choice of commits to try: a mistake in it blames no one.
	reaches []bool
	advance func(shares int)

	// least is the effort with which a comparison starts. It rises once a glance has misled.
	least effort
	// first and last are the ends of the part that could be measured.
	first, last int
	breaks      []span // in order
	drifts      []span
	// links holds, for a commit, its latest comparison with the nearest later one.
	links  map[int]span
	broken []int
	// err ends the search: from then on nothing works, and nothing has moved.
	err error
}

// A span is two commits, with their comparison. As a break in the history, all those between them are broken.
type span struct {
	from, to int
	reading
}

func (s *search) run(ctx context.Context) error {
	s.links = map[int]span{}
	if s.findEnds(ctx) {
		s.explore(ctx, s.first, s.last, gridDepth, s.advance)
		s.account(ctx, s.first, s.last)
	}
	return s.err
}

// findEnds narrows the line to the commits between the first and the last that work, and reports whether there are two.
func (s *search) findEnds(ctx context.Context) bool {
	end := len(s.commits) - 1
	inner := end
	if !s.works(ctx, end) {
		var ok bool
		if inner, ok = s.firstWorking(ctx, nearMiddle(between(-1, end))); !ok {
			return false
		}
	}
	s.first, s.last = s.edge(ctx, inner, 0), s.edge(ctx, inner, end)
	return s.first < s.last
}

// edge returns the commit nearest to outer that works, as inner does. It bisects, and so may stop short at a stray broken commit.
func (s *search) edge(ctx context.Context, inner, outer int) int {
	if s.works(ctx, outer) {
		return outer
	}
	for {
		candidates := nearMiddle(between(min(inner, outer), max(inner, outer)))
		if len(candidates) == 0 {
			return inner
		}
		if next, ok := s.firstWorking(ctx, candidates[:min(len(candidates), gridTries)]); ok {
			inner = next
		} else {
			outer = candidates[0]
		}
	}
}

// explore finds the steps between two commits that work. To the given depth it halves the span without measuring it.
func (s *search) explore(ctx context.Context, from, to, depth int, advance func(int)) {
	if depth > 0 {
		candidates := s.reaching(from, to)
		if middle, ok := s.firstWorking(ctx, candidates[:min(len(candidates), gridTries)]); ok {
			s.explore(ctx, from, middle, depth-1, advance)
			s.explore(ctx, middle, to, depth-1, advance)
			return
		}
	}
	s.descend(ctx, from, to)
	if advance != nil && s.err == nil {
		advance(1 << depth)
	}
}

// descend follows every half that seems to move. It measures both, as either may hold a step of its own.
func (s *search) descend(ctx context.Context, from, to int) {
	if !s.moves(ctx, from, to, s.least) {
		return
	}
	// With no suspect left inside, the last commit is compared with its parent, and the rest are still looked at.
	candidates := s.reaching(from, to)
	if s.reaches[to] && to-from > 1 {
		candidates = append(candidates, to-1)
	}
	middle, ok := s.firstWorking(ctx, append(candidates, nearMiddle(between(from, to))...))
	if !ok {
		s.confirm(ctx, from, to)
		return
	}
	s.descend(ctx, from, middle)
	s.descend(ctx, middle, to)
}

// moves reports whether a span is worth searching. It measures again while it is unsure.
func (s *search) moves(ctx context.Context, from, to int, least effort) bool {
	for e := least; ; e++ {
		r := s.compare(ctx, from, to, e)
		if s.plain(r.Costs, e) || e == stare {
			return r.Edited || s.exceeds(r.Costs, lead)
		}
	}
}

// confirm records a break between two commits with none to try between them, unless the proof clears them.
func (s *search) confirm(ctx context.Context, from, to int) {
	// It costs a proof far more to clear a commit than to convict one.
	if !s.moves(ctx, from, to, look) {
		return
	}
	r := s.prove(ctx, from, to)
	if !r.Edited && !s.exceeds(r.Costs, 1) {
		s.least = look
		return
	}
	s.breaks = append(s.breaks, span{from, to, r})
	slices.SortFunc(s.breaks, func(a, b span) int { return a.from - b.from })
}

func (s *search) prove(ctx context.Context, from, to int) reading {
	r := s.compare(ctx, from, to, proof)
	if s.borderline(r.Costs) {
		return s.compare(ctx, from, to, secondProof)
	}
	return r
}

// account compares the ends of each stretch between the breaks. One that moves
// holds a step that the noise hid, or else it drifts.
func (s *search) account(ctx context.Context, from, to int) {
	for _, b := range slices.Clone(s.breaks) {
		if b.from >= from && b.to <= to {
			s.accountStretch(ctx, from, b.from)
			from = b.to
		}
	}
	s.accountStretch(ctx, from, to)
}

func (s *search) accountStretch(ctx context.Context, from, to int) {
	if from == to || !s.moves(ctx, from, to, s.least) || !s.moves(ctx, from, to, look) {
		return
	}
	known := len(s.breaks)
	s.least = look
	s.explore(ctx, from, to, gridDepth, nil)
	if len(s.breaks) > known {
		s.account(ctx, from, to)
	} else if r := s.prove(ctx, from, to); slices.ContainsFunc(r.Costs, established) {
		s.drifts = append(s.drifts, span{from, to, r})
	}
}

func (s *search) compare(ctx context.Context, from, to int, e effort) reading {
	if s.err != nil {
		return reading{}
	}
	r, err := s.measurer.compare(ctx, s.commits[from], s.commits[to], e)
	if s.err = err; err != nil {
		return reading{}
	}
	if link, ok := s.links[from]; !ok || to <= link.to {
		s.links[from] = span{from, to, r}
	}
	return r
}

func (s *search) works(ctx context.Context, commit int) (ok bool) {
	if s.err != nil {
		return false
	}
	if ok, s.err = s.measurer.works(ctx, s.commits[commit]); !ok && s.err == nil {
		s.broken = append(s.broken, commit)
	}
	return ok
}

func (s *search) firstWorking(ctx context.Context, candidates []int) (int, bool) {
	for _, commit := range candidates {
		if s.works(ctx, commit) {
			return commit, true
		}
	}
	return 0, false
}

// reaching returns the commits inside a span that may move the workload, in the order to try them.
func (s *search) reaching(from, to int) []int {
	return nearMiddle(slices.DeleteFunc(between(from, to), func(commit int) bool { return !s.reaches[commit] }))
}

func between(from, to int) []int {
	var inside []int
	for commit := from + 1; commit < to; commit++ {
		inside = append(inside, commit)
	}
	return inside
}

// nearMiddle orders commits from the middle outward. As broken commits come in runs,
// those at distances of 1, 2, 4, 8 and so on go before the rest.
func nearMiddle(commits []int) []int {
	rank := map[int]int{}
	for i, commit := range commits {
		distance := max(i-len(commits)/2, len(commits)/2-i)
		if rank[commit] = distance; distance&(distance-1) != 0 {
			rank[commit] += len(commits)
		}
	}
	slices.SortStableFunc(commits, func(a, b int) int { return cmp.Compare(rank[a], rank[b]) })
	return commits
}

// series chains the shortest comparisons into the level of each cost along the line. It names no workload.
func (s *search) series() []report.Series {
	var all []report.Series
	for _, unit := range []string{report.UnitTime, report.UnitBytes, report.UnitAllocs} {
		level, counted := report.Level{Index: s.first, Ratio: 1}, unit == report.UnitTime
		levels := []report.Level{level}
		for link, ok := s.links[s.first]; ok; link, ok = s.links[link.to] {
			if i := slices.IndexFunc(link.Costs, func(m report.Measurement) bool { return movement(m).Unit == unit }); i >= 0 {
				level.Ratio, counted = level.Ratio*link.Costs[i].Ratio, true
			}
			level.Index = link.to
			levels = append(levels, level)
		}
		if counted && len(levels) > 1 {
			all = append(all, report.Series{Unit: unit, Levels: levels})
		}
	}
	return all
}
