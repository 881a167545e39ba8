package report

import (
	"fmt"
	"math"
	"regexp"
	"strings"
)

// Count returns a number with its noun, which must be one that adds s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Amount spells a value in the unit of a [Cost] or a [Shift], such as "12.5 ms/s" or "3 objects/op".
func Amount(value float64, unit string) string {
	switch base, _, _ := strings.Cut(unit, "/"); {
	case base == "sec" && value == 0:
		return "0 s" + unit[len(base):]
	case base == "sec":
		return scaled(value*1e9, 1000, "ns", "µs", "ms", "s") + unit[len(base):]
	case base == "B":
		return scaled(value, 1024, "B", "KiB", "MiB", "GiB", "TiB") + unit[len(base):]
	}
	return Digits(value) + " " + unit
}

func scaled(value, step float64, units ...string) string {
	for math.Abs(value) >= step-0.5 && len(units) > 1 {
		value, units = value/step, units[1:]
	}
	return Digits(value) + " " + units[0]
}

// Digits spells a number to three figures, or whole and in groups if it has more.
func Digits(value float64) string {
	if size := math.Abs(value); size < 999.5 || size >= 1e15 || math.IsNaN(value) {
		return fmt.Sprintf("%.3g", value)
	}
	text := fmt.Sprintf("%.0f", value)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Percent spells a share. Only all and nothing are 100% and 0%.
func Percent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share > 0 && share < 0.0095:
		return fmt.Sprintf("%.1f%%", 100*share)
	case share >= 0.995 && share < 1-1e-9:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// Speed spells a ratio of times, after over before, as in "19 times faster".
func Speed(ratio float64) string {
	factor, direction := SpeedFactor(ratio)
	return factor + " times " + direction
}

// SpeedFactor returns the two parts of [Speed], such as "19" and "faster".
func SpeedFactor(ratio float64) (factor, direction string) {
	direction = "slower"
	if ratio < 1 {
		ratio, direction = 1/max(ratio, 1e-9), "faster"
	}
	switch {
	case ratio < 1.995:
		return fmt.Sprintf("%.2f", ratio), direction
	case ratio < 9.95:
		return fmt.Sprintf("%.1f", ratio), direction
	}
	return Digits(math.Round(ratio)), direction
}

var (
	majorVersion = regexp.MustCompile(`(/[\w%-]+)/v(?:[2-9]|[1-9]\d+)\.`)
	importPrefix = regexp.MustCompile(`(^|[\[\](*, ])(?:[\w.~%+-]+/)+([\w%-]+\.)`)
)

// ShortName cuts the import paths in a function's name down to their packages, in type arguments too.
func ShortName(name string) string {
	if !strings.Contains(name, "/") {
		return name
	}
	name = majorVersion.ReplaceAllString(name, "$1.")
	return strings.ReplaceAll(importPrefix.ReplaceAllString(name, "$1$2"), "%2e", ".")
}
