package change

import (
	"context"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/hone/hone/internal/effects"
)

// Sharing returns the keys of the changed functions that share state with their other
// callers: on either side they synchronize, or may write a package-level variable.
func (p *Package) Sharing(ctx context.Context) []string {
	var keys []string
	global := func(w effects.Write) bool { return w.Var != nil && w.Var.Kind() == types.PackageVar }
	for _, side := range []*Side{p.Old, p.New} {
		code := effects.New(ctx, side.variant, []*packages.Package{side.Package}).Package(side.Package)
		for _, f := range p.Funcs {
			if fn, ok := side.Object(f.Key).(*types.Func); ok && !f.Removed && f.Key != "main" {
				if e := code.OfFunc(fn); e.Syncs != "" || slices.ContainsFunc(e.Writes, global) {
					keys = append(keys, f.Key)
				}
			}
		}
	}
	return union(keys, nil)
}

// DroppedLock returns a call such as "s.mu.Lock()" that a function made, and now makes in fewer places, or "".
func (p *Package) DroppedLock(key string) string {
	if !p.Kept(key) {
		return ""
	}
	left := slices.Clone(p.New.decls[key].locks)
	for _, lock := range p.Old.decls[key].locks {
		i := slices.IndexFunc(left, func(other *ast.SelectorExpr) bool { return other.Sel.Name == lock.Sel.Name })
		if i < 0 {
			return types.ExprString(lock) + "()"
		}
		left = slices.Delete(left, i, i+1)
	}
	return ""
}
