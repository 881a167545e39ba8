package traps

import "strings"

func same(r rune) rune { return r }

// An invalid byte changes, though the function returns what it was given.
func Invalid(s string) string { return strings.Map(same, s) }

// Its helper would have the name of that of same.
func Same(r rune) rune { return r + 1 }

func Namesake(s string) string { return strings.Map(Same, s) }

func wild(r rune) rune { return [...]rune{-1, -7, 0, 0x80, 0xd800, 0x110000, '😀', r}[r%8] }

func Wild(s string) string { return strings.Map(wild, s) }

var seen []rune

func note(r rune) rune {
	if seen = append(seen, r); r == '/' {
		panic(len(seen))
	}
	return r &^ 1
}

// The function sees each character once.
func Effects(s string) (string, []rune) {
	seen = nil
	return strings.Map(note, s), seen
}

func Captures(s string, n int32) string {
	return strings.Map(func(r rune) rune { return r + n }, s)
}

func LocalConstant(s string) string {
	const shift = 3
	return strings.Map(func(r rune) rune { return r + shift }, s)
}

func Shadows(s string) string {
	same := Same
	return strings.Map(same, s)
}

func zero[T, U any](T) (u U) { return u }

func Generic(s string) string { return strings.Map(zero, s) }

const s = "xy"

func HiddenConstant(text string) string {
	return strings.Map(func(r rune) rune { return r + rune(len(s)) }, text)
}

func c(r rune) rune { return r / 2 }

func HiddenFunction(text string) string { return strings.Map(c, text) }
