package change

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// Through returns an importer of a changed package, in which whatever may call the changed code counts as affected.
func (s *Set) Through(ctx context.Context, importer string, inner *Package) (*Package, error) {
	pkgs, err := s.analyze(ctx, []string{importer})
	if err != nil || len(pkgs) == 0 {
		return nil, err
	}
	// These are spelled as in decl.uses.
	affected := map[string]bool{}
	for key := range inner.distance {
		owner, method, isMember := strings.Cut(key, ".")
		affected[inner.New.PkgPath+" "+owner] = true
		affected["."+method] = affected["."+method] || isMember
	}
	p := pkgs[0]
	users := slices.DeleteFunc(slices.Sorted(maps.Keys(p.New.decls)), func(key string) bool {
		d := p.New.decls[key]
		return !slices.ContainsFunc(slices.Concat(slices.Collect(maps.Keys(d.uses)), d.foreign), func(used string) bool { return affected[used] })
	})
	p.distance, p.inner = reach(p.users, users...), inner
	return p, nil
}
