package builder

import (
	"fmt"
	"strings"
)

func Rows(rows [][]string) (lines []string) {
	for i, row := range rows {
		var sb strings.Builder
		fmt.Fprintf(&sb, "%d:", i)
		for _, cell := range row {
			sb.WriteString(cell)
			sb.WriteRune(rune(len(cell) - 2))
		}
		lines = append(lines, sb.String())
	}
	return lines
}

func Kept(words []string) (texts []string) {
	var all []*strings.Builder
	for _, w := range words {
		var sb strings.Builder
		sb.WriteString(w)
		all = append(all, &sb)
	}
	for _, sb := range all {
		texts = append(texts, sb.String())
	}
	return texts
}

func Deferred(words []string) (text string) {
	for _, w := range words {
		var sb strings.Builder
		sb.WriteString(w)
		defer func() { text += sb.String() }()
	}
	return ""
}
