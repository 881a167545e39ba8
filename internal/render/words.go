package render

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hone/hone/internal/report"
)

// visible spells as Go escapes the characters that could move a cursor, reorder
// text or hide: controls other than tab, directional marks and invalid UTF-8.
func visible(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		invalid := r == utf8.RuneError && size == 1
		if shown := unicode.IsGraphic(r) || r == '\t' || unicode.Is(unicode.Join_Control, r); shown && !invalid {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return b.String()
}

var blanks = strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ")

// shown returns the text of a span as one visible line.
func (s span) shown() string {
	if s.style.isCode() {
		return strings.ReplaceAll(visible(s.text), "\t", `\t`)
	}
	return visible(blanks.Replace(s.text))
}

// shortening returns text with the named functions shortened.
func shortening(text string, functions ...string) string {
	for _, name := range functions {
		text = strings.ReplaceAll(text, name, report.ShortName(name))
	}
	return text
}

// stop ends a phrase with a full stop.
func stop(phrase string) string {
	phrase = strings.TrimSpace(phrase)
	if phrase == "" || strings.ContainsAny(phrase[len(phrase)-1:], ".:?") {
		return phrase
	}
	return phrase + "."
}

// opener matches the ordinary words with which the phrases of a report begin.
var opener = regexp.MustCompile(`^(an?|the|this|each|its?|no|in|what|only|with|adds|allocates|copies|searches|makes|goroutines|inconclusive:) `)

// sentence makes a sentence of a phrase. A first word that may be a name keeps its case.
func sentence(phrase string) string {
	if opener.MatchString(phrase) {
		phrase = strings.ToUpper(phrase[:1]) + phrase[1:]
	}
	return stop(phrase)
}

// imperative makes a sentence of a phrase that begins with a verb.
func imperative(phrase string) string {
	first, size := utf8.DecodeRuneInString(phrase)
	if !unicode.IsLower(first) {
		return stop(phrase)
	}
	return stop(string(unicode.ToUpper(first)) + phrase[size:])
}

func percent(share float64) string { return report.Percent(share) }

// change spells a ratio of after over before. Only a cost that is gone is -100%.
func change(ratio float64) string {
	switch {
	case ratio == 1:
		return "0%"
	case ratio == 0:
		return "-100%"
	case ratio > 0 && ratio < 0.001:
		return fmt.Sprintf("%.2f%%", max(100*(ratio-1), -99.99))
	case ratio >= 10:
		return "×" + report.Digits(ratio)
	}
	return fmt.Sprintf("%+.1f%%", 100*(ratio-1))
}

// amount spells a value without what it is per, and with no noun: a heading or a sentence has both.
func amount(value float64, unit string) string {
	base, _, _ := strings.Cut(unit, "/")
	if base = base[strings.LastIndex(base, "-")+1:]; base == "sec" || base == "B" {
		return report.Amount(value, base)
	}
	return report.Digits(value)
}
