package cause

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/diagnose/cause/unused"
	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
)

var unusedWork = &Cause{
	Name: report.UnusedWork,
	Claim: func(c Chain) (syntax.Claim, bool) {
		if c.Waits != nil {
			return syntax.Claim{}, false
		}
		return unused.Find(c.Stack)
	},
	Describe: describeUnused,
}

func describeUnused(f *Finding) {
	claim := f.group.Claim
	if claim == nil {
		return // a rule found it, and has the words
	}
	var notes []syntax.Note
	ignorers, lines := map[*cost.Breakdown]cost.Shares{}, map[*cost.Line][]int{}
	for _, s := range claim.Stakes {
		notes = append(notes, slices.DeleteFunc(slices.Clone(s.Notes), func(n syntax.Note) bool { return slices.Contains(notes, n) })...)
		if lines[s.Hops[0].Line] = []int{0}; ignorers[s.In] == nil {
			ignorers[s.In] = cost.Shares{}
		}
		ignorers[s.In][s.Hops[s.Reach].Line.Func] += s.Share
	}
	f.Related, f.Callers = f.locations(notes), f.finder.Callers(ignorers[f.main.Breakdown])
	if f.Callers == nil {
		f.Callers = f.finder.Callers(ignorers[claim.Stakes[0].In])
	}
	beside := func(name string) string { return report.ShortName(strings.TrimPrefix(name, f.at.Func.Package+".")) }
	var names []string
	for _, caller := range f.Callers {
		names = append(names, beside(caller.Function))
	}
	who := strings.Join(names, " and ")
	whole := f.main.Share(f.main.Cumulative(1, func(l *cost.Line) []int { return lines[l] })[0])
	f.Summary = fmt.Sprintf("%s of the work for %s is done for %s, which never reads it", report.Percent(min(f.Share/max(whole, 1e-9), 1)), claim.Key, who)
	f.Advice = fmt.Sprintf("Give %s a variant of %s that leaves out %s, or compute it only when it is asked for. That would save about %s of the %s.",
		who, beside(f.Function), claim.Key, report.Percent(f.Share), f.Metric.Name())
}
