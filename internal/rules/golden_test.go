package rules

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/hone/hone/internal/rules/rule"
)

const maxRounds = 10

// TestRules tests rules against the packages in their testdata folders.
//
// Each folder in RULE/testdata is a package that imports only the standard library. If its name
// ends in a release, as "go1.19" does, that is its module's Go version. The package is rewritten
// until nothing is left to do, and then:
//
//   - each file must equal FILE.golden, which ends with a list of the sites that are blocked;
//   - each site must compile on its own;
//   - each exported function that is not generic must behave as before on generated inputs, both
//     with its own rule and with all the rules applied. See testdata/twin for the inputs.
//
// Packages are type-checked in process, and all the differential tests share one build.
func TestRules(t *testing.T) {
	selected, err := Select(*only)
	if err != nil {
		t.Fatal(err)
	}
	var pairs []pair
	for _, r := range selected {
		folder := strings.ReplaceAll(r.Name, "-", "")
		dirs, _ := filepath.Glob(filepath.Join(folder, "testdata", "*"))
		if len(dirs) == 0 {
			t.Errorf("rule %s has no packages in %s/testdata", r.Name, folder)
		}
		for _, dir := range dirs {
			name := r.Name + "/" + filepath.Base(dir)
			t.Run(name, func(t *testing.T) {
				before := readSample(t, dir)
				checkEachSite(t, before, r)
				alone, blocked := rewriteAll(t, before, r)
				checkGolden(t, alone, blocked)
				together, _ := rewriteAll(t, before, All...)
				pairs = append(pairs, pair{name, before, alone})
				if !maps.Equal(together.Files, alone.Files) {
					pairs = append(pairs, pair{name + " with all rules", before, together})
				}
			})
		}
	}
	t.Run("differential", func(t *testing.T) {
		if testing.Short() {
			t.Skip("builds a program")
		}
		differential(t, pairs)
	})
}

// rewriteAll applies the rules until they find nothing more, and returns the sites that stay blocked.
func rewriteAll(t *testing.T, p sample, rules ...*rule.Rule) (sample, []rule.Site) {
	t.Helper()
	for range maxRounds {
		sites := sitesOf(t, p, rules...)
		next := p.Apply(t, sites...)
		if maps.Equal(next.Files, p.Files) {
			return p, sites
		}
		p = next
	}
	t.Fatalf("still rewriting after %d rounds:\n%s", maxRounds, p)
	return p, nil
}

func sitesOf(t *testing.T, p sample, rules ...*rule.Rule) []rule.Site {
	t.Helper()
	sites, err := Find(t.Context(), p.Variant(), []*packages.Package{p.Load(t)}, rules)
	if err != nil {
		t.Fatal(err)
	}
	return sites
}

func checkEachSite(t *testing.T, p sample, r *rule.Rule) {
	for _, site := range sitesOf(t, p, r) {
		if site.Blocked != "" {
			continue
		}
		if site.Summary == "" || len(site.Cost) == 0 {
			t.Errorf("the site at %s:%d lacks a summary or a cost", site.File, site.Line)
		}
		p.Apply(t, site).Load(t)
	}
}

func checkGolden(t *testing.T, p sample, blocked []rule.Site) {
	for path, got := range p.Files {
		var notes strings.Builder
		for _, site := range blocked {
			if site.File == path {
				fmt.Fprintf(&notes, "// blocked in %s: %s\n", strings.TrimPrefix(site.Function, site.Package+"."), site.Blocked)
			}
		}
		if notes.Len() > 0 {
			got += "\n" + notes.String()
		}
		if *update {
			if err := os.WriteFile(path+".golden", []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if want, _ := os.ReadFile(path + ".golden"); got != string(want) {
			t.Errorf("%s differs from its golden file (-update rewrites that):\n%s", path, diff(string(want), got))
		}
	}
}
