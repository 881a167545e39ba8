package main

import (
	"context"
	"fmt"

	"github.com/hone/hone/internal/rules"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// maxRounds is far more than overlapping edits need. Past it, some rules undo each other.
const maxRounds = 12

// A rewriting is the code after some rounds of edits, and their count.
type rewriting struct {
	variant  *variant.Variant
	total    int
	byRule   map[string]int
	packages map[string]bool
}

// rewrite applies the rules until they find nothing more. With an error, it returns how far it got.
func rewrite(ctx context.Context, v *variant.Variant, selected []*rule.Rule, patterns []string) (rewriting, error) {
	r := rewriting{variant: v, byRule: map[string]int{}, packages: map[string]bool{}}
	for round := range maxRounds {
		pkgs, err := source.Load(ctx, r.variant, patterns...)
		if err != nil {
			return r, fmt.Errorf("after %d rounds: %w", round, err)
		}
		sites, err := rules.Find(ctx, r.variant, pkgs, selected)
		if err != nil {
			return r, err
		}
		files, waiting, err := rules.Apply(r.variant.ReadFile, sites)
		if err != nil || len(files) == 0 {
			return r, err
		}
		r.variant, patterns = r.variant.With(files), nil
		seen := map[string]bool{}
		for _, s := range sites {
			if s.Blocked != "" {
				continue
			}
			r.total++
			r.byRule[s.Rule]++
			if r.packages[s.Package] = true; !seen[s.Package] {
				seen[s.Package], patterns = true, append(patterns, s.Package)
			}
		}
		for _, s := range waiting {
			r.total--
			r.byRule[s.Rule]--
		}
	}
	return r, fmt.Errorf("the rules still rewrite %v after %d rounds", patterns, maxRounds)
}
