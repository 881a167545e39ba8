package rules

import (
	"github.com/hone/hone/internal/rules/rule"
)

// All lists the rules, in the order of their documentation.
var All = []*rule.Rule{}
