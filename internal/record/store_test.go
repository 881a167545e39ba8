package record

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/profile"
)

func encoded(p *profile.Profile) []byte {
	var data bytes.Buffer
	must(0, p.Encode(&data))
	return data.Bytes()
}

func write(t *testing.T, path string, data []byte) string {
	t.Helper()
	must(0, os.MkdirAll(filepath.Dir(path), 0o777))
	must(0, os.WriteFile(path, data, 0o666))
	return path
}

func TestParseTargets(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"cpu", "pkg/a.go", "pkg/cpu.pprof", "pkg/manifest.json", "loose/a.pprof", "loose/manifest.json", "cut/a.pprof"} {
		write(t, name, []byte("{}"))
	}
	write(t, "saved/manifest.json", []byte(`{"format": "hone-recording"}`))
	write(t, "cut/manifest.json", []byte("{"))
	for arg, want := range map[string]Target{
		"localhost:6060": {URL, "localhost:6060"}, ":6060": {URL, ":6060"}, "[::1]:6060/debug": {URL, "[::1]:6060/debug"},
		"me:pw@host:1": {URL, "me:pw@host:1"}, "https://host": {URL, "https://host"},
		"-": {File, "-"}, "cpu": {File, "cpu"}, "loose": {File, filepath.Join("loose", "a.pprof")},
		"cut": {Saved, "cut"}, "saved": {Saved, "saved"}, "saved/manifest.json": {Saved, "saved"},
		"./pkg": {Packages, "./pkg"}, "./...": {Packages, "./..."}, "gopkg.in/yaml.v3": {Packages, "gopkg.in/yaml.v3"},
	} {
		if got := must(ParseTargets("", []string{arg})); !slices.Equal(got, []Target{want}) {
			t.Errorf("%s: got %v, want %v", arg, got, want)
		}
	}
	_, err := ParseTargets("", []string{"cup.pprof"})
	checkError(t, err, "no-file", "cup.pprof")
}

func TestFilesAreMergedByKind(t *testing.T) {
	dir := t.TempDir()
	cpu := write(t, filepath.Join(dir, "cpu"), encoded(one(profile.CPU, "main.f", 2, 20)))
	heapAt := func(second, objects int64, function string) string {
		p := one(profile.Heap, function, objects, objects, objects, objects)
		p.Time = time.Unix(second, 0)
		return write(t, filepath.Join(dir, p.Time.UTC().Format("150405")), encoded(p))
	}
	r := must(take(t, Options{Stdin: bytes.NewReader(encoded(one(profile.CPU, "main.f", 3, 30)))}, cpu, "-", heapAt(2, 15, "main.f"), heapAt(1, 10, "main.f"), "./mine"))
	w := r.Workloads[0]
	if samples, objects := valueIn(w.Profile(profile.CPU), "f", profile.Samples), valueIn(w.Profile(profile.Heap), "f", profile.AllocObjects); samples != 5 || objects != 5 {
		t.Errorf("got %d samples and %d objects: two readings of one process differ by 5", samples, objects)
	}
	if len(w.Snapshots) != 2 || !slices.Equal(r.Packages, []string{"./mine"}) {
		t.Errorf("got %d snapshots, and the packages %v", len(w.Snapshots), r.Packages)
	}
	w = must(take(t, Options{}, heapAt(3, 10, "main.f"), heapAt(4, 15, "main.g"))).Workloads[0]
	if got := w.Profiles[0].Total(0); got != 25 {
		t.Errorf("got %d objects: two processes add up to 25", got)
	}
}

func TestSaveReplacesOnlyARecording(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "notes.txt"), nil)
	first := &Recording{Workloads: []*Workload{
		{Origin: FromBenchmark, Name: "BenchmarkX/a=../b", PerOp: map[string]float64{"ns/op": 2}, Profiles: []*profile.Profile{one(profile.SyncWait, "main.f", 1, 1)}},
		{Origin: FromTests, Profiles: []*profile.Profile{one(profile.CPU, "main.f", 1, 1)}},
	}}
	must(0, first.Save(dir))
	if w := must(Open(dir)).Workloads[0]; w.Name != "BenchmarkX/a=../b" || w.PerOp["ns/op"] != 2 || w.Profile(profile.SyncWait) == nil {
		t.Errorf("got %+v", w)
	}
	second := &Recording{Workloads: first.Workloads[1:]}
	must(0, second.Save(dir))
	var names []string
	for _, entry := range must(os.ReadDir(dir)) {
		names = append(names, entry.Name())
	}
	if want := []string{"cpu.pprof", manifestName, "notes.txt"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
	must(0, os.Remove(filepath.Join(dir, manifestName)))
	checkError(t, second.Save(dir), "usage", "not part of a recording")
}

func TestManifests(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "cpu.pprof"), encoded(one(profile.CPU, "main.f", 1, 1)))
	const version1 = `{"format": "hone-recording", "version": 1, "workloads": [{"origin": "live", "later": 1, "profiles": [{"kind": "cpu", "file": "cpu.pprof"}]}]}`
	open := func(old, updated string) error {
		write(t, filepath.Join(dir, manifestName), []byte(strings.Replace(version1, old, updated, 1)))
		_, err := Open(dir)
		return err
	}
	if err := open("{", "\ufeff{\r\n"); err != nil {
		t.Error(err)
	}
	checkError(t, open(`"version": 1`, `"version": 2`), "bad-recording", "update hone")
	checkError(t, open("]}]}", ""), "bad-recording", "damaged")
	checkError(t, open("cpu.pprof", "../cpu.pprof"), "bad-recording", "outside its folder")
	checkError(t, open(`"kind": "cpu"`, `"kind": "heap"`), "bad-recording", "is a cpu profile")
	checkError(t, open("cpu.pprof", "lost.pprof"), "no-file", "lost.pprof")
}

// The first release wrote testdata/version1, and every later one must read all of it.
func TestFirstReleasesRecordingOpensWhole(t *testing.T) {
	const dir = "testdata/version1"
	r := must(Open(dir))
	r.Dir = ""
	again := t.TempDir()
	must(0, r.Save(again))
	var want, got any
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, manifestName))), &want))
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(again, manifestName))), &got))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("saved again, the manifest is\n%v\nwant\n%v", got, want)
	}
	benchmark, live := r.Workloads[0], r.Workloads[len(r.Workloads)-1]
	if got := valueIn(benchmark.Profile(profile.Heap), "shop.Allocate", profile.AllocObjects); got != 2*int64(benchmark.HeapIterations) || got == 0 {
		t.Errorf("got %d allocations in %d iterations, want 2 in each", got, benchmark.HeapIterations)
	}
	if len(live.SnapshotsOf(profile.Goroutine)) != readings || live.Profile(profile.CPU).Duration < time.Second {
		t.Errorf("got %+v", live)
	}
}

func TestLabelsFilter(t *testing.T) {
	b := profile.NewBuilder(profile.NewHeader(profile.CPU))
	stack := []profile.LocationID{b.Line("main.f", "f.go", 1)}
	for i, tenant := range []string{"acme", "bolt", "core", ""} {
		b.AddLabeled(stack, profile.NewLabels("tenant", tenant, "route", "/"), 1<<i, 1)
	}
	dir := t.TempDir()
	cpu, heap := write(t, filepath.Join(dir, "cpu"), encoded(b.Profile())), write(t, filepath.Join(dir, "heap"), encoded(one(profile.Heap, "main.f", 1, 1, 1, 1)))
	r := must(take(t, Options{Labels: map[string][]string{"tenant": {"acme", "core"}, "route": {"/"}}}, cpu, heap))
	if w := r.Workloads[0]; len(w.Profiles) != 1 || w.Profiles[0].Total(0) != 1+4 {
		t.Errorf("got %d profiles, the first with %d samples", len(w.Profiles), w.Profiles[0].Total(0))
	}
	checkWarnings(t, r, "unlabeled")
	_, err := take(t, Options{Labels: map[string][]string{"tenant": {"acne"}}}, cpu)
	checkError(t, err, "no-samples", "tenant=acme")
}
