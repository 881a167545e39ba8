package files

import "strings"

func lower(r rune) rune { return r | 0x20 }

func Key(s string) string { return strings.Map(lower, s) }
