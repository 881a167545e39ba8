package traps

import (
	"regexp"
	"strings"
)

var (
	backtracks = regexp.MustCompile(`^[a-z]+a$`)
	skipsOne   = regexp.MustCompile(`^a*b?a$`)
	lines      = regexp.MustCompile(`(?m)^[a-z]+$`)
	folded     = regexp.MustCompile(`(?i)^[a-z]+$`) // takes in the Kelvin sign
	foldedWord = regexp.MustCompile(`(?i)^go$`)
	counted    = regexp.MustCompile(`^[^,]{2}$`)
	accented   = regexp.MustCompile(`^[a-zé]+$`)
	invalid    = regexp.MustCompile("^\ufffd$")
	floating   = regexp.MustCompile(`[0-9]+$`)
	either     = regexp.MustCompile(`^a|b$`)
	lazy       = regexp.MustCompile(`[a-z]+?`)
	maybe      = regexp.MustCompile(`[a-z]*`)
	grouped    = regexp.MustCompile(`([a-z]+)`)
	limited    = regexp.MustCompile(`[a-z]+`)
	replaced   = regexp.MustCompile(`^[a-z]+$`)
	lent       = regexp.MustCompile(`^[a-z]+$`)
	Exported   = regexp.MustCompile(`^[a-z]+$`)
)

func Backtracks(s string) (bool, bool) { return backtracks.MatchString(s), skipsOne.MatchString(s) }
func Lines(s string) bool              { return lines.MatchString(s) }
func Folded(s string) (bool, bool)     { return folded.MatchString(s), foldedWord.MatchString(s) }
func Counted(s string) bool            { return counted.MatchString(s) }
func Accented(s string) (bool, bool)   { return accented.MatchString(s), invalid.MatchString(s) }
func Floating(s string) (bool, bool)   { return floating.MatchString(s), either.MatchString(s) }
func Lazy(s string) string             { return lazy.ReplaceAllString(s, "x") }
func Maybe(s string) string            { return maybe.ReplaceAllString(s, "x") }
func Expands(s string) string          { return grouped.ReplaceAllString(s, "<$1>") }
func Limited(s string) []string        { return limited.FindAllString(s, 1) }
func Public(s string) bool             { return Exported.MatchString(s) }

func Replaced(s string) bool {
	replaced = regexp.MustCompile(`^[0-9]+$`)
	return replaced.MatchString(s)
}

func Lent(s string) bool {
	*lent = *regexp.MustCompile(`^[0-9]+$`)
	return lent.MatchString(s)
}

func Wide(s string) int       { return strings.IndexAny(s, "aé") }
func Invalid(s string) int    { return strings.IndexAny(s, "a\xff") }
func Given(s, set string) int { return strings.IndexAny(s, set) }
func Nothing(s string) int    { return strings.IndexAny(s, "") }
