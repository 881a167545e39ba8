package old

import "strings"

func next(r rune) rune { return r + 1 }

func Next(text string) string { return strings.Map(next, text) }
