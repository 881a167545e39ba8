package renamed

import (
	"regexp"
	s "strings"
)

var tag = regexp.MustCompile(`^v[0-9]+$`)

// In the new function, s would be the parameter.
func Tag(text string) bool { return tag.MatchString(s.TrimSpace(text)) }
