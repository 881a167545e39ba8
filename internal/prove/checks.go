package prove

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Checks says which parts of a proof to carry out. It is a [flag.Value].
type Checks struct{ Tests, Race, Behavior, Speed bool }

// AllChecks is the whole proof.
var AllChecks = Checks{true, true, true, true}

var checkNames = []string{"tests", "race", "behavior", "speed"}

func (c *Checks) fields() []*bool { return []*bool{&c.Tests, &c.Race, &c.Behavior, &c.Speed} }

// Set reads a comma-separated list of checks, or "none".
func (c *Checks) Set(list string) error {
	*c = Checks{}
	for name := range strings.SplitSeq(list, ",") {
		if i := slices.Index(checkNames, strings.TrimSpace(name)); i >= 0 {
			*c.fields()[i] = true
		} else if list != "none" {
			return fmt.Errorf("there is no check %q: give any of %s, or none", name, &AllChecks)
		}
	}
	return nil
}

func (c *Checks) String() string {
	names := slices.DeleteFunc(slices.Clone(checkNames), func(name string) bool { return !*c.fields()[slices.Index(checkNames, name)] })
	return cmp.Or(strings.Join(names, ","), "none")
}
