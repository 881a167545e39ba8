package old

import "regexp"

func Large(slug string) bool {
	return regexp.MustCompile(`^[\p{L}\p{N}]{1,4}$`).MatchString(slug)
}

func NewSyntax(s string) (bool, error) { return regexp.MatchString(`(?<name>a)`, s) }
