package files

import "strings"

// This file needs no import once it shares the helper of the other.
func Twice(s string) string { return strings.Map(lower, strings.Map(lower, s)) }
