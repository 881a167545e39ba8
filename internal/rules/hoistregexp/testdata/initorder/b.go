package initorder

import "regexp"

type far struct{}

func (far) match(s string) bool { return regexp.MustCompile(`b`).MatchString(s) }

// Unreachable cannot run during initialization.
func Unreachable(name string) bool { return regexp.MustCompile(`k`).MatchString(name) }
