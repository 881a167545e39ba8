package behavior_test

import (
	"fmt"
	"go/build"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/behavior"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// ample is a budget that a loaded machine does not use up.
var ample = behavior.Options{Budget: time.Hour}

// compare checks the verdict on each function of a fixture.
func (f *fixture) compare(t *testing.T, cases int, status report.BehaviorStatus) *report.Behavior {
	t.Helper()
	options := ample
	options.Cases = cases
	result, err := behavior.Compare(t.Context(), f.Change(t, f.After), options)
	must(t, err)
	short := func(name string) string { return name[strings.LastIndex(name, ".")+1:] }
	got := map[string]string{}
	for _, name := range result.Checked {
		got[short(name)] = "same"
	}
	for _, u := range result.Unchecked {
		got[short(u.Function)] = "unchecked: " + u.Reason
		if u.Hangs {
			got[short(u.Function)] = "hangs: " + u.Reason
		} else if u.Slow {
			got[short(u.Function)] = "slow: " + u.Reason
		}
	}
	for _, d := range result.Differences {
		got[short(d.Function)] = fmt.Sprintf("differs:\n%s\nbefore: %s\nafter:  %s", d.Input, d.Before, d.After)
	}
	for name, verdict := range got {
		t.Logf("%s: %s", name, verdict)
		if f.Want[name] == "" && verdict != "same" {
			t.Errorf("%s: got %s, want no verdict", name, verdict)
		}
	}
	for name, want := range f.Want {
		if kind, reason, _ := strings.Cut(want, ": "); !strings.HasPrefix(got[name], kind) || !strings.Contains(got[name], reason) {
			t.Errorf("%s: got %q, want %s", name, got[name], want)
		}
	}
	if result.Status != status {
		t.Errorf("status = %s, want %s", result.Status, status)
	}
	return result
}

func (f *fixture) goTest(t *testing.T, v *variant.Variant, files map[string][]byte, args ...string) string {
	t.Helper()
	g, err := v.With(files).Go()
	must(t, err)
	out, err := g.Output(t.Context(), "test", args...)
	return fmt.Sprint(string(out), err)
}

func TestWrongPatchesAreCaughtWithTestsThatShowIt(t *testing.T) {
	load(t, "wrong").catch(t)
}

func TestFaultsThatNeedStateOrSizeAreCaught(t *testing.T) {
	load(t, "state").catch(t)
}

// catch compares a fixture, and runs the test of each difference on both sides.
func (f *fixture) catch(t *testing.T) {
	t.Helper()
	result := f.compare(t, 4000, report.BehaviorDiffers)
	tests := map[string][]byte{}
	for i, d := range result.Differences {
		if strings.HasSuffix(d.Function, ".Distinct") {
			continue // a new map order shows only some of the time
		}
		if len(d.Input) > 400 && !strings.HasSuffix(d.Function, ".SumInParts") { // which needs a long list
			t.Errorf("the input for %s was not shrunk:\n%s", d.Function, d.Input)
		}
		tests[filepath.Join(f.Dir, fmt.Sprint("found", i, "_test.go"))] = []byte(d.Test)
	}
	for verdict, side := range map[string]*variant.Variant{"--- PASS": f.Before, "--- FAIL": f.After} {
		if out := f.goTest(t, side, tests, "-v", "-cpu=1", "."); strings.Count(out, verdict) != len(tests) {
			t.Errorf("want %d times %q, got:\n%s\n%s", len(tests), verdict, out, tests)
		}
	}
}

func TestRightPatchesRaiseNoAlarm(t *testing.T) {
	result := load(t, "right").compare(t, 0, report.BehaviorPartial)
	if got := strings.Join(result.Checked, " "); strings.Contains(got, "Moved") || strings.Contains(got, "Added") {
		t.Errorf("checked %s, but neither a new layout nor a new function is a change of behavior", got)
	}
	if result.ReachedLines == 0 || result.ReachedLines+len(result.Unreached) != result.ChangedLines {
		t.Errorf("reached %d of %d lines, and not %v", result.ReachedLines, result.ChangedLines, result.Unreached)
	}
}

func TestObjectsAreNotCopied(t *testing.T) {
	load(t, "copies").compare(t, 4000, report.BehaviorSame)
}

func TestCallsReachNothingOutside(t *testing.T) {
	f := load(t, "guard")
	f.compare(t, 1000, report.BehaviorPartial)
	f.checkUntouched(t)
}

func TestRecordedCallsGetPastChecksums(t *testing.T) {
	load(t, "recorded").compare(t, 500, report.BehaviorDiffers)
}

func TestInnerPackagesAreReachedThroughImporters(t *testing.T) {
	load(t, "layers").compare(t, 200, report.BehaviorDiffers)
}

func TestSurroundingsAreCompared(t *testing.T) {
	for _, d := range load(t, "surroundings").compare(t, 500, report.BehaviorDiffers).Differences {
		if strings.HasSuffix(d.Function, ".Save") && d.Test != "" {
			t.Errorf("this test would write to the user's files:\n%s", d.Test)
		}
	}
}

func TestLocksThatAreNeverReleased(t *testing.T) {
	load(t, "locks").compare(t, 500, report.BehaviorDiffers)
}

func TestSlowCallsAreToldFromLazyTables(t *testing.T) {
	load(t, "limits").compare(t, 100, report.BehaviorPartial)
}

func TestAwkwardModules(t *testing.T) {
	f := load(t, "awkward", "-tags=fast")
	if out, err := exec.Command("go", "env", "CGO_ENABLED").Output(); err != nil || out[0] != '1' {
		delete(f.Want, "Twice")
	}
	f.compare(t, 0, report.BehaviorDiffers)
}

func TestGenericMethods(t *testing.T) {
	if !slices.Contains(build.Default.ReleaseTags, "go1.27") {
		t.Skip("needs Go 1.27")
	}
	load(t, "methods").compare(t, 0, report.BehaviorDiffers)
}

func TestBrokenInitialization(t *testing.T) {
	load(t, "start").compare(t, 0, report.BehaviorDiffers)
}

func TestPatchesWithNothingToCall(t *testing.T) {
	f := load(t, "start")
	edit := func(name, suffix string) map[string][]byte {
		text, err := f.Before.ReadFile(filepath.Join(f.Dir, name))
		must(t, err)
		return map[string][]byte{filepath.Join(f.Dir, name): append(text, suffix...)}
	}
	for _, test := range []struct {
		files map[string][]byte
		want  report.BehaviorStatus
	}{
		{nil, report.BehaviorSame},
		{edit("start.go", "\n// A comment.\n"), report.BehaviorSame},
		{edit("vendor/example.com/dep/dep.go", "\nvar X int\n"), report.BehaviorUnchecked},
	} {
		result, err := behavior.Compare(t.Context(), f.Change(t, f.Before.With(test.files)), ample)
		if must(t, err); result.Status != test.want || len(result.Checked) > 0 {
			t.Errorf("%s: got %+v, want %s", test.files, result, test.want)
		}
	}
	if _, err := behavior.Compare(t.Context(), f.Change(t, f.Before.With(edit("start.go", "\nvar x = y\n"))), ample); err == nil {
		t.Error("code that does not compile gave no error")
	}
}

func TestGeneratedBenchmarks(t *testing.T) {
	f := load(t, "service")
	all, err := behavior.Benchmarks(t.Context(), f.Change(t, f.After), ample)
	if must(t, err); len(all) != 1 || len(all[0].Benchmarks) != 3 {
		t.Fatalf("got %+v, want three benchmarks in one package", all)
	}
	g := all[0]
	t.Logf("%s", g.Source)
	for _, b := range g.Benchmarks {
		if skeleton := strings.Contains(b.Skeleton, "os.WriteFile"); skeleton != (b.Name == "BenchmarkGeneratedSave") {
			t.Errorf("%s: skeleton = %q", b.Name, b.Skeleton)
		}
	}
	if strings.Contains(string(g.Source), "harness") || !strings.Contains(string(g.Source), "uses up") {
		t.Errorf("want a plain file that renews the input that Rank sorts, got:\n%s", g.Source)
	}

	// The guard is what stops this one.
	g.Overlay[filepath.Join(f.Dir, "z_test.go")] = []byte(`package service
		import "testing"
		func BenchmarkSave(b *testing.B) { b.Log(Save("text")) }`)
	for _, side := range []*variant.Variant{f.Before, f.After} {
		out := f.goTest(t, side, g.Overlay, "-bench=.", "-benchtime=50x", ".")
		for _, want := range []string{`BenchmarkGeneratedStoreEdgeKey\S*\s+50\s.* ns/op`, `BenchmarkGeneratedRank\S*\s+50\s`, "permission denied", "PASS"} {
			if !regexp.MustCompile(want).MatchString(out) {
				t.Errorf("want %s in:\n%s", want, out)
			}
		}
	}
	f.checkUntouched(t)
}
