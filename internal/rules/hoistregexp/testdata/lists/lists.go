package lists

import (
	"regexp"
)

func Redact(s string) string {
	patterns := []string{`\d+`, `[a-z]=[a-z]`}
	for _, p := range patterns {
		s = regexp.MustCompile(p).ReplaceAllString(s, "*")
	}
	return s
}

func Kind(s string) int {
	for i, pattern := range []string{`^\d+$`, `^\w+$`} {
		if ok, _ := regexp.MatchString(pattern, s); ok {
			return i
		}
	}
	return -1
}

func First(s string) (string, error) {
	for _, pattern := range [...]string{`a+`, `b+`} {
		re, err := regexp.Compile(pattern)
		if err != nil {
			return "", err
		}
		if found := re.FindString(s); found != "" {
			return found, nil
		}
	}
	return "", nil
}

func Hidden(s string) (n int) {
	for _, p := range []string{`a+`, `b+`} {
		re := regexp.MustCompile(p)
		for p := range 2 {
			n += p + len(re.FindString(s))
		}
	}
	return n
}

func Named(s string) string {
	for _, p := range []string{`a+`, `b+`} {
		if regexp.MustCompile(p).MatchString(s) {
			return p
		}
	}
	return ""
}

func OneIsInvalid(s string) bool {
	for _, p := range []string{`a`, `(`} {
		if regexp.MustCompile(p).MatchString(s) {
			return true
		}
	}
	return false
}

func Changed(s string) string {
	patterns := []string{`a`, `b`}
	patterns[0] = `\d`
	for _, p := range patterns {
		s = regexp.MustCompile(p).ReplaceAllString(s, "*")
	}
	return s
}

func Longest(s string) (found string) {
	for _, p := range []string{`a+?`, `b+?`} {
		re := regexp.MustCompile(p)
		found += re.FindString(s)
		re.Longest()
	}
	return found
}

func EndsWithAnEmptyOne(s string) (n int) {
	for _, p := range [2]string{`a`} {
		n += len(regexp.MustCompile(p).FindAllString(s, -1))
	}
	return n
}
