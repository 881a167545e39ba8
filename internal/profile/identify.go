package profile

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"google.golang.org/protobuf/encoding/protowire"
)

const errPowerShell = refusal("is a profile that was saved as text, as PowerShell's > does, and cannot be restored: " +
	"fetch it again with 'curl.exe -o FILE URL', or give hone the URL")

// signatures are the first bytes of files that people mistake for profiles.
var signatures = []struct {
	prefixes []string
	refusal  refusal
}{
	{[]string{"\x7fELF", "MZ", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe", "\x00asm"},
		"is an executable binary, not a profile: a Go profile has its own symbols, so give only the profile, or run the program with 'hone diagnose PACKAGE -- ARGS'"},
	{[]string{"\x00\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00", "\x00\x00\x00\x00\x03\x00\x00\x00"}, "is a legacy CPU profile that " + errNoSymbols},
	{[]string{"PK\x03\x04"}, "is a zip archive, not a profile: unpack it and give the profiles inside"},
	{[]string{"\x28\xb5\x2f\xfd", "\xfd7zXZ", "BZh"}, "is compressed with zstd, xz or bzip2: unpack it first"},
	{[]string{"PERFILE2"}, "is a Linux perf recording: convert it with perf_to_profile"},
}

// texts are the kinds of text that people mistake for profiles.
var texts = []struct {
	pattern *regexp.Regexp
	refusal refusal
}{
	{regexp.MustCompile(`^go 1\.\d+ trace`), "is an execution trace, not a profile: hone diagnose reads it"},
	{regexp.MustCompile(`(?i)<title>/debug/pprof/`), "is the HTML index page of net/http/pprof, not a profile: give hone the URL, or fetch /debug/pprof/profile"},
	{regexp.MustCompile(`(?i)^\s*<(!doctype|html|head|body|\?xml|svg|a href|h1|!--)`), "is an HTML page, not a profile: probably a login or error page; check the URL and the credentials"},
	{regexp.MustCompile(`(?m)^(goos: |Benchmark\S*\s+\d+\s)`), "is benchmark output, not a profile: compare two with 'hone compare OLD NEW', or give the package and hone will profile its benchmarks"},
	{regexp.MustCompile(`^mode: (set|count|atomic)`), "is a coverage profile, not a pprof profile: use go test -cpuprofile"},
	{regexp.MustCompile(`^GO PREPROFILE`), "is the output of go tool preprofile: give the profile that it was made from"},
	{regexp.MustCompile(`^version https://git-lfs`), "is a Git LFS pointer, not the profile itself: run 'git lfs pull'"},
	{regexp.MustCompile(`(?m)^package \w+\s*$`), "is Go source, not a profile: give its package, such as ./dir"},
}

// identify says what an input is if it is plainly not a profile, and otherwise returns nil.
func identify(head []byte) error {
	text := string(head)
	for _, s := range signatures {
		for _, prefix := range s.prefixes {
			if strings.HasPrefix(text, prefix) {
				return s.refusal
			}
		}
	}
	if len(head) > 262 && string(head[257:262]) == "ustar" {
		return refusal("is a tar archive, not a profile: unpack it and give the profiles inside")
	}
	// Gzip's first byte survives recoding; its second does not.
	if strings.HasPrefix(text, "\x1f") {
		if len(head) == 1 {
			return errCutShort
		}
		return errPowerShell
	}
	if !mayBeDump(head) && !strings.HasPrefix(text, "go 1.") {
		if !startsLikeProfile(head) {
			return errNotProfile
		}
		return nil
	}
	for _, t := range texts {
		if t.pattern.MatchString(text) {
			return t.refusal
		}
	}
	if strings.TrimSpace(text) == "" {
		return ErrEmpty
	}
	return refusal(fmt.Sprintf("is text, not a profile; it begins %q: if that is a server's error, mend its cause and fetch the profile again", FirstLine(text)))
}

// mayBeDump reports whether an input is text. A dump of goroutines can follow any, as it does in a log with colors.
func mayBeDump(head []byte) bool { return isPrintable(strings.ReplaceAll(string(head), "\x1b", "")) }

// startsLikeProfile reports whether the first few fields could be those of a profile.
func startsLikeProfile(head []byte) bool {
	const lastField = 15
	m := message{buf: head}
	fields := 0
	for ; fields < 3 && m.next(); fields++ {
		if m.number > lastField {
			return false
		}
	}
	return fields > 0 || head[0]>>3 <= fieldString && protowire.Type(head[0]&7) == protowire.BytesType
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) })
}

// FirstLine returns the start of a text, short enough to quote in a message.
func FirstLine(text string) string {
	const limit = 120
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if runes := []rune(line); len(runes) > limit {
		return string(runes[:limit]) + "..."
	}
	return strings.TrimSpace(line)
}
