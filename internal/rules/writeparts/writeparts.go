// Package writeparts removes strings that exist only to be copied.
package writeparts

import (
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/rules/parts"
	"github.com/hone/hone/internal/rules/rule"
)

const doc = `
Write or append the parts of a concatenation, without building it.

Before:

	sb.WriteString(key + "=" + value)

After:

	sb.WriteString(key)
	sb.WriteByte('=')
	sb.WriteString(value)

It covers a concatenation or a strconv result that is written to a strings.Builder, bytes.Buffer or
bufio.Writer, appended to a slice, converted to []byte, looked up in a map or measured with len,
and numbers that are converted only to be concatenated. Operands that might panic or look at the
destination are evaluated before the first write. A bufio.Writer gets one Write, so a text longer
than its whole buffer may reach the writer below in fewer pieces than through WriteString.

In a loop, any other io.Writer gets its one Write from a buffer that the passes share. It is trusted
not to keep its argument, as package io requires, unless a Write in the same package is seen to.
`

// Rule is the write-parts rule.
var Rule = rule.New("write-parts", report.StringBuilding, doc, func(p *rule.Pass) { parts.Rewrite(p, parts.Concatenated) })
