package scale

import (
	"context"
	"path"
	"path/filepath"

	"golang.org/x/tools/cover"

	"github.com/hone/hone/internal/diagnose"
	"github.com/hone/hone/internal/workload"
)

// counts holds how often one iteration of a benchmark runs each block of statements, by import path and base name.
type counts map[string][]cover.ProfileBlock

// count takes the difference of two runs, so that set-up cancels out. With one iteration the testing package would skip its trial run.
func (s *scaler) count(ctx context.Context, binary *workload.TestBinary, p *point) (counts, error) {
	dir, err := s.variant.TempDir("counts")
	if err != nil {
		return nil, err
	}
	file, result := filepath.Join(dir, "counts"), counts{}
	for _, iterations := range []int{2, 3} {
		run := workload.BenchRun{Selection: s.Selection, Name: p.benchmark, Iterations: iterations, Env: s.env(p.size), Args: []string{"-test.coverprofile=" + file}}
		if _, err := binary.Bench(ctx, run); err != nil {
			return nil, err
		}
		profiles, err := cover.ParseProfiles(file)
		if err != nil {
			return nil, err
		}
		for _, profile := range profiles {
			for i, before := range result[profile.FileName] {
				profile.Blocks[i].Count -= before.Count
			}
			result[profile.FileName] = profile.Blocks
		}
	}
	return result, nil
}

// blocksBeside returns the blocks of a step's file, in the order of the source.
func (c counts) blocksBeside(step diagnose.Step) []cover.ProfileBlock {
	return c[step.Package+"/"+path.Base(step.File)]
}

// on returns the counts of the blocks that have a part on a step's line, in the order of the source, and then a zero.
func (c counts) on(step diagnose.Step) (found []float64) {
	for _, block := range c.blocksBeside(step) {
		if block.StartLine <= step.Line && step.Line <= block.EndLine {
			found = append(found, float64(block.Count))
		}
	}
	return append(found, 0)
}

// calls returns how often a step's function is entered: the count of its first block.
func (c counts) calls(step diagnose.Step) float64 {
	if step.Syntax == nil || step.Syntax.DeclAt(step.Line) == nil {
		return 0
	}
	start := step.Syntax.Line(step.Syntax.DeclAt(step.Line).Pos())
	for _, block := range c.blocksBeside(step) {
		if block.StartLine >= start {
			return float64(block.Count)
		}
	}
	return 0
}

// total returns the number of statements executed.
func (c counts) total() float64 {
	sum := 0.0
	for _, blocks := range c {
		for _, block := range blocks {
			sum += float64(block.Count) * float64(block.NumStmt)
		}
	}
	return sum
}
