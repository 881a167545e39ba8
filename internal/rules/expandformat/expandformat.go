package expandformat

import (
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/parts"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the expand-format rule.
var Rule = rule.New("expand-format", report.Formatting, func(p *rule.Pass) { parts.Rewrite(p, parts.Formatted) })
