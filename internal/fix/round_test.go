package fix

import (
	"testing"

	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/report"
)

func TestAHangFailsAChangeAndOtherGapsDoNot(t *testing.T) {
	for _, hangs := range []bool{false, true} {
		behavior := &report.Behavior{Unchecked: []report.Unchecked{{Function: "shop.Valid", Hangs: hangs}}}
		if got := failed(&prove.Answer{Proof: &report.Proof{Outcome: report.Inconclusive, Behavior: behavior}}); got != hangs {
			t.Errorf("hangs = %t: failed = %t", hangs, got)
		}
	}
}
