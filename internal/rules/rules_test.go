package rules

import (
	"flag"
	"slices"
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
