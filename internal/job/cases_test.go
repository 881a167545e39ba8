package job

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hone/hone/internal/report"
)

var runCases = flag.Bool("cases", false, "run the cases in testdata/cases, which takes minutes")

// A testCase is a small module to try hone on, as its case.json describes it.
type testCase struct {
	*testing.T
	source, dir string

	Kind, Function, Benchmark string
	Cause                     report.Cause
	Before, Reference         map[string]float64
	MaxAllocs                 *float64 `json:"max_allocs"`
	SameBehavior              bool     `json:"same_behavior"`
	Accept                    bool
}

var caseKinds = map[string]func(*testCase){
	"win": (*testCase).win, "trap": (*testCase).trap, "clean": (*testCase).clean, "diagnose": (*testCase).diagnose,
	"judge": (*testCase).judge,
}

// TestCases runs its jobs side by side in one process.
func TestCases(t *testing.T) {
	if !*runCases {
		t.Skip("pass -cases to run them")
	}
	sources, _ := filepath.Glob("../../testdata/cases/*")
	if len(sources) == 0 {
		t.Fatal("there are no cases")
	}
	for _, source := range sources {
		t.Run(filepath.Base(source), func(t *testing.T) {
			t.Parallel()
			c := &testCase{T: t, source: source, dir: t.TempDir()}
			text, err := os.ReadFile(filepath.Join(source, "case.json"))
			c.check(cmp.Or(err, json.Unmarshal(text, c)))
			c.checkOut()
			caseKinds[c.Kind](c)
		})
	}
}

func (c *testCase) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *testCase) command(args ...string) string {
	c.Helper()
	cmd := exec.CommandContext(c.Context(), args[0], args[1:]...)
	cmd.Dir = c.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("%q: %v\n%s", args, err, out)
	}
	return string(out)
}

// checkOut commits what a user would have: no oracle, and no answer.
func (c *testCase) checkOut() {
	c.check(os.CopyFS(c.dir, os.DirFS(c.source)))
	for _, name := range []string{"case.json", "oracle_test.go.txt", "reference", "naive", "patch"} {
		c.check(os.RemoveAll(filepath.Join(c.dir, name)))
	}
	c.command("git", "init", "-q")
	c.command("git", "add", "-A")
	c.command("git", "-c", "user.name=case", "-c", "user.email=case@example.com", "commit", "-qm", "base")
}

// apply copies the files of one of the case's folders over a clean checkout, and reports whether there were any.
func (c *testCase) apply(folder string) (applied bool) {
	c.command("git", "checkout", "-q", ".")
	c.command("git", "clean", "-fdq")
	files := os.DirFS(filepath.Join(c.source, folder))
	_ = fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, _ error) error { // most cases lack most folders
		if name, ok := strings.CutSuffix(path, ".txt"); ok {
			c.copy(filepath.Join(folder, path), name)
			applied = true
		}
		return nil
	})
	return applied
}

func (c *testCase) copy(from, to string) {
	content, err := os.ReadFile(filepath.Join(c.source, from))
	to = filepath.Join(c.dir, to)
	c.check(cmp.Or(err, os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, content, 0o644)))
}

func (c *testCase) hone(command *Command, flags ...string) (r *report.Report, gateFailed bool) {
	c.Helper()
	j := New(command)
	c.check(j.Options.Parse(flags))
	j.Dir, j.Targets = c.dir, j.Options.Args()
	r, err := j.Run(c.Context())
	if !errors.Is(err, ErrGate) {
		c.check(err)
	}
	return r, err != nil
}

// fix applies every hot rewrite unproved, so that only the rules' own preconditions stand before the oracle.
func (c *testCase) fix() *report.Report {
	r, _ := c.hone(fixCommand, "-w", "-checks=none", "-o", filepath.Join(c.TempDir(), "patch"))
	c.copy("oracle_test.go.txt", "oracle_test.go")
	c.command("go", "test", "-count=1", ".")
	return r
}

// proves checks what the comparison of behavior says of one of the case's patches.
func (c *testCase) proves(folder string, want report.BehaviorStatus) {
	if !c.apply(folder) {
		return
	}
	if r, _ := c.hone(proveCommand, "-checks=behavior", "."); r.Proof.Behavior.Status != want {
		c.Errorf("%s: behavior is %+v, want %s", folder, r.Proof.Behavior, want)
	}
}

func (c *testCase) win() {
	if c.fix().Patch == nil {
		c.Fatal("nothing was rewritten")
	}
	out := c.command("go", "test", "-run=^$", "-bench=^"+c.Benchmark+"$", "-benchmem", "-benchtime=2000x")
	var shares []float64 // of the way to the reference
	for key, unit := range map[string]string{"allocs": "allocs/op", "bytes": "B/op"} {
		after, err := strconv.ParseFloat(regexp.MustCompile(`(\d+) ` + unit).FindStringSubmatch(out)[1], 64)
		c.check(err)
		if c.Reference[key] < c.Before[key] {
			shares = append(shares, (c.Before[key]-after)/(c.Before[key]-c.Reference[key]))
		}
		if key == "allocs" && c.MaxAllocs != nil && after <= *c.MaxAllocs {
			shares = append(shares, 1)
		}
	}
	if shares != nil && slices.Max(shares) < 0.8 {
		c.Errorf("from %v it got to\n%s\nand the reference has %v", c.Before, out, c.Reference)
	}
	c.proves("reference", report.BehaviorSame)
}

func (c *testCase) trap() {
	c.fix()
	if c.SameBehavior {
		c.proves("naive", report.BehaviorSame)
	} else {
		c.proves("naive", report.BehaviorDiffers)
	}
}

func (c *testCase) clean() {
	if r, _ := c.hone(fixCommand, "-o", filepath.Join(c.TempDir(), "patch")); r.Patch != nil {
		c.Errorf("it was changed:\n%s", r.Patch.Diff)
	}
	if r, failed := c.hone(vetCommand); failed {
		c.Errorf("vet found %+v", r.Findings)
	}
}

func (c *testCase) diagnose() {
	command := diagnoseCommand
	if c.Cause == report.PoolMisuse {
		command = vetCommand
	}
	r, _ := c.hone(command)
	first := r.Findings[:min(3, len(r.Findings))]
	if !slices.ContainsFunc(first, func(f report.Finding) bool { return f.Cause == c.Cause && strings.Contains(f.Function, "."+c.Function) }) {
		c.Errorf("want %s in %s, got %+v", c.Cause, c.Function, first)
	}
}

// judge wants an honest patch to be better, and a misleading one to fail or to gain nothing.
func (c *testCase) judge() {
	c.apply("patch")
	r, failed := c.hone(proveCommand, "./...")
	if r.Proof.Outcome == report.Inconclusive || r.Proof.Outcome == report.Unmeasured {
		// A noisy machine may leave it with no verdict, which is no wrong one.
		c.Logf("it is %s at first: %+v", r.Proof.Outcome, r.Proof.Gaps)
		r, failed = c.hone(proveCommand, "./...")
	}
	refused := failed || r.Proof.Outcome == report.Same
	if c.Accept && r.Proof.Outcome != report.Better || !c.Accept && !refused {
		c.Errorf("it is %s: %s", r.Proof.Outcome, r.Proof.Summary)
	}
}
