package diagnose

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// build makes a profile of ten seconds. Each sample is a weight, then its frames from the
// leaf: a function, with "@file:line" if it is the user's. The weight of a heap sample is in objects of 1 KiB.
func build(kind profile.Kind, samples ...string) *profile.Profile {
	return buildWith(kind, 1<<10, samples)
}

// sized builds a heap profile whose objects have another size.
func sized(size int64, samples ...string) *profile.Profile {
	return buildWith(profile.Heap, size, samples)
}

func buildWith(kind profile.Kind, size int64, samples []string) *profile.Profile {
	header := profile.NewHeader(kind)
	header.Duration = 10 * time.Second
	b := profile.NewBuilder(header)
	for _, sample := range samples {
		fields := strings.Fields(sample)
		var stack []profile.LocationID
		for _, frame := range fields[1:] {
			name, place, own := strings.Cut(frame, "@")
			file, line, _ := strings.Cut(place, ":")
			if !own {
				file = profile.PackageOf(name) + "/library.go"
			}
			if !own && !profile.IsStandard(profile.PackageOf(name)) {
				file = "vendor/" + file
			}
			number, _ := strconv.Atoi(line)
			stack = append(stack, b.Line(name, file, number))
		}
		n, _ := strconv.ParseInt(fields[0], 10, 64)
		switch kind {
		case profile.Heap:
			b.Add(stack, n, n*size, n, n*size)
		case profile.Goroutine, profile.Leaked:
			b.Add(stack, n)
		default:
			b.Add(stack, n, n*int64(10*time.Millisecond))
		}
	}
	return b.Profile()
}

func recordingOf(origin record.Origin, profiles ...*profile.Profile) *record.Recording {
	return &record.Recording{Workloads: []*record.Workload{{Origin: origin, Name: "BenchmarkX", Profiles: profiles}}}
}

func moduleAt(t testing.TB, dir string) *variant.Variant {
	t.Helper()
	if testing.Short() {
		t.Skip("runs the go command")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		t.Fatal(err)
	}
	return variant.WorkTree(gocmd.Go{Dir: dir, Env: []string{"GOWORK=off"}}, t.TempDir())
}

func diagnoseOrFail(t testing.TB, v *variant.Variant, recording *record.Recording, options Options) *Result {
	t.Helper()
	result, err := Run(t.Context(), v, recording, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// at returns the frame, for [build], of the line of a fixture that contains text.
func at(t testing.TB, module, name, text string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", module, name))
	if err != nil {
		t.Fatal(err)
	}
	line := 1 + slices.IndexFunc(strings.Split(string(content), "\n"), func(l string) bool { return strings.Contains(l, text) })
	decl := source.ParseFile(name, content).DeclAt(line)
	if decl == nil {
		t.Fatalf("no function of %s has %q", name, text)
	}
	return fmt.Sprintf("example.com/%s.%s@/build/%s:%d", module, source.DeclaredName(decl), name, line)
}

// outline lists findings as "cause function".
func outline(findings []report.Finding) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s %s", f.Cause, f.Function[strings.LastIndexByte(f.Function, '/')+1:]))
	}
	return lines
}

func hasWarning(result *Result, code string) bool {
	return slices.ContainsFunc(result.Warnings, func(w report.Warning) bool { return w.Code == code })
}

func wantText(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in %q", part, got)
		}
	}
}
