package patterns

import (
	"regexp"
)

func Classify(s string) string {
	kinds := []struct {
		name string
		re   *regexp.Regexp
	}{
		{"number", regexp.MustCompile(`^\d+$`)},
		{"word", regexp.MustCompile(`^\w+$`)},
	}
	for _, k := range kinds {
		if k.re.MatchString(s) {
			return k.name
		}
	}
	return ""
}

func Valid(field, s string) bool {
	re, ok := map[string]*regexp.Regexp{"a": regexp.MustCompile(`^a`), "b": regexp.MustCompile(`b$`)}[field]
	return ok && re.MatchString(s)
}

func Longest(s string) (found string) {
	list := []*regexp.Regexp{regexp.MustCompile(`a+?`)}
	for _, re := range list {
		found += re.FindString(s)
		re.Longest()
	}
	return found
}

func returned() *regexp.Regexp {
	list := []*regexp.Regexp{regexp.MustCompile(`a+?`)}
	return list[0]
}

func Returned() bool { return returned() == returned() }

func Invalid(s string) bool {
	list := []*regexp.Regexp{regexp.MustCompile(`(`)}
	return list[0].MatchString(s)
}
