package poolcheck_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/poolcheck"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

func fixture(t *testing.T) *variant.Variant {
	t.Helper()
	if testing.Short() {
		t.Skip("runs the go command")
	}
	dir, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	return variant.WorkTree(gocmd.Go{Dir: dir, Env: []string{"GOWORK=off"}}, t.TempDir())
}

// wanted returns the pattern in each "want" comment of the fixture, by line.
func wanted(t *testing.T) map[int]*regexp.Regexp {
	t.Helper()
	src, err := os.ReadFile("testdata/misuse/misuse.go")
	if err != nil {
		t.Fatal(err)
	}
	want := map[int]*regexp.Regexp{}
	for i, line := range strings.Split(string(src), "\n") {
		if _, pattern, ok := strings.Cut(line, "// want "); ok {
			want[i+1] = regexp.MustCompile(strings.Trim(pattern, "`"))
		}
	}
	return want
}

func TestCheck(t *testing.T) {
	// Package pool is not named: it has to be found.
	findings, err := poolcheck.Check(t.Context(), fixture(t), "./misuse", "./sound")
	if err != nil {
		t.Fatal(err)
	}
	want := wanted(t)
	for _, f := range findings {
		if pattern := want[f.Line]; f.File != "misuse/misuse.go" || pattern == nil || !pattern.MatchString(f.Summary) {
			t.Errorf("%s:%d: unexpected: %s", f.File, f.Line, f.Summary)
			continue
		}
		delete(want, f.Line)
		if f.Cause != report.PoolMisuse || len(f.Related) != 2 || !strings.Contains(f.Source, "// want") {
			t.Errorf("incomplete finding: %+v", f)
		}
		if strings.Contains(f.Summary, "byID") && f.Function != "example.com/pools/misuse.(*session).indexed" {
			t.Errorf("function = %s", f.Function)
		}
	}
	for line, pattern := range want {
		t.Errorf("misuse.go:%d: missing: %s", line, pattern)
	}
}

func TestCheckSeesOverlay(t *testing.T) {
	v := fixture(t)
	path := filepath.Join(v.Dir(), "sound", "sound.go")
	src, err := v.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	broken := strings.Replace(string(src), "bytes.Clone(data)", "data", 1)
	findings, err := poolcheck.Check(t.Context(), v.With(map[string][]byte{path: []byte(broken)}), "./sound")
	if err != nil || len(findings) != 1 || findings[0].Function != "example.com/pools/sound.copies" {
		t.Errorf("got %+v, %v", findings, err)
	}
}

// Code that does not compile shows that nothing was loaded.
func TestCheckWithoutPoolLoadsNothing(t *testing.T) {
	v := fixture(t)
	v = v.With(map[string][]byte{filepath.Join(v.Dir(), "sound", "sound.go"): []byte("package sound\nimport _ \"fmt\"\nvar x int = \"\"\n")})
	if findings, err := poolcheck.Check(t.Context(), v, "./sound"); err != nil || len(findings) != 0 {
		t.Errorf("got %+v, %v", findings, err)
	}
}

func TestDeletingASparePutEndsTheMisuse(t *testing.T) {
	v := fixture(t)
	path := filepath.Join(v.Dir(), "sound", "sound.go")
	check := func(lines []string) []report.Finding {
		findings, err := poolcheck.Check(t.Context(), v.With(map[string][]byte{path: []byte(strings.Join(lines, "\n"))}), "./sound")
		if err != nil {
			t.Fatal(err)
		}
		return findings
	}
	lines := []string{`package sound`, `import "sync"`, `var pool sync.Pool`, `func release(n *int) { pool.Put(n) }`}
	var want []int
	for i, test := range []struct {
		put   string
		spare bool
	}{
		{"pool.Put(n)", true},
		{"defer pool.Put(n) // done", true},
		{"p.Put(n)", false}, // p would be unused
		{"release(n)", false},
		{"*n++; pool.Put(n)", false},
		{"if *n > 0 { pool.Put(n) }", false},
	} {
		lines = append(lines, fmt.Sprintf("func f%d() *int { n := pool.Get().(*int)", i))
		if strings.HasPrefix(test.put, "p.") {
			lines = append(lines, "p := &pool")
		}
		lines = append(lines, test.put, "return n }")
		if want = append(want, 0); test.spare {
			want[i] = len(lines) - 1
		}
	}
	var got []int
	for _, f := range check(lines) {
		if got = append(got, f.SparePut); f.SparePut > 0 {
			lines[f.SparePut-1] = ""
		}
	}
	if left := check(lines); !slices.Equal(got, want) || len(left) != 4 {
		t.Errorf("got lines %v, want %v; %d misuses are left", got, want, len(left))
	}
}
