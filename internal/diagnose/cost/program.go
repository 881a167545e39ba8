// Package cost divides a recording's samples among the user's lines.
//
// Each sample is charged to the innermost of the user's lines on its stack, with
// all that the line calls in the runtime and in libraries. That needs no source.
// The package knows no cause of its own: it is given [Patterns] to read stacks by.
package cost

import (
	"context"
	"slices"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// A Program is a recording whose samples have been charged. Each of its functions,
// and each of the user's lines, is one object across all its profiles.
type Program struct {
	Tree      *source.Tree
	Resolver  *source.Resolver
	Workloads []*Workload
	Lines     []*Line // by ID
	// Revision is nil unless the source was read at one.
	Revision *Revision
	Warnings []report.Warning // the recording's own first

	patterns  Patterns
	functions map[[2]string]*Func         // by name and file
	homes     map[string]profile.Function // one of the user's functions for each package, which shows where that is
	hasTests  bool
	justBuilt bool // the profiles are of the very source at hand
}

// Attribute charges every sample of a recording. The user's source is looked
// for in v, which may be nil, and at the git revision rev unless that is empty.
func Attribute(ctx context.Context, v *variant.Variant, recording *record.Recording, rev string, patterns Patterns) (_ *Program, err error) {
	p := &Program{Warnings: slices.Clone(recording.Warnings), patterns: patterns, functions: map[[2]string]*Func{}, justBuilt: recording.JustBuilt && rev == ""}
	if rev != "" {
		if p.Revision, v, err = openRevision(ctx, v, rev); err != nil {
			return nil, err
		}
	}
	if p.Tree, err = source.OpenTree(ctx, v, recording.Packages...); err != nil {
		return nil, err
	}
	var functions []profile.Function
	for _, w := range recording.Workloads {
		for _, recorded := range slices.Concat(w.Profiles, w.Snapshots) {
			functions = append(functions, recorded.Functions...)
		}
		if w.Package != "" {
			p.Tree.Include(ctx, w.Package)
		}
	}
	p.Resolver = p.Tree.Resolve(functions)
	p.findHomes(functions)
	for _, w := range recording.Workloads {
		p.Workloads = append(p.Workloads, p.newWorkload(w))
	}
	return p, nil
}

// Warnf adds a warning, unless there is one with its code.
func (p *Program) Warnf(code, format string, args ...any) {
	if !slices.ContainsFunc(p.Warnings, func(w report.Warning) bool { return w.Code == code }) {
		p.Warnings = append(p.Warnings, report.Warningf(code, format, args...))
	}
}

// Breakdowns returns those of every workload.
func (p *Program) Breakdowns() (all []*Breakdown) {
	for _, w := range p.Workloads {
		all = append(all, w.Breakdowns...)
	}
	return all
}
