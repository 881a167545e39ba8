package bisect

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

// profileTimes are how long a benchmark is profiled on each side: again and longer, until one function stands out.
var profileTimes = []time.Duration{500 * time.Millisecond, 2 * time.Second, 5 * time.Second}

// An explainer finds where the costs of a workload moved between two variants.
type explainer struct {
	Old, New *variant.Variant
	Workload Workload

	set *change.Set
	// edited holds the names of the functions that differ, and the paths of the modules that do.
	edited map[string]bool
	// rounds are the profiles taken so far, of the old side and the new.
	rounds [][2]*record.Workload
}

// A cause is the line at which a cost moved. It has no function if none stands out.
type cause struct {
	report.Location
	Dependencies []report.Dependency
}

// explain finds the function and line that a measured movement comes from. Profiles give
// only the shares of each side: their sizes are the movement's, which paired runs measured.
func (e *explainer) explain(ctx context.Context, m report.Movement) (found cause, err error) {
	if e.set == nil {
		if err := e.readChange(ctx); err != nil {
			return found, err
		}
	}
	found.Dependencies = e.dependencies()
	cheap, costly := e.newLineCosts(e.Old, e.set.Before, m.Before), e.newLineCosts(e.New, e.set.After, m.After)
	if m.Unit == report.UnitTime {
		cheap.level, costly.level = 1, m.Ratio
	}
	sides := []*lineCosts{cheap, costly}
	if m.Ratio < 1 {
		cheap, costly = costly, cheap
	}
	for round := range profileTimes {
		if err := e.profile(ctx, round); err != nil {
			return found, err
		}
		kind, column := profileFor(m, e.rounds[0])
		for side, l := range sides {
			l.add(e.rounds[round][side].Profile(kind), column)
		}
		function, sure := grown(cheap, costly)
		// Allocations are counted and waits are few: profiling again would show the same.
		if last := round == len(profileTimes)-1 || kind != profile.CPU; sure || last {
			if function != "" {
				found.Location = costly.location(function, grownLine(cheap, costly, function))
			}
			break
		}
	}
	return found, nil
}

func (e *explainer) readChange(ctx context.Context) error {
	set, err := change.Read(ctx, e.Old, e.New, []string{e.Workload.Dir})
	if err != nil {
		return err
	}
	pkgs, err := set.Packages(ctx)
	if err != nil {
		return err
	}
	e.set, e.edited = set, map[string]bool{}
	for _, pkg := range pkgs {
		for _, fn := range pkg.Funcs {
			e.edited[fn.Name] = true
		}
	}
	for _, d := range e.dependencies() {
		e.edited[d.Module] = true
	}
	return nil
}

func (e *explainer) profile(ctx context.Context, round int) error {
	if round < len(e.rounds) {
		return nil
	}
	w := e.Workload
	options := record.Options{Selection: w.Selection, Args: w.Args, Load: w.Load, CPUOnly: round > 0}
	if !w.IsProgram() {
		options.Selection.Bench, options.Duration = workload.Exactly(w.Name), profileTimes[round]
	}
	var sides [2]*record.Workload
	for side, v := range []*variant.Variant{e.Old, e.New} {
		recording, err := record.Take(ctx, v, []record.Target{{Kind: record.Packages, Name: w.Dir}}, options)
		if err != nil {
			return err
		}
		sides[side] = recording.Workloads[0]
	}
	e.rounds = append(e.rounds, sides)
	return nil
}

// profileFor chooses the kind of profile, and its column, in which a movement shows.
func profileFor(m report.Movement, sides [2]*record.Workload) (profile.Kind, string) {
	switch m.Unit {
	case report.UnitBytes:
		return profile.Heap, profile.AllocSpace
	case report.UnitAllocs:
		return profile.Heap, profile.AllocObjects
	}
	if m.Ratio < 1 {
		sides[0], sides[1] = sides[1], sides[0]
	}
	// Where the slower side did not compute for its extra time, it waited.
	busy := func(w *record.Workload) float64 { return w.CPU.Seconds() / w.Wall.Seconds() }
	factor := max(m.Ratio, 1/m.Ratio)
	if m.CPUTime || factor*busy(sides[1])/busy(sides[0]) > 1+(factor-1)/2 {
		return profile.CPU, profile.Samples
	}
	// A busy machine looks the same, so the waits that were seen must account for much of that time.
	kind, column, longest := profile.CPU, profile.Samples, int64(float64(sides[1].Wall)*(1-1/factor)/4)
	for _, p := range sides[1].Profiles {
		if delay := p.Total(p.Column(profile.Delay)); delay > longest {
			kind, column, longest = p.Kind, profile.Delay, delay
		}
	}
	return kind, column
}

// dependencies returns the modules whose packages the workload imports, and whose versions differ.
func (e *explainer) dependencies() []report.Dependency {
	before, after := e.versions(e.set.Before), e.versions(e.set.After)
	all := maps.Clone(before)
	maps.Copy(all, after)
	var changed []report.Dependency
	for _, module := range slices.Sorted(maps.Keys(all)) {
		if before[module] != after[module] {
			changed = append(changed, report.Dependency{Module: module, Before: before[module], After: after[module]})
		}
	}
	return changed
}

// versions spells the version of each module in a listing, as go.mod does. That of "go" sets the runtime's defaults.
func (e *explainer) versions(listed map[string]*gocmd.Package) map[string]string {
	versions := map[string]string{}
	for _, pkg := range listed {
		switch m := pkg.Module; {
		case m == nil:
		case pkg.Dir == e.Workload.Dir && m.Main:
			versions["go"] = m.GoVersion
		case m.Replace != nil:
			versions[m.Path] = strings.TrimSpace(m.Version + " => " + m.Replace.Path + " " + m.Replace.Version)
		case !m.Main:
			versions[m.Path] = m.Version
		}
	}
	return versions
}
