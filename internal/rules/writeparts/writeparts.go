package writeparts

import (
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/parts"
	"github.com/hone/hone/internal/rules/rule"
)

// Rule is the write-parts rule.
var Rule = rule.New("write-parts", report.StringBuilding, func(p *rule.Pass) { parts.Rewrite(p, parts.Concatenated) })
