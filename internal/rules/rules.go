// Package rules is the catalogue of rewrites, and finds and applies them.
//
// Each rule lives in a folder of its own, named for it without the hyphens, with its
// documentation and its test data. Package rule has what they share.
package rules

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/variant"
)

// Select returns the rules that a comma-separated list names. A name after "-" is left out, from
// all the rules if the list names none to take. An empty list, or "all", selects every rule.
func Select(list string) ([]*rule.Rule, error) {
	taken, dropped := map[string]bool{}, map[string]bool{}
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		name, drop := strings.CutPrefix(item, "-")
		switch {
		case item != "all" && Lookup(name) == nil:
			return nil, fmt.Errorf("there is no rule called %q; see 'hone help rules'", name)
		case drop:
			dropped[name] = true
		default:
			taken[name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(All), func(r *rule.Rule) bool {
		wanted := len(taken) == 0 || taken["all"] || taken[r.Name]
		return dropped[r.Name] || !wanted
	}), nil
}

// Lookup returns the rule of the given name, or nil.
func Lookup(name string) *rule.Rule {
	for _, r := range All {
		if r.Name == name {
			return r
		}
	}
	return nil
}

// Find returns the sites of the selected rules, blocked ones too, in source order. The packages
// come from v, with syntax, types and their module; those with errors have no sites.
func Find(ctx context.Context, v *variant.Variant, pkgs []*packages.Package, selected []*rule.Rule) ([]rule.Site, error) {
	prog := effects.New(ctx, v, pkgs)
	var sites []rule.Site
	owner := map[string]*packages.Package{} // a package and its test variant share files
	for _, pkg := range pkgs {
		if pkg.IllTyped || len(pkg.Syntax) == 0 {
			continue
		}
		found, err := rule.Run(prog.Package(pkg), selected)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		for _, s := range found {
			if owner[s.File] = cmp.Or(owner[s.File], pkg); owner[s.File] == pkg {
				sites = append(sites, s)
			}
		}
	}
	slices.SortStableFunc(sites, func(a, b rule.Site) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return sites, nil
}

// Apply makes the edits of any subset of the sites of one [Find]. See [rule.Apply].
var Apply = rule.Apply
