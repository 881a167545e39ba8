package cause

import (
	"github.com/hone/hone/internal/diagnose/cause/quadratic"
	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/report"
)

var quadraticWork = &Cause{
	Name: report.Quadratic,
	Claim: func(c Chain) (syntax.Claim, bool) {
		// Walking costs time, and copying bytes. What else happens inside a walk is no sign that it is long.
		if c.Waits != nil || c.In.Metric != report.CPU && c.In.Metric != report.AllocSpace {
			return syntax.Claim{}, false
		}
		return quadratic.Find(c.Stack)
	},
	// A walk that costs little is probably over a short collection.
	Settle: func(c *Claim) bool { return c.Share(nil) >= 0.05 },
}
