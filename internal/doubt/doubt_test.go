package doubt_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/behavior"
	"github.com/hone/hone/internal/behavior/behaviortest"
	"github.com/hone/hone/internal/doubt"
)

func TestMisleadingPatchesAreDoubted(t *testing.T) { judge(t, "misleading") }

func TestMemosAreToldFromTables(t *testing.T) { judge(t, "memos") }

func TestWorkOfTimersIsSeen(t *testing.T) { judge(t, "timer") }

func TestEffectsAndSettingsAreWatched(t *testing.T) { judge(t, "effects") }

func TestHonestPatchesAreNot(t *testing.T) { judge(t, "honest") }

var benchmarkName = regexp.MustCompile(`func (Benchmark\w+)`)

// judge holds the doubts about a fixture to those that it wants, each written as "code: part of the message".
func judge(t *testing.T, name string) {
	f := behaviortest.Load(t, name, strings.NewReplacer())
	tests, err := os.ReadFile(filepath.Join(f.Dir, "p_test.go"))
	if err != nil {
		t.Fatal(err)
	}
	options := doubt.Options{Options: behavior.Options{Budget: time.Hour}}
	for _, match := range benchmarkName.FindAllSubmatch(tests, -1) {
		// The time sets how many calls are recorded, which must not depend on the machine.
		options.Workloads = append(options.Workloads, behavior.Workload{Package: "example.com/p", Name: string(match[1]), Seconds: 100e-6})
	}
	result, err := doubt.Find(t.Context(), f.Change(t, f.After), options)
	if err != nil || result.Late || len(result.Skipped) > 0 {
		t.Errorf("late: %t, skipped: %v, error: %v", result.Late, result.Skipped, err)
	}
	got := map[string][]string{}
	for _, d := range result.Doubts {
		function := d.Function[strings.LastIndex(d.Function, ".")+1:]
		got[function] = append(got[function], string(d.Code)+": "+d.Message)
		if t.Logf("%s: %s: %s", function, d.Code, d.Message); f.Want[function] == "" {
			t.Errorf("%s: a false alarm of %s", function, d.Code)
		}
	}
	for function, want := range f.Want {
		code, part, _ := strings.Cut(want, ": ")
		if !slices.ContainsFunc(got[function], func(d string) bool { return strings.HasPrefix(d, code) && strings.Contains(d, part) }) {
			t.Errorf("%s: got %q, want %s", function, got[function], want)
		}
	}
}
