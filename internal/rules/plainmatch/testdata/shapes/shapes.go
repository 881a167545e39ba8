package shapes

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
)

// digits is what an id may be.
var digits = regexp.MustCompile(`^[0-9]+$`)

func ID(id string) bool { return digits.MatchString(id) || digits.MatchString(id+"7") }

var (
	// reSKU is the form of the catalogue.
	reSKU   = regexp.MustCompile(`^([A-Z]+)-\d{1,2}$`) // two digits are enough
	word    = regexp.MustCompile(`^\w*$`)
	name    = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	comment = regexp.MustCompile(`^\s*%.`)
	header  = regexp.MustCompile(`^[^:]+:`)
	signed  = regexp.MustCompile(`^-?\d+\.?$`)
	pair    = regexp.MustCompile(`^[0-9a-f]{2}$`)
	line    = regexp.MustCompile(`^a.*$`)
)

func SKU(a, b string) bool { return reSKU.MatchString(a) || reSKU.MatchString("AB-"+b) }
func Word(s string) bool   { return word.MatchString(s) }
func Name(s string) bool   { return name.MatchString(s) }
func Header(s string) bool { return header.MatchString(s) }
func Signed(s string) bool { return signed.MatchString(s) }
func Pair(s string) bool   { return pair.MatchString(s) }
func Line(s string) bool   { return line.MatchString(s) }

// One character that may be wide is not one byte.
func Comment(s string) bool { return comment.MatchString(s) }

var codePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("^[a-k]{1,3}$")
})

func Code(s string) bool { return codePattern().MatchString(s) }

var (
	regexpOthers = regexp.MustCompile("[^a-zA-Z0-9_]")
	regexpDashes = regexp.MustCompile("-+")
	spaces       = regexp.MustCompile(`\s+`)
	wideRuns     = regexp.MustCompile(`[^a-z]+`)
	vowel        = regexp.MustCompile(`[aeiou]`)
)

func Slug(s string) string {
	s = regexpOthers.ReplaceAllString(s, "-")
	return regexpDashes.ReplaceAllString(s, "-")
}

func Squeeze(s string) string { return spaces.ReplaceAllString(s, "") }
func Letters(s string) string { return wideRuns.ReplaceAllLiteralString(s, "$1%d") }
func Mask(s string) string    { return vowel.ReplaceAllString(s, "é") }

var fieldFinder, entryFinder = regexp.MustCompile(`\S+`), regexp.MustCompile(`[^,]+`)

func Fields(s string) []string { return fieldFinder.FindAllString(s, -1) }
func Entries(s string) [][]int { return entryFinder.FindAllStringIndex(s, -1) }

func FirstSpace(s string) int { return strings.IndexAny(s, " \t\r\n\f") }
func Plain(s string) bool     { return !strings.ContainsAny(s, `"\<&`) }
func Separator(b []byte) int  { return bytes.IndexAny(b, "&;=") }
func Both(a, b string) bool   { return strings.ContainsAny(a, ",.") == strings.ContainsAny(b, "012") }

var number = regexp.MustCompile(`[0-9]+`)

func Numbers(s string) ([]string, string) {
	return number.FindAllString(s, -1), number.ReplaceAllString(s, "#")
}

var plate = regexp.MustCompile(`^[a-z]{2}--\d[0-9a-f]{3}$`)

func Plate(a, b string) bool {
	return plate.MatchString(a) || plate.MatchString("ab--1"+b) || plate.MatchString(a+"--12cd")
}
