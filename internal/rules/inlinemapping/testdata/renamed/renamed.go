package renamed

import s "strings"

func next(r rune) rune { return r + 1 }

func Next(text string) string { return s.Map(next, text) }
