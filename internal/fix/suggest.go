package fix

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/diagnose"
	"github.com/hone/hone/internal/rules"
	"github.com/hone/hone/internal/rules/rule"
	"github.com/hone/hone/internal/variant"
)

// Suggest gives each finding that a rule can rewrite the diff of that rewrite. It proves nothing.
func Suggest(ctx context.Context, tree *variant.Variant, diagnosis *diagnose.Result) {
	root := variant.Root(ctx, tree.Dir())
	for i, f := range diagnosis.Findings {
		file := f.File
		if !filepath.IsAbs(file) {
			file = filepath.Join(tree.Dir(), file)
		}
		at := slices.IndexFunc(diagnosis.Sites, func(s diagnose.HotSite) bool {
			costs := slices.ContainsFunc(s.Cost, func(span rule.Span) bool { return span.Contains(file, f.Line) })
			return s.Rule == f.Rule && (costs || s.File == file && s.Line == f.Line)
		})
		if at < 0 {
			continue
		}
		// A rewrite that cannot be made leaves the finding as it is: the diagnosis is what was asked for.
		files, _, err := rules.Apply(tree.ReadFile, []rule.Site{diagnosis.Sites[at].Site})
		if err != nil {
			continue
		}
		if patch, err := newPatch(root, tree, tree.With(files)); err == nil && patch.Root == root {
			diagnosis.Findings[i].Diff = patch.Diff()
		}
	}
}
