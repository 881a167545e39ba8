package bisect

import (
	"cmp"
	"maps"
	"math"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// A lineCosts charges one side's samples to lines. A sample goes to the innermost function that the
// change edited, since that is where the change made its difference, or else to the user's innermost.
type lineCosts struct {
	*explainer
	variant *variant.Variant
	listed  map[string]*gocmd.Package
	files   map[string]*source.File
	// level is the whole cost, of which total is the profiles' measure.
	level, total float64
	// sampled says that values count samples, and so are noisy.
	sampled  bool
	accounts map[string]*account
}

// An account is the cost of one function.
type account struct {
	file   *source.File
	edited bool
	total  float64
	lines  map[int]float64
}

func (e *explainer) newLineCosts(v *variant.Variant, listed map[string]*gocmd.Package, level float64) *lineCosts {
	return &lineCosts{explainer: e, variant: v, listed: listed, level: level, files: map[string]*source.File{}, accounts: map[string]*account{}}
}

// add charges a column of a profile, which is nil if the side has no such cost.
func (l *lineCosts) add(p *profile.Profile, columnName string) {
	if p == nil {
		return
	}
	type place struct {
		function *profile.Function
		line     int
	}
	known := map[place]*account{}
	column := p.Column(columnName)
	l.total, l.sampled = l.total+float64(p.Total(column)), columnName == profile.Samples
	for sample := range p.Len() {
		var payer *account
		var payingLine int
		for function, line := range p.Frames(sample) {
			a, ok := known[place{function, line}]
			if !ok {
				a = l.accountOf(function, line)
				known[place{function, line}] = a
			}
			if a != nil && (payer == nil || a.edited && !payer.edited) {
				payer, payingLine = a, line
			}
		}
		if value := float64(p.Value(sample, column)); payer != nil {
			payer.total += value
			payer.lines[payingLine] += value
		}
	}
}

// accountOf returns the account of the function that holds a line, or nil if that is neither the user's nor edited.
func (l *lineCosts) accountOf(function *profile.Function, line int) *account {
	// A closure is named for where it was inlined, so its file is the better guide, unless -trimpath cut it.
	importPath := profile.PackageOf(function.Name)
	pkg := cmp.Or(inFolder(l.listed, filepath.Dir(function.File)), l.listed[importPath])
	if pkg == nil && importPath == "main" {
		pkg = inFolder(l.listed, l.Workload.Dir)
	}
	if pkg == nil || pkg.Module == nil {
		return nil
	}
	path := filepath.Join(pkg.Dir, filepath.Base(function.File))
	if l.files[path] == nil {
		content, _ := l.variant.ReadFile(path) // one that is missing has no declarations
		l.files[path] = source.ParseFile(path, content)
	}
	id := source.FuncIDOfSymbol(profile.ParseSymbol(function.Name))
	if decl := l.files[path].DeclAt(line); decl != nil {
		id = source.FuncIDOfDecl(pkg.ImportPath, decl)
	}
	edited := l.edited[id.String()] || l.edited[pkg.Module.Path]
	if !edited && !pkg.Module.Main {
		return nil
	}
	if l.Workload.IsProgram() {
		id = id.InProgram(pkg.Name)
	}
	if l.accounts[id.String()] == nil {
		l.accounts[id.String()] = &account{file: l.files[path], edited: edited, lines: map[int]float64{}}
	}
	return l.accounts[id.String()]
}

// worth converts a value of the profiles to a part of the level.
func (l *lineCosts) worth(value float64) float64 {
	if l.total == 0 {
		return 0
	}
	return l.level * value / l.total
}

// cost returns a function's part of the level, with the variance that sampling gives it.
func (l *lineCosts) cost(function string) (cost, variance float64) {
	if a := l.accounts[function]; a != nil {
		cost = l.worth(a.total)
	}
	if l.sampled {
		variance = cost * (l.level - cost) / max(l.total, 1)
	}
	return cost, variance
}

// grown returns the function whose cost grew most, if one did, and whether more samples would name the same.
func grown(cheap, costly *lineCosts) (function string, sure bool) {
	type growth struct {
		function       string
		size, variance float64
	}
	step := costly.level - cheap.level
	var all, suspects []growth
	for _, name := range slices.Sorted(maps.Keys(costly.accounts)) {
		before, beforeVariance := cheap.cost(name)
		after, afterVariance := costly.cost(name)
		g := growth{name, after - before, beforeVariance + afterVariance}
		all = append(all, g)
		// An edited function is the likelier cause, unless it is known not to have grown by much.
		if costly.accounts[name].edited && g.size+2*math.Sqrt(g.variance) > step/4 {
			suspects = append(suspects, g)
		}
	}
	ranked := suspects
	if ranked == nil {
		ranked = all
	}
	slices.SortStableFunc(ranked, func(a, b growth) int { return cmp.Compare(b.size, a.size) })
	if len(ranked) == 0 {
		return "", false
	}
	first := ranked[0]
	if len(suspects) == 1 && first.size > step/2 {
		return first.function, true
	}
	if first.size <= 2*math.Sqrt(first.variance) {
		return "", false
	}
	const sigmas = 3
	return first.function, !slices.ContainsFunc(ranked[1:], func(rival growth) bool {
		return first.size-rival.size < sigmas*math.Sqrt(first.variance+rival.variance)
	})
}

// grownLine returns the line of the costly side at which a function's cost grew most.
func grownLine(cheap, costly *lineCosts, function string) int {
	after := costly.accounts[function]
	growth := map[int]float64{}
	for line, value := range after.lines {
		growth[line] = costly.worth(value)
	}
	if before := cheap.accounts[function]; before != nil {
		edit := variant.FileChange{Old: before.file.Content, New: after.file.Content}
		for line, value := range before.lines {
			moved, _ := edit.MapLine(line)
			growth[moved] -= cheap.worth(value)
		}
	}
	lines := slices.SortedFunc(maps.Keys(after.lines), func(a, b int) int { return cmp.Or(cmp.Compare(growth[b], growth[a]), a-b) })
	line := lines[0]
	// Of the lines that the samples cannot tell from the first, one that was edited is the likelier cause.
	if before := cheap.accounts[function]; before != nil && costly.sampled {
		undo := variant.FileChange{Old: after.file.Content, New: before.file.Content}
		line = lines[max(slices.IndexFunc(lines, func(rival int) bool {
			_, unchanged := undo.MapLine(rival)
			noise := costly.worth(math.Sqrt(2 * (after.lines[line] + after.lines[rival]))) // of both sides
			return !unchanged && growth[line]-growth[rival] < 2*noise
		}), 0)]
	}
	return line
}

func (l *lineCosts) location(function string, line int) report.Location {
	a := l.accounts[function]
	return report.Location{Function: function, File: l.relative(a.file.Path), Line: line, Source: a.file.Text(line), Share: a.lines[line] / l.total}
}

// relative returns a file's path from the working directory or, in a dependency, from its module's name.
func (l *lineCosts) relative(path string) string {
	pkg := inFolder(l.listed, filepath.Dir(path))
	if rel, err := filepath.Rel(l.variant.Dir(), path); err == nil && (pkg.Module.Main || filepath.IsLocal(rel)) {
		return filepath.ToSlash(rel)
	}
	return pkg.ImportPath + "/" + filepath.Base(path)
}
