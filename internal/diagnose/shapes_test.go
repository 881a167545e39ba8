package diagnose

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

var (
	// "@name/0" marks the innermost line of the stack of that name, and "@name/1" its caller.
	// "calls A B" puts library frames beneath the line, outermost first.
	stackMark = regexp.MustCompile(`@(\w+)/(\d)(?: calls((?: \S*\.\S+)+))?`)
	// "want CAUSE" marks where a deeper cause must be found. None may be found anywhere else.
	wantMark = regexp.MustCompile(`// .*\bwant (\S+)`)
)

// readShapes returns a workload for each marked stack, and the causes wanted by file and line.
func readShapes(t *testing.T) (*record.Recording, map[string]report.Cause) {
	paths, _ := filepath.Glob("testdata/shapes/*.go")
	stacks, want := map[string]*[cost.ChainLength]string{}, map[string]report.Cause{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		file := source.ParseFile(path, content)
		for i, text := range strings.Split(string(content), "\n") {
			place := fmt.Sprintf("%s:%d", filepath.Base(path), i+1)
			if m := wantMark.FindStringSubmatch(text); m != nil {
				want[place] = report.Cause(m[1])
			}
			for _, m := range stackMark.FindAllStringSubmatch(text, -1) {
				if stacks[m[1]] == nil {
					stacks[m[1]] = new([cost.ChainLength]string)
				}
				frames := strings.Fields(m[3])
				slices.Reverse(frames)
				frames = append(frames, "example.com/shapes."+source.DeclaredName(file.DeclAt(i+1))+"@/build/"+place)
				stacks[m[1]][m[2][0]-'0'] = strings.Join(frames, " ")
			}
		}
	}
	recording := &record.Recording{}
	for _, name := range slices.Sorted(maps.Keys(stacks)) {
		cpu := build(profile.CPU, "100 "+strings.Join(stacks[name][:], " "))
		recording.Workloads = append(recording.Workloads, &record.Workload{Origin: record.FromBenchmark, Name: name, Profiles: []*profile.Profile{cpu}})
	}
	return recording, want
}

func TestDeeperCausesAndTheirLookAlikes(t *testing.T) {
	recording, want := readShapes(t)
	result := diagnoseOrFail(t, moduleAt(t, "testdata/shapes"), recording, Options{Top: 1000})
	if len(result.Warnings) > 0 {
		t.Errorf("warnings: %v", result.Warnings)
	}
	for _, f := range result.Findings {
		place := fmt.Sprintf("%s:%d", f.File, f.Line)
		perItem := slices.ContainsFunc(f.Related, func(l report.Location) bool { return l.Note == "the loop" })
		if f.Cause != report.Quadratic && f.Cause != report.UnusedWork && !perItem {
			continue
		}
		t.Logf("%s %s: %s", place, f.Cause, f.Summary)
		if want[place] != f.Cause {
			t.Errorf("%s: false alarm in %s: %s: %s", place, f.Workload, f.Cause, f.Summary)
		}
		if delete(want, place); f.Advice == "" || len(f.Related) == 0 {
			t.Errorf("%s: no advice or no evidence: %+v", place, f)
		}
		if strings.Contains(f.Summary, "Served") {
			t.Errorf("%s: Served reads the field: %s", place, f.Summary)
		}
	}
	for place, cause := range want {
		t.Errorf("%s: %s was missed", place, cause)
	}
}
