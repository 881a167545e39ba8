package behavior

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

// The sides of a patch, as indexes.
const (
	oldSide = iota
	newSide
)

// both runs f for the two sides at once.
func both[T any](f func(side int) (T, error)) (results [2]T, err error) {
	var group errgroup.Group
	for side := range results {
		group.Go(func() (err error) {
			results[side], err = f(side)
			return err
		})
	}
	err = group.Wait()
	return results, err
}

// A patch is a change, sorted into what can be compared and what cannot.
type patch struct {
	*change.Set
	variants  [2]*variant.Variant
	packages  []*change.Package // those with something to check
	starting  []*change.Package // those of the others that may do more as they are initialized
	unchecked []report.Unchecked
}

func readPatch(ctx context.Context, set *change.Set) (*patch, error) {
	p := &patch{Set: set, variants: [2]*variant.Variant{set.Old, set.New}, unchecked: []report.Unchecked{}}
	skip := func(name, reason string) {
		p.unchecked = append(p.unchecked, report.Unchecked{Function: name, Reason: reason})
	}
	for _, file := range set.Files {
		for path, pkg := range set.After {
			if name := filepath.Base(file.Path); filepath.Dir(file.Path) == pkg.Dir && slices.Contains(pkg.IgnoredGoFiles, name) && change.Substantial(file) {
				skip(path+"/"+name, "the file is for another system or other build tags")
			}
		}
	}
	for _, path := range set.Strays() {
		skip(path, "it is in no package that is built here")
	}
	for _, path := range change.Compiled(set.Before, set.Rebuilt...) {
		// A package that is no longer imported is not listed either.
		if len(change.Compiled(set.After, path)) == 0 && !set.Before[path].DepOnly && !strings.Contains(path+"/", "/internal/") {
			skip(path, "the package was removed")
		}
	}
	pkgs, err := set.Packages(ctx)
	for _, pkg := range pkgs {
		switch path := pkg.New.PkgPath; {
		case len(change.Compiled(set.Before, path)) == 0: // its callers stand for a new package
		case pkg.New.Module != nil && !pkg.New.Module.Main:
			skip(path, "it is not in the main module")
		case pkg.Old.Syntax == nil:
			skip(path, "the old code does not compile")
		case len(pkg.Funcs)+len(pkg.Targets()) > 0:
			p.packages = append(p.packages, pkg)
		case set.Rebuilds(path) && pkg.StartsOtherwise():
			p.starting = append(p.starting, pkg)
		}
	}
	return p, err
}
