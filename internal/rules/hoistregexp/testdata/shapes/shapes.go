package shapes

import (
	"fmt"
	rx "regexp"
	"strings"
)

const word = `[a-z]+`

// Discarded ignores the error.
func Discarded(color string) string {
	if match, _ := rx.MatchString(`^\w*$`, color); !match {
		return "bad"
	}
	return color
}

func Checked(sku string) error {
	ok, err := rx.MatchString(`^[A-Z]+$`, sku)
	if err != nil {
		return fmt.Errorf("pattern: %w", err)
	}
	if !ok {
		return fmt.Errorf("bad %q", sku)
	}
	return nil
}

func Returned(b []byte) (bool, error) { return rx.Match(word+"$", b) }

func Assigned(s string) (ok bool, err error) {
	err = fmt.Errorf("stale")
	ok, err = rx.MatchReader("a|b", strings.NewReader(s))
	return
}

func ErrorUsedLater(s string) bool {
	ok, err := rx.MatchString("a", s)
	return ok && err == nil
}

func Variable(line string) []string {
	const digits = `\d+`
	re := rx.MustCompile(digits)
	return append(re.FindAllString(line, -1), re.ReplaceAllString(line, "#"))
}

func PatternInVariable(s string) string {
	pattern := `\s+`
	spaceRe, err := rx.Compile(pattern)
	if err != nil {
		panic(err)
	}
	return spaceRe.ReplaceAllString(s, " ")
}

func POSIX(s string) string { return rx.MustCompilePOSIX(`a|ab|a0`).FindString(s) }

func Large(slug string) bool {
	re, _ := rx.Compile(`^[\p{L}\p{N}]{1,4}$`)
	return re.MatchString(slug)
}

func Twice(name string) bool {
	return rx.MustCompile(`^a`).MatchString(name) || rx.MustCompile(`b$`).MatchString(name)
}

func count(re *rx.Regexp, s string) int { return len(re.FindAllString(s, -1)) }

func Passed(s string) int { return count(rx.MustCompile(word), s) }

func Longest(s string, longest bool) string {
	re := rx.MustCompile(`<|<=`)
	if longest {
		re.Longest()
	}
	return re.FindString(s + "<=")
}

func lengthen(re *rx.Regexp) { re.Longest() }

func LongestElsewhere(s string) string {
	re := rx.MustCompile(`<|<=`)
	defer lengthen(re)
	return re.FindString(s + "<=")
}

func escapes() *rx.Regexp { return rx.MustCompile(`x`) }

func Invalid(s string) (bool, error) { return rx.MatchString(`(?=x)`, s) }

func Dynamic(s string) (bool, error) { return rx.MatchString("^"+rx.QuoteMeta(s), s) }

func Ignored(s string) bool {
	//hone:ignore clearer this way
	return rx.MustCompile(`x`).MatchString(s)
}

var datePattern = `(?P<year>\d+)`

func Named(s string) (names []string) {
	re := rx.MustCompile(datePattern)
	for i, name := range re.SubexpNames() {
		names = append(names, name+re.ReplaceAllString(s, fmt.Sprint(i)))
	}
	return names
}

func ChangesNames(s string) string {
	names := rx.MustCompile(`(?P<a>.)`).SubexpNames()
	names[1] += s
	return names[1]
}

func spaces() *rx.Regexp { return rx.MustCompile(` +`) }

func Getter(s string) string { return spaces().ReplaceAllString(s, " ") }
