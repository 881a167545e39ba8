package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hone/hone/internal/report"
)

// An expectation is something that a report must say. None is about a figure, which would depend on the machine.
// Functions are given by the end of their names.
type expectation struct {
	what  string
	holds func(*report.Report) bool
}

func verdict(bound report.Bound) expectation {
	return expectation{"the verdict " + string(bound), func(r *report.Report) bool {
		return r.Verdict != nil && r.Verdict.Bound == bound
	}}
}

// isIn reports whether a finding has the cause, and is in the function or groups a line of it.
func isIn(f report.Finding, cause report.Cause, function string) bool {
	return f.Cause == cause && (strings.HasSuffix(f.Function, function) ||
		slices.ContainsFunc(f.Related, func(l report.Location) bool { return l.Share > 0 && strings.HasSuffix(l.Function, function) }))
}

func finding(cause report.Cause, function string) expectation {
	return expectation{fmt.Sprintf("%s in %s", cause, function), func(r *report.Report) bool {
		return slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return isIn(f, cause, function) })
	}}
}

func findingUnder(cause report.Cause, function, caller string) expectation {
	isCaller := func(c report.Caller) bool { return strings.HasSuffix(c.Function, caller) }
	return expectation{fmt.Sprintf("%s in %s, called by %s", cause, function, caller), func(r *report.Report) bool {
		return slices.ContainsFunc(r.Findings, func(f report.Finding) bool {
			return isIn(f, cause, function) && slices.ContainsFunc(f.Callers, isCaller)
		})
	}}
}

func noFinding(cause report.Cause) expectation {
	return expectation{"an end to " + string(cause), func(r *report.Report) bool {
		return !slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Cause == cause })
	}}
}

func kept(rule, function string) expectation {
	return expectation{fmt.Sprintf("%s as kept in %s", rule, function), func(r *report.Report) bool {
		return slices.ContainsFunc(r.Changes, func(c report.Change) bool {
			return c.Rule == rule && c.Status == report.ChangeKept && strings.HasSuffix(c.Function, function)
		})
	}}
}

// rewritten asks that a change be in the patch, where speed is not among the checks.
func rewritten(rule, function string) expectation {
	return expectation{fmt.Sprintf("a patch by %s in %s", rule, function), func(r *report.Report) bool {
		return r.Patch != nil && slices.ContainsFunc(r.Changes, func(c report.Change) bool {
			return c.Rule == rule && c.Status != report.ChangeRejected && strings.HasSuffix(c.Function, function)
		})
	}}
}

func race(function string) expectation {
	return expectation{"a race in " + function, func(r *report.Report) bool {
		p := r.Proof
		return p != nil && p.Outcome == report.Broken && p.Race != nil && p.Race.Status == report.Failed && strings.Contains(p.Race.Output, function)
	}}
}

// measured asks for a measurement, whatever its outcome.
func measured(unit string) expectation {
	return expectation{"a measurement of " + unit, func(r *report.Report) bool {
		return slices.ContainsFunc(r.Measurements, func(m report.Measurement) bool { return m.Unit == unit })
	}}
}
