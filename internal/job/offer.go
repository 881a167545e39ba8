package job

import (
	"context"
	"go/ast"
	"path/filepath"
	"slices"
	"time"

	"github.com/hone/hone/internal/behavior"
	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/record"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

const (
	offeredBenchmarks = 3
	offerBudget       = 30 * time.Second
)

// offerFirstBenchmarks writes benchmarks of the hottest functions, for a package whose tests had to be profiled.
// It is a courtesy beside a diagnosis that stands, so whatever stops it only leaves the offer out.
func (j *Job) offerFirstBenchmarks(ctx context.Context, r *report.Report, recording *record.Recording) {
	if !recording.JustBuilt || !slices.ContainsFunc(recording.Workloads, func(w *record.Workload) bool { return w.Origin == record.FromTests }) {
		return
	}
	// Benchmarks are made for changed functions.
	touched, functions := map[string][]byte{}, map[string]bool{}
	for _, f := range r.Findings {
		path := j.Path(f.File)
		content, err := j.tree.With(touched).ReadFile(path)
		if err != nil || filepath.Ext(path) != ".go" || functions[f.Function] || len(functions) == offeredBenchmarks {
			continue
		}
		file := source.ParseFile(path, content)
		touched[path], functions[f.Function] = change.Touch(file, func(fn *ast.FuncDecl) bool { return file.Covers(fn, f.Line) })
	}
	set, err := change.Read(ctx, j.tree, j.tree.With(touched), j.packages())
	if err != nil {
		return
	}
	made, _ := behavior.Benchmarks(ctx, set, behavior.Options{Budget: offerBudget, Progress: j.Progress})
	files := map[string][]byte{}
	for _, g := range made {
		if g.Overlay != nil {
			files[g.Path] = g.Source
		}
	}
	_ = offer(r, j, "benchmarks", files)
}
