package report

import (
	"fmt"
	"slices"
	"strings"
)

// A Doubt is a sign that a patch's gain is not what it seems.
type Doubt struct {
	Code     DoubtCode `json:"code"`
	Function string    `json:"function,omitempty"`
	// Message quotes the measurement or the call that the doubt rests on.
	Message string `json:"message"`
	// Allowed says that the user accepts the trade, so that it does not decide the outcome.
	Allowed bool `json:"allowed,omitempty"`
}

// DoubtCode names a way in which a gain can be false.
type DoubtCode string

// The doubts.
const (
	RepeatedInput   DoubtCode = "repeated-input"
	SpecialCase     DoubtCode = "special-case"
	SlowerElsewhere DoubtCode = "slower-elsewhere"
	RetainsMemory   DoubtCode = "retains-memory"
	MovedWork       DoubtCode = "moved-work"
	Environment     DoubtCode = "environment"
	DroppedEffect   DoubtCode = "dropped-effect"
	EditedTests     DoubtCode = "edited-tests"
)

// DoubtCodes is a list of doubts. It is a [flag.Value].
type DoubtCodes []DoubtCode

// AllDoubts lists every doubt.
var AllDoubts = DoubtCodes{RepeatedInput, SpecialCase, SlowerElsewhere, RetainsMemory, MovedWork, Environment, DroppedEffect, EditedTests}

// Set adds the codes of a comma-separated list.
func (c *DoubtCodes) Set(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		code := DoubtCode(strings.TrimSpace(name))
		if !slices.Contains(AllDoubts, code) {
			return fmt.Errorf("there is no doubt %q: give any of %s", name, AllDoubts)
		}
		*c = append(*c, code)
	}
	return nil
}

func (c DoubtCodes) String() string {
	names := make([]string, len(c))
	for i, code := range c {
		names[i] = string(code)
	}
	return strings.Join(names, ",")
}

// Doubt returns the first doubt that was not allowed, or nil.
func (p *Proof) Doubt() *Doubt {
	if i := slices.IndexFunc(p.Doubts, func(d Doubt) bool { return !d.Allowed }); i >= 0 {
		return &p.Doubts[i]
	}
	return nil
}
