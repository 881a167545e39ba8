package rules

import (
	"github.com/hone/hone/internal/rules/avoidsplit"
	"github.com/hone/hone/internal/rules/dropconversion"
	"github.com/hone/hone/internal/rules/expandformat"
	"github.com/hone/hone/internal/rules/foldcase"
	"github.com/hone/hone/internal/rules/growbuilder"
	"github.com/hone/hone/internal/rules/hoistregexp"
	"github.com/hone/hone/internal/rules/hoistreplacer"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/rules/usebuilder"
	"github.com/hone/hone/internal/rules/writeparts"
)

// All lists the rules, in the order of their documentation.
var All = []*rule.Rule{
	hoistregexp.Rule,
	hoistreplacer.Rule,
	expandformat.Rule,
	avoidsplit.Rule,
	usebuilder.Rule,
	writeparts.Rule,
	growbuilder.Rule,
	dropconversion.Rule,
	foldcase.Rule,
}
