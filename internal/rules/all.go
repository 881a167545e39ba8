package rules

import (
	"github.com/hone/hone/internal/rules/expandformat"
	"github.com/hone/hone/internal/rules/hoistregexp"
	"github.com/hone/hone/internal/rules/hoistreplacer"
	"github.com/hone/hone/internal/rules/writeparts"

	"github.com/hone/hone/internal/rules/rule"
)

// All lists the rules, in the order of their documentation.
var All = []*rule.Rule{
	hoistregexp.Rule,
	hoistreplacer.Rule,
	expandformat.Rule,
	writeparts.Rule,
}
