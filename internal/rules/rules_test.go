package rules

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/rules/rule"
)

var (
	only   = flag.String("rules", "", "test only these rules")
	update = flag.Bool("update", false, "write the golden files and docs/rules.md")
)

func TestSelect(t *testing.T) {
	first, second := All[0], All[1]
	for list, want := range map[string][]*rule.Rule{
		"":                              All,
		"all":                           All,
		second.Name + ", " + first.Name: {first, second},
		"-" + first.Name:                All[1:],
		"all,-" + first.Name:            All[1:],
		first.Name + ",-" + first.Name:  {},
	} {
		if got, err := Select(list); err != nil || !slices.Equal(got, want) {
			t.Errorf("Select(%q) gave %d rules and %v; want %d", list, len(got), err, len(want))
		}
	}
	for _, list := range []string{"nonesuch", "-nonesuch", "-", "-all"} {
		if _, err := Select(list); err == nil {
			t.Errorf("Select(%q) gave no error", list)
		}
	}
}

func TestDocs(t *testing.T) {
	const page = "../../docs/rules.md"
	if *update {
		if err := os.WriteFile(page, []byte(Markdown()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if saved, err := os.ReadFile(page); err != nil || string(saved) != Markdown() {
		t.Errorf("docs/rules.md is out of date (%v); run go test ./internal/rules -run Docs -update", err)
	}
	for _, r := range All {
		if !strings.Contains(Help(), r.Doc) || !strings.Contains(r.Doc, "\n\t") {
			t.Errorf("the help lacks an example of %s", r.Name)
		}
	}
}
