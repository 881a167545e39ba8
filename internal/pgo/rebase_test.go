package pgo

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// app returns a copy of the test program, after replacing some pairs of strings in its source.
func app(t *testing.T, dir string, edits ...string) *variant.Variant {
	text := strings.NewReplacer(edits...).Replace(string(must(os.ReadFile("testdata/calls.txtar"))))
	must(0, os.RemoveAll(filepath.Join(dir, "lib")))
	for _, file := range txtar.Parse([]byte(text)).Files {
		path := filepath.Join(dir, file.Name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o777))
		must(0, os.WriteFile(path, file.Data, 0o666))
	}
	return tree(t, dir)
}

// observe runs the program, and returns every call that it made among its own functions, as the runtime names it.
func observe(t *testing.T, v *variant.Variant) *Graph {
	stacks := must(profile.Decode(bytes.NewReader(must(must(v.Go()).Output(t.Context(), "run", "-pgo=off", "-ldflags=-w", ".")))))
	own := func(name string) bool {
		return strings.HasPrefix(name, "main.") || strings.HasPrefix(name, "example.com/")
	}
	g := NewGraph()
	for i := range stacks.Len() {
		callee := ""
		for f, line := range stacks.Frames(i) {
			if own(f.Name) && own(callee) {
				g.add(numberedEdge{g.number(f.Name), g.number(callee), int32(line - f.StartLine)}, weight{1, 1})
			}
			callee = f.Name
		}
	}
	return g
}

func sortedEdges(g *Graph) []Edge {
	return slices.SortedFunc(slices.Values(g.byWeight()), compareEdges)
}

// After a rebase, the profile must be the one that the edited program gives.
func TestRebase(t *testing.T) {
	needGo(t)
	original := observe(t, app(t, t.TempDir()))
	tests := []struct {
		name  string
		edits []string
		git   bool
		fate  string
	}{
		{name: "no edit"},
		{name: "lines added", fate: report.CallShifted, edits: []string{
			"func Twice() {", "func Twice() {\n//", "\ts.Area()", "\n\n\ts.Area()", "\t\tTwice()", "\n\t\tTwice()", "Put() {", "Put() {\n", "\t\tlib.Sum(", "\n\t\tlib.Sum(",
		}},
		{name: "renames", fate: report.CallRenamed, edits: []string{"Twice", "Double", "Other", "Another", "Box", "Crate", "Sum", "Total", "Closures", "Nest"}},
		{name: "rename and shift", fate: report.CallRenamed, edits: []string{"func Twice() {", "func Double() {\n", "Twice", "Double", "func run() {", "func run() {\n"}},
		{name: "package moved", fate: report.CallRenamed, edits: []string{"app/lib", "app/x/lib", "-- lib/", "-- x/lib/"}},
		{name: "closure added", fate: report.CallRenamed, edits: []string{"\t})\n\tapply(func() {", "\t})\n\tfunc() {}()\n\tapply(func() {"}},
		// The cold call comes to the hot one's line, which only the history can tell.
		{name: "cold twin", git: true, edits: []string{"\tif !hot {", "\n\n\n\tif !hot {"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			must(0, original.save(filepath.Join(dir, defaultName)))
			if test.git {
				app(t, dir)
				for _, args := range []string{"init", "add .", "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -m old"} {
					must(exec.Command("git", append([]string{"-C", dir}, strings.Fields(args)...)...).Output())
				}
			}
			v := app(t, dir, test.edits...)
			subject := must(FindSubjects(t.Context(), v, nil, ""))[0]
			output := filepath.Join(t.TempDir(), "rebased")
			r := must(Rebase(t.Context(), v, subject, "", output)).PGO
			if *r.Matched != 1 || (*r.MatchedBefore == 1) != (test.fate == "") || r.Own < 0.85 {
				t.Errorf("matched %v before and %v after, of %v: %+v", *r.MatchedBefore, *r.Matched, r.Own, r.Lost)
			}
			if test.fate != "" && !slices.ContainsFunc(r.Lost, func(c report.LostCall) bool { return c.Fate == test.fate }) {
				t.Errorf("nothing was %s: %+v", test.fate, r.Lost)
			}
			rebased, _, _ := readGraph(output)
			if got, want := sortedEdges(rebased), sortedEdges(observe(t, v)); !slices.Equal(got, want) {
				t.Errorf("got\n%v\nwant\n%v", got, want)
			}
		})
	}
}

func TestDeletedCallsStayLost(t *testing.T) {
	needGo(t)
	dir := t.TempDir()
	v := app(t, dir)
	must(0, observe(t, v).save(filepath.Join(dir, defaultName)))
	main := filepath.Join(dir, "main.go")
	edited := v.With(map[string][]byte{main: bytes.Replace(must(os.ReadFile(main)), []byte("lib.Deferred()"), nil, 1)})
	if warnings := Staled(t.Context(), v, edited); len(warnings) != 1 || !strings.Contains(warnings[0].Message, "hone pgo rebase example.com/app") {
		t.Errorf("got %v", warnings)
	}
	harmless := v.With(map[string][]byte{main: append([]byte("// Command app calls.\n"), must(os.ReadFile(main))...)})
	if warnings := Staled(t.Context(), v, harmless); warnings != nil {
		t.Errorf("a line above all functions: got %v", warnings)
	}
	r := must(Check(t.Context(), edited, must(FindSubjects(t.Context(), v, nil, "")), DefaultMin)).PGO
	if len(r.Lost) != 1 || r.Lost[0].Fate != report.CallDeleted || r.Lost[0].Callee != "example.com/app/lib.Deferred" || *r.Matched+r.Lost[0].Share < 0.999 {
		t.Errorf("matched %v, and lost %+v", *r.Matched, r.Lost)
	}
}

// The program imports nothing and its profile is fixed, so that PGO rebuilds only the runtime, and only once.
func TestMeasure(t *testing.T) {
	needGo(t)
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/app\n\ngo 1.26\n"), 0o666))
	must(0, os.WriteFile(filepath.Join(dir, "main.go"), []byte(`package main

type shape interface{ area() int }

type square struct{ side int }

func (s *square) area() int { return s.side * s.side }

var current shape = &square{2}

//go:noinline
func f() int {
	// The call is on the third line.
	return current.area()
}

func main() { f() }
`), 0o666))
	must(0, os.Rename(saved(t, oneCall(profile.CPU, "main.(*square).area", 1, 1000)), filepath.Join(dir, defaultName)))
	v := tree(t, dir)
	subject := must(FindSubjects(t.Context(), v, nil, ""))[0]
	r := must(Measure(t.Context(), v, subject, MeasureOptions{Budget: time.Minute}))
	want := []report.Decision{{Action: report.Devirtualized, Callee: "(*square).area", File: "main.go", Line: 14}}
	if !slices.Equal(r.PGO.Decisions, want) || r.PGO.SizeBefore == 0 || r.PGO.SizeAfter == 0 || r.Proof.Outcome != report.Unmeasured {
		t.Errorf("got %+v and %+v", r.PGO, r.Proof)
	}

	// Any two times are the same under such a threshold, so this ends early.
	options := MeasureOptions{Args: []string{}, Budget: 10 * time.Minute}
	options.Prove.Threshold = 0.99
	if r = must(Measure(t.Context(), v, subject, options)); r.PGO.Geomean <= 0 || !strings.HasPrefix(r.Proof.Summary, "PGO ") {
		t.Errorf("got %v and %+v", r.PGO.Geomean, r.Proof)
	}
	binary := filepath.Join(t.TempDir(), "app")
	for flag, want := range map[string]bool{"-pgo=auto": true, "-pgo=off": false} {
		must(must(v.Go()).Output(t.Context(), "build", flag, "-o", binary))
		if got := *must(CheckBinary(v, binary)).PGO.Applied; got != want {
			t.Errorf("%s: applied is %v", flag, got)
		}
	}
}

func TestGenericNamesWithoutTypeArgumentsMatchNothing(t *testing.T) {
	needGo(t)
	dir := t.TempDir()
	v := app(t, dir)
	input := filepath.Join(t.TempDir(), "input")
	must(0, observe(t, v).moved(func(e Edge) Edge {
		return Edge{profile.StripTypeArguments(e.Caller), profile.StripTypeArguments(e.Callee), e.Offset}
	}).save(input))
	built := must(Build(t.Context(), v, []record.Target{{Kind: record.File, Name: input}}, BuildOptions{}))
	if !slices.ContainsFunc(built.Warnings, func(w report.Warning) bool { return w.Code == "generic-names" }) {
		t.Errorf("got the warnings %v", built.Warnings)
	}
	lost := must(Check(t.Context(), v, must(FindSubjects(t.Context(), v, nil, "")), DefaultMin)).PGO.Lost
	for _, call := range lost {
		if names := call.Caller + call.Callee; !strings.Contains(names, "Sum") && !strings.Contains(names, "Box") || !strings.Contains(call.Detail, "type arguments") {
			t.Errorf("lost %+v", call)
		}
	}
	if len(lost) < 4 {
		t.Errorf("lost only %+v", lost)
	}
}
