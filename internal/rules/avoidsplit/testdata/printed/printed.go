package printed

import (
	"fmt"
	"strings"
)

func blank(parts []string) int {
	parts[0] = "x"
	return len(parts)
}

func ChangedByALaterArgument(text string) error {
	parts := strings.Split(text, ",")
	if len(parts) > 1 {
		return fmt.Errorf("%v %d", parts, blank(parts))
	}
	return nil
}
