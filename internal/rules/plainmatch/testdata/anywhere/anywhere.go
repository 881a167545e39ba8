package anywhere

import "regexp"

var (
	space  = regexp.MustCompile(`\s`)
	other  = regexp.MustCompile(`[^a-zA-Z0-9]`)
	number = regexp.MustCompile(`(\d+?)`)
	dot    = regexp.MustCompile(`\.+`)
	word   = regexp.MustCompile(`go/`)
)

func Space(s string) bool  { return space.MatchString(s) }
func Other(s string) bool  { return other.MatchString(s) }
func Number(s string) bool { return number.MatchString(s) }
func Dot(s string) bool    { return dot.MatchString(s) }
func Word(s string) bool   { return word.MatchString(s) }

var (
	optional = regexp.MustCompile(`\d*`)
	twice    = regexp.MustCompile(`\d{2}`)
	folded   = regexp.MustCompile(`(?i)k`) // takes in the Kelvin sign
	invalid  = regexp.MustCompile("\ufffd")
	boundary = regexp.MustCompile(`\b\d`)
)

func Optional(s string) bool { return optional.MatchString(s) }
func Twice(s string) bool    { return twice.MatchString(s) }
func Folded(s string) bool   { return folded.MatchString(s) }
func Invalid(s string) bool  { return invalid.MatchString(s) }
func Boundary(s string) bool { return boundary.MatchString(s) }
