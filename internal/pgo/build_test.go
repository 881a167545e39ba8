package pgo

import (
	"bytes"
	"errors"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func needGo(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	t.Parallel()
}

func tree(t *testing.T, dir string) *variant.Variant {
	return variant.WorkTree(gocmd.Go{Dir: dir, Env: []string{"GOWORK=off", "GOFLAGS=-buildvcs=false"}}, t.TempDir())
}

func saved(t *testing.T, p *profile.Profile) string {
	var data bytes.Buffer
	must(0, p.Encode(&data))
	path := filepath.Join(t.TempDir(), "input")
	must(0, os.WriteFile(path, data.Bytes(), 0o666))
	return path
}

// oneCall returns a profile in which main.f calls callee on its third line.
func oneCall(kind profile.Kind, callee string, start int, samples int64) *profile.Profile {
	b := profile.NewBuilder(profile.NewHeader(kind))
	at := func(name string, line int) profile.LocationID {
		return b.Location(0, profile.Frame{Function: b.Function(profile.Function{Name: name, File: "/home/secret/f.go", StartLine: start}), Line: int32(line)})
	}
	b.Add([]profile.LocationID{at(callee, start), at("main.f", start+2)}, samples, samples*10e6, 0, 0)
	return b.Profile()
}

func buildFrom(t *testing.T, options BuildOptions, files ...string) (*report.Report, error) {
	var targets []record.Target
	for _, file := range files {
		targets = append(targets, record.Target{Kind: record.File, Name: file})
	}
	return Build(t.Context(), tree(t, filepath.Dir(options.Output)), targets, options)
}

// checkExact holds hone's output against the compiler's own reader.
func checkExact(t *testing.T, input string) (sizeRatio float64) {
	t.Helper()
	output := filepath.Join(t.TempDir(), defaultName)
	must(buildFrom(t, BuildOptions{Output: output}, input))
	got, want := must(exec.Command("go", "tool", "preprofile", "-i", output).Output()), must(exec.Command("go", "tool", "preprofile", "-i", input).Output())
	if !bytes.Equal(got, want) {
		t.Errorf("%s: preprofile prints %d bytes for the output, unlike its %d for the input", input, len(got), len(want))
	}
	first := must(os.ReadFile(output))
	if must(buildFrom(t, BuildOptions{Output: output}, input)); !bytes.Equal(first, must(os.ReadFile(output))) {
		t.Errorf("%s: a second build gives other bytes", input)
	}
	return float64(len(first)) / float64(must(os.Stat(input)).Size())
}

func TestRealProfilesShrinkExactly(t *testing.T) {
	needGo(t)
	inputs := []string{filepath.Join(build.Default.GOROOT, "src", "cmd", "compile", defaultName)}
	if shared := os.Getenv("HONE_SHARED"); shared != "" {
		inputs = append(inputs, must(filepath.Glob(filepath.Join(shared, "profiles", "*.pgo")))...)
		inputs = append(inputs, must(filepath.Glob(filepath.Join(shared, "profiles", "*cpu.pprof")))...)
	}
	for _, input := range inputs {
		if ratio := checkExact(t, input); ratio > 0.4 {
			t.Errorf("%s: the output is %.0f%% of the input", input, 100*ratio)
		}
	}
}

// Few names, lines and addresses make for the odd cases: recursion, repeated frames and negative offsets.
func TestOddStacksShrinkExactly(t *testing.T) {
	needGo(t)
	odd := rapid.Custom(func(t *rapid.T) *profile.Profile {
		h := profile.NewHeader(profile.CPU)
		h.Types = h.Types[rapid.IntRange(0, 1).Draw(t, "first type"):]
		b := profile.NewBuilder(h)
		few := rapid.IntRange(0, 2)
		frame := rapid.Custom(func(t *rapid.T) profile.Frame {
			f := profile.Function{Name: []string{"p.f", "p.g", "p.h"}[few.Draw(t, "name")], StartLine: 2}
			return profile.Frame{Function: b.Function(f), Line: int32(1 + few.Draw(t, "line"))}
		})
		location := rapid.Custom(func(t *rapid.T) profile.LocationID {
			return b.Location(uint64(few.Draw(t, "address")), rapid.SliceOfN(frame, 0, 5).Draw(t, "frames")...)
		})
		for range 300 {
			b.Add(rapid.SliceOfN(location, 0, 3).Draw(t, "stack"), rapid.Int64Range(0, 99).Draw(t, "value"), 7)
		}
		return b.Profile()
	})
	for seed := range 6 {
		checkExact(t, saved(t, odd.Example(seed)))
	}
}

func TestWeights(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	a, b := saved(t, oneCall(profile.CPU, "main.a", 10, 1)), saved(t, oneCall(profile.CPU, "main.b", 10, 1))
	r := must(buildFrom(t, BuildOptions{Output: out, Weights: []float64{0.25, 3}}, a, b))
	g, p, _ := readGraph(out)
	if a, b := g.weight(Edge{"main.f", "main.a", 2}), g.weight(Edge{"main.f", "main.b", 2}); b != 12*a || a == 0 {
		t.Errorf("got the weights %d and %d", a, b)
	}
	if len(r.Warnings) != 1 || r.Warnings[0].Code != "few-samples" || r.PGO.Samples != 2 || p.Functions[0].File != "" {
		t.Errorf("got %+v, %v and %v", r.PGO, r.Warnings, p.Functions)
	}
}

func TestBadInputLeavesAGoodFileAlone(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	good := saved(t, oneCall(profile.CPU, "main.g", 10, 1000))
	must(buildFrom(t, BuildOptions{Output: out}, good))
	want := must(os.ReadFile(out))
	microseconds := oneCall(profile.CPU, "main.g", 10, 1000)
	microseconds.Types = []profile.ValueType{{Type: "samples", Unit: "events"}, {Type: "cpu", Unit: "microseconds"}}
	for text, p := range map[string]*profile.Profile{
		"cpu/microseconds": microseconds,
		"heap profile":     oneCall(profile.Heap, "main.g", 10, 1000),
		"wall-clock":       oneCall(profile.Wall, "main.g", 10, 1000),
		"start lines":      oneCall(profile.CPU, "main.g", 0, 1000),
		"negative":         oneCall(profile.CPU, "main.g", 10, -1),
		"no samples":       oneCall(profile.CPU, "main.g", 10, 0),
		"only 2 samples":   oneCall(profile.CPU, "main.g", 10, 2),
	} {
		_, err := buildFrom(t, BuildOptions{Output: out}, saved(t, p))
		if _, ok := errors.AsType[*report.Error](err); !ok || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
		if !bytes.Equal(must(os.ReadFile(out)), want) {
			t.Fatalf("%s: the file changed", text)
		}
	}
}

func TestPackageIsRenamedInTypeArgumentsToo(t *testing.T) {
	g := NewGraph()
	g.Add(oneCall(profile.CPU, "x/domain.F[go.shape.struct { main.a []main.T; b x/main.U }]", 1, 1), 1)
	want := Edge{"m/app%2ev2.f", "x/domain.F[go.shape.struct { m/app%2ev2.a []m/app%2ev2.T; b x/main.U }]", 2}
	renamed := g.withPackageRenamed("main", "m/app.v2")
	if got := renamed.hot()[0]; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := renamed.withPackageRenamed("m/app.v2", "main").hot()[0]; got != g.hot()[0] {
		t.Errorf("renamed back, got %v", got)
	}
}
