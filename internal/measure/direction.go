package measure

import (
	"regexp"

	"github.com/hone/hone/internal/report"
)

var (
	rateUnit = regexp.MustCompile(`/s(ec)?$`)
	costUnit = regexp.MustCompile(`^([^/]*[-_])?(sec|[nuµm]?s|[kKMG]?i?B|bytes|allocs|switches|threads)($|[-_/])`)
)

// directions returns what a fall and a rise in a unit mean. Of a benchmark's own unit, such as hit-ratio, only its author may know.
func directions(unit string) (down, up report.Outcome) {
	switch {
	case rateUnit.MatchString(unit):
		return report.Worse, report.Better
	case costUnit.MatchString(unit):
		return report.Better, report.Worse
	}
	return report.Inconclusive, report.Inconclusive
}
