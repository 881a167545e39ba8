package copied

import (
	"strings"
)

func header() strings.Builder {
	var sb strings.Builder
	sb.WriteString("h")
	return sb
}

func FromACopy(parts []string) string {
	sb := header()
	for _, part := range parts {
		sb.WriteString(part)
	}
	return sb.String()
}
