package pgo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// defaultName is the profile that the go command finds by itself, beside a main package.
const defaultName = "default.pgo"

// The compiler reads the first column that is one of these, in name and in unit.
var (
	sampleCount = profile.ValueType{Type: profile.Samples, Unit: "count"}
	cpuTime     = profile.ValueType{Type: profile.CPUTime, Unit: "nanoseconds"}
)

// usable refuses a profile that the compiler would reject, or would accept and misuse.
func usable(name string, p *profile.Profile) error {
	refuse := func(format string, args ...any) error {
		return report.Errorf("bad-profile", "%s %s", name, fmt.Sprintf(format, args...))
	}
	switch {
	case p.Kind == profile.Wall:
		return refuse("is a wall-clock profile, and the compiler would take its waiting for work: PGO needs a CPU profile, such as /debug/pprof/profile")
	case p.Kind != profile.CPU:
		return refuse("is a %s profile: PGO needs a CPU profile, such as /debug/pprof/profile", p.Kind)
	case !slices.Contains(p.Types, sampleCount) && !slices.Contains(p.Types, cpuTime):
		last := p.Types[len(p.Types)-1]
		return refuse("measures %s/%s, and the compiler stops the build unless it finds samples/count or cpu/nanoseconds: record it with Go's own profiler", last.Type, last.Unit)
	}
	var total, unanchored int64
	column := p.MainColumn()
	for i := range p.Len() {
		value := p.Value(i, column)
		if value < 0 {
			return refuse("has negative samples, so it is the difference of two profiles: give the profiles themselves")
		}
		if total += value; lacksStartLine(p, i) {
			unanchored += value
		}
	}
	anchored := slices.ContainsFunc(p.Functions, func(f profile.Function) bool { return f.StartLine != 0 })
	if total > 0 && (!anchored || unanchored > total/10) {
		return refuse("lacks the start lines of its functions, so the compiler cannot place its calls: record it with Go 1.20 or later, and through no converter that drops them")
	}
	return nil
}

// lacksStartLine reports whether a sample's call is made from Go code whose start is unknown.
func lacksStartLine(p *profile.Profile, sample int) bool {
	depth := 0
	for f, line := range p.Frames(sample) {
		if depth++; depth == 2 {
			return f.StartLine == 0 && line > 0 && profile.PackageOf(f.Name) != ""
		}
	}
	return false
}

// readGraph reads a profile that is meant for the compiler as it stands.
func readGraph(path string) (*Graph, *profile.Profile, error) {
	p, err := record.ReadFile("", path, nil, profile.Decode)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, report.Errorf("no-profile", "there is no %s: make one with 'hone pgo build'", path)
	}
	if err == nil {
		err = usable(path, p)
	}
	if err != nil {
		return nil, nil, err
	}
	g := NewGraph()
	if g.Add(p, 1); len(g.edges) == 0 {
		return nil, nil, report.Errorf("no-samples", "%s has no samples, so the compiler silently ignores it: make another with 'hone pgo build'", path)
	}
	return g, p, nil
}

// save replaces the file at path in one step, so that a failure leaves the old one whole.
func (g *Graph) save(path string) error {
	var data bytes.Buffer
	if err := g.Encode(&data); err != nil {
		return err
	}
	return variant.ReplaceFiles(map[string][]byte{path: data.Bytes()})
}

// list is go list without PGO, under which it would show each dependency once for every profile.
func list(ctx context.Context, v *variant.Variant, args ...string) ([]*gocmd.Package, error) {
	g, err := v.WithFlags("-pgo=off").Go()
	if err != nil {
		return nil, err
	}
	return g.List(ctx, args...)
}

// mainPackages returns the main packages that the patterns name. With no patterns, that is the one in the current
// folder, or else those of the main modules.
func mainPackages(ctx context.Context, v *variant.Variant, patterns []string) ([]*gocmd.Package, error) {
	if len(patterns) > 0 {
		pkgs, err := list(ctx, v, patterns...)
		return slices.DeleteFunc(pkgs, notMain), err
	}
	if here, _ := mainPackages(ctx, v, []string{"."}); len(here) > 0 { // an error means that there is no package here
		return here, nil
	}
	pkgs, err := list(ctx, v, "-e", "work")
	return slices.DeleteFunc(pkgs, notMain), err
}

func notMain(pkg *gocmd.Package) bool { return pkg.Name != "main" }

// A Subject is a program and the profile that it is built with.
type Subject struct {
	Main    *gocmd.Package
	Profile string // an absolute path
}

// FindSubjects returns the main packages among patterns that have a default.pgo. If file is given, there must be
// just one main package, and that is its profile.
func FindSubjects(ctx context.Context, v *variant.Variant, patterns []string, file string) ([]Subject, error) {
	mains, err := mainPackages(ctx, v, patterns)
	if err != nil {
		return nil, err
	}
	if len(mains) == 0 {
		return nil, report.Errorf("usage", "a profile belongs to a main package, and there is none here: name one, such as ./cmd/server")
	}
	if file != "" {
		main, err := record.MainPackage(mains)
		if err != nil {
			return nil, err
		}
		return []Subject{{main, v.Path(file)}}, nil
	}
	subjects := withProfiles(mains)
	if len(subjects) == 0 {
		return nil, report.Errorf("no-profile", "there is no %s: make one with 'hone pgo build'", v.Rel(filepath.Join(mains[0].Dir, defaultName)))
	}
	return subjects, nil
}

func withProfiles(mains []*gocmd.Package) []Subject {
	var subjects []Subject
	for _, main := range mains {
		path := filepath.Join(main.Dir, defaultName)
		if _, err := os.Stat(path); err == nil {
			subjects = append(subjects, Subject{main, path})
		}
	}
	return subjects
}
