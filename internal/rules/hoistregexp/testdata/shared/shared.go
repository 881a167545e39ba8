package shared

import "regexp"

var secrets = []string{`^a+`, `(?i)go`, `\d$`}

func First(s string) string {
	for _, pattern := range secrets {
		if ok, _ := regexp.MatchString(pattern, s); ok {
			return "matches " + pattern
		}
	}
	return ""
}

var edited = []string{`^a`, `b$`}

func Edited(s string) (n int) {
	edited[0] = regexp.QuoteMeta("k" + string(rune('a'+len(s)%26)))
	for _, pattern := range edited {
		n += len(regexp.MustCompile(pattern).FindString(s + "kakbkc"))
	}
	return n
}
