package prove

import (
	"fmt"
	"strings"
)

// Checks says which parts of a proof to carry out. It is a [flag.Value].
type Checks struct{ Tests, Race, Behavior, Speed bool }

// AllChecks is the whole proof.
var AllChecks = Checks{true, true, true, true}

type namedCheck struct {
	name string
	on   *bool
}

func (c *Checks) named() []namedCheck {
	return []namedCheck{{"tests", &c.Tests}, {"race", &c.Race}, {"behavior", &c.Behavior}, {"speed", &c.Speed}}
}

// Set reads a comma-separated list of checks, or "none".
func (c *Checks) Set(list string) error {
	*c = Checks{}
	if list == "none" {
		return nil
	}
names:
	for name := range strings.SplitSeq(list, ",") {
		for _, check := range c.named() {
			if check.name == strings.TrimSpace(name) {
				*check.on = true
				continue names
			}
		}
		return fmt.Errorf("there is no check %q: give any of %s, or none", name, &AllChecks)
	}
	return nil
}

func (c *Checks) String() string {
	var names []string
	for _, check := range c.named() {
		if *check.on {
			names = append(names, check.name)
		}
	}
	if names == nil {
		return "none"
	}
	return strings.Join(names, ",")
}
