package cause

import (
	"cmp"
	"fmt"
	"go/ast"
	"maps"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

const (
	// minGoroutineGrowth is the least growth that is called a leak.
	minGoroutineGrowth = 10
	// manyGoroutines is the number, parked in one place, that is worth a mention when they are not seen to grow.
	manyGoroutines = 100
	// someGoroutines is the same for a pile that is most of a lone snapshot.
	someGoroutines = 20
	// goroutineBytes is about what a goroutine holds: its stack, and what that refers to.
	goroutineBytes = 16 << 10
)

// A pile is the goroutines that wait in one place, counted in each snapshot.
type pile struct {
	pileKey
	series
	hop     cost.Hop   // of one of them; it has no line if they run none of the user's code
	creator cost.Frame // their go statement, which only a dump has
	root    *cost.Func // that they were started with
	wait    cost.Wait
	idle    bool // they are idle connections of an HTTP client
}

type pileKey struct {
	line, start *cost.Line
	root        string
}

// pilesIn divides the goroutines of some snapshots, largest pile first.
func pilesIn(p *cost.Program, snapshots []*profile.Profile) []*pile {
	all := map[pileKey]*pile{}
	for i, snapshot := range snapshots {
		stacks := p.Stacks(snapshot)
		for sample := range snapshot.Len() {
			frames, creator := splitAt(slices.Collect(stacks.Frames(sample)), profile.GoStatement)
			c := stacks.ChargeFor(sample, false)
			if len(frames) == 0 || c.Standing == cost.Overhead {
				continue
			}
			seen := pile{hop: firstHop(frames), root: frames[len(frames)-1].Func, wait: c.Wait}
			if len(creator) > 0 {
				seen.creator = creator[0]
			}
			seen.pileKey = pileKey{seen.hop.Line, seen.creator.Line, cmp.Or(companions[seen.root.FullName], seen.root.FullName)}
			if all[seen.pileKey] == nil {
				seen.values = make([]float64, len(snapshots))
				all[seen.pileKey] = &seen
			}
			g := all[seen.pileKey]
			g.values[i] += float64(snapshot.Value(sample, 0))
			if seen.root.FullName == httpReader {
				g.idle = slices.ContainsFunc(frames, func(f cost.Frame) bool { return f.Func.Name == "Peek" })
			}
		}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b *pile) int {
		return cmp.Or(cmp.Compare(b.last(), a.last()), cmp.Compare(a.pileKey.root, b.pileKey.root))
	})
}

// An evidence is how much is known of whether a pile will ever shrink.
type evidence int

const (
	snapshot evidence = iota // only that there are many
	growing
	proved // by the collector
)

// stuckPiles returns those that are worth a finding, by the evidence for it.
func stuckPiles(p *cost.Program, w *cost.Workload) (stuck [proved + 1][]*pile) {
	known := map[*cost.Line]bool{}
	if leaked := w.Profile(profile.Leaked); leaked != nil {
		stuck[proved] = pilesIn(p, []*profile.Profile{leaked})
		for _, g := range stuck[proved] {
			known[g.line] = g.line != nil
		}
	}
	snapshots := w.SnapshotsOf(profile.Goroutine)
	timed := len(snapshots) >= minSnapshots
	if only := w.Profile(profile.Goroutine); !timed && only != nil {
		snapshots = []*profile.Profile{only}
	} else if !timed {
		return stuck
	}
	for _, g := range pilesIn(p, snapshots) {
		// Goroutines that wait for work or for a client, in a steady number, are what a server is made of.
		serving := g.line == nil && g.pileKey.root == httpServer
		blocked := g.wait == cost.ForLock || g.wait == cost.ForRoom
		many := g.last() >= manyGoroutines || !timed && g.last() >= max(someGoroutines, float64(snapshots[0].Total(0))/2)
		switch {
		case known[g.line], g.pileKey.root == httpWatcher:
		case timed && (g.keepsGrowing(minGoroutineGrowth) || w.Origin == record.FromProgram && !serving && g.isLeftBehind()):
			stuck[growing] = append(stuck[growing], g)
		case many && (blocked || !timed && !serving):
			stuck[snapshot] = append(stuck[snapshot], g)
		}
	}
	return stuck
}

// isLeftBehind reports whether a pile rose more than once, and was still rising at the end. A program's run may
// start with a long quiet time, while its load starts up, which hides the growth from keepsGrowing.
func (g *pile) isLeftBehind() bool {
	steps := slices.Compact(slices.Clone(g.values))
	return len(steps) > 2 && slices.IsSorted(steps) && g.growth() >= manyGoroutines && g.values[len(g.values)/2] < 0.9*g.last()
}

func findStuck(p *cost.Program, w *cost.Workload) (found []Scored) {
	for known, piles := range stuckPiles(p, w) {
		for _, g := range piles {
			of := w.Profile(profile.Goroutine)
			if snapshots := w.SnapshotsOf(profile.Goroutine); len(snapshots) > 0 {
				of = snapshots[len(snapshots)-1]
			}
			of = cmp.Or(of, w.Profile(profile.Leaked))
			f := report.Finding{Cause: report.Leak, Metric: report.Goroutines, Share: min(g.last()/float64(of.Total(0)), 1)}
			f.Costs = []report.Cost{{Metric: f.Metric, Share: f.Share, Value: g.last(), Unit: "goroutines"}}
			g.describe(&f, p, w, evidence(known))
			count := g.last()
			if evidence(known) == growing {
				count = g.growth()
			}
			found = append(found, Scored{f, leakScore(w, count*goroutineBytes)})
		}
	}
	return found
}

var waitPhrases = map[cost.Wait]string{cost.ForLock: " for a lock", cost.ForRoom: " to send on a channel", cost.ForValue: " on a channel"}

func (g *pile) describe(f *report.Finding, p *cost.Program, w *cost.Workload, known evidence) {
	f.Advice = "Give them a way to end: select on a context's Done as well, close the channel when its work is over, or give a result channel room for the one value that nobody may read."
	what := "wait here" + waitPhrases[g.wait]
	switch callee := g.hop.Callee; {
	case g.line == nil:
		what = g.placeLibrary(f, p, w)
	case g.wait == cost.ForLock:
		f.Advice = "Find who holds the lock: a path that returns without unlocking, or one that waits while it holds it."
	case waitPhrases[g.wait] == "" && callee != nil && !callee.InRuntime():
		what += " in " + callee.Short()
		f.Advice = "Make sure that the call ends: give it a deadline or a context that is canceled, and see that whatever it waits for happens on every path."
	}
	if g.line != nil {
		what = g.placeOwn(f, p, known, what)
	}
	switch known {
	case proved:
		f.Summary = fmt.Sprintf("the collector has proved that these can never wake: %s that %s", report.Count(int(g.last()), "goroutine"), what)
	case growing:
		f.Summary = fmt.Sprintf("the goroutines that %s kept growing in number%s", what, g.course(w.SnapshotsOf(profile.Goroutine), "goroutines"))
	default:
		f.Summary = fmt.Sprintf("%.0f goroutines %s", g.last(), what)
		switch n := len(g.values); {
		case g.wait == cost.ForLock:
			f.Cause = report.Contention
		case n > 1 && g.values[n-2] != g.last(): // they come and go
			f.Cause, f.Advice = report.Contention, "The receiver is the limit: make it faster, or run several."
		case n > 1:
			f.Summary += ", and their number has stopped changing"
		default:
			f.Summary += ", which is a leak if their number keeps growing"
			f.Advice = "One snapshot cannot tell a leak from idle workers: diagnose the running service, which compares several. " + f.Advice
		}
	}
}

// placeOwn puts a finding where the goroutines wait or, if ever more are started, where that is.
func (g *pile) placeOwn(f *report.Finding, p *cost.Program, known evidence, what string) string {
	f.Place(p.Location(g.line, 0))
	starts := goStatements(p, g.root)
	if g.start != nil {
		starts = []report.Location{p.Location(g.start, 0)}
	}
	switch {
	case len(starts) == 1 && known == growing:
		f.Related = []report.Location{noted(p.Location(g.line, 0), "where they"+strings.Replace(" "+what, " here", "", 1), 0)}
		f.Place(starts[0])
		return "are started here"
	case len(starts) == 1:
		f.Related = []report.Location{noted(starts[0], "where they are started", 0)}
	case g.root != g.line.Func && g.root.Own:
		f.Callers = []report.Caller{{Function: g.root.FullName, Share: 1}}
	}
	return what
}

// goStatements finds the lines of root's package that start it as a goroutine. A goroutine profile does not keep that line.
func goStatements(p *cost.Program, root *cost.Func) (found []report.Location) {
	for file := range p.FilesBeside(root.Recorded) {
		for n := range ast.Preorder(file.Syntax) {
			stmt, ok := n.(*ast.GoStmt)
			if !ok || strings.HasSuffix(file.Path, "_test.go") {
				continue
			}
			line := file.Line(stmt.Pos())
			starts := source.CalledName(stmt.Call) == root.Name
			if root.Nested != "" {
				starts = file.Path == p.Resolver.Path(root.Recorded) && line == root.Recorded.StartLine
			}
			if decl := file.DeclAt(line); decl != nil && starts {
				found = append(found, p.LocationIn(source.FuncIDOfDecl(root.Package, decl).String(), file.Path, line))
			}
		}
	}
	return found
}
