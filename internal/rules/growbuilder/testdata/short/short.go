package short

import "strings"

// Each of these may write far less than its text is long.

var spelled = map[rune]string{'&': "and"}

func Spell(s string) string {
	var sb strings.Builder
	for _, r := range s {
		sb.WriteString(spelled[r])
	}
	return sb.String()
}

func Heads(s string) string {
	var sb strings.Builder
	for i := 0; i < len(s); i++ {
		sb.WriteByte(s[i])
		i += int(s[i])
	}
	return sb.String()
}

// With all the rules, reuse-buffer gives the builder another type.
func Rows(rows []string) (out []string) {
	for _, row := range rows {
		var sb strings.Builder
		for _, r := range row {
			if r != ' ' {
				sb.WriteRune(r)
			}
		}
		out = append(out, sb.String())
	}
	return out
}
