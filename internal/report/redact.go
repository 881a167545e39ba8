package report

import "regexp"

var (
	// urlUser and urlQuery find credentials in a URL, with or without its scheme, alone or within a command.
	urlUser  = regexp.MustCompile(`(://)[^/\s]*@|(^|=)[^/\s=]*:[^/\s]*@`)
	urlQuery = regexp.MustCompile(`([?&][\w.-]+=)[^&\s'"]*[^&\s'"\d][^&\s'"]*`)
	// commandSecret finds those that a load command sends in a header, or gives to curl.
	commandSecret = regexp.MustCompile(`(?i)(\b(?:bearer|basic) +|(?:key|token|cookie): *|\s(?:-u|--user) +['"]?)[^\s'"]+`)
)

// Redact removes the credentials from an argument of a command line.
func Redact(arg string) string {
	arg = urlUser.ReplaceAllString(arg, "$1$2")
	return commandSecret.ReplaceAllString(urlQuery.ReplaceAllString(arg, "${1}REDACTED"), "${1}REDACTED")
}
