// Calibrate measures how often the prover's verdicts on speed are right.
//
// It asks the prover about patches whose true effect is known: one adds only dead
// code, which moves everything else, and one adds a tenth more work as well.
//
//	go run ./internal/cmd/calibrate [-verdicts 100] [-extra PERCENT] [-neighbor]
package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/cmd/neighbor"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
)

var (
	//go:embed testdata/kernels.go
	kernels string
	//go:embed testdata/kernels_test.go
	benchmarks string
)

func main() {
	verdicts := flag.Int("verdicts", 100, "collect this `many` verdicts on each patch")
	crowded := flag.Bool("neighbor", false, "keep a core busy meanwhile, in bursts")
	extra := flag.Int("extra", -1, "try only the patch that adds this `percent` of work, which may be 0")
	flag.Parse()
	log.SetFlags(0)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	if *crowded {
		go neighbor.Run(ctx)
	}
	err := run(ctx, *verdicts, *extra)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, verdicts, extra int) error {
	dir, err := os.MkdirTemp("", "calibrate")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	tree, err := writeModule(dir)
	if err != nil {
		return err
	}
	extras := []int{extra}
	if extra < 0 {
		start := time.Now()
		g, _ := tree.Go() // the work tree needs no overlay
		if _, err := g.Output(ctx, "test", "-run=^$", "-bench=Hash", "-count=10"); err != nil {
			return err
		}
		fmt.Printf("go test -count=10, on both sides: %.1f s per benchmark\n", 2*time.Since(start).Seconds())
		extras = []int{0, 10}
	}
	for _, extra := range extras {
		name := fmt.Sprintf("dead code and %d%% more work", extra)
		outcomes := map[report.Outcome]int{}
		var seconds []float64
		for total := 0; total < verdicts; {
			start := time.Now()
			found, err := trial(ctx, tree, 100+extra)
			if err != nil {
				return err
			}
			for _, outcome := range found {
				outcomes[outcome]++
			}
			total, seconds = total+len(found), append(seconds, time.Since(start).Seconds()/float64(len(found)))
			log.Printf("%s: %d of %d: %v; %.1f s each", name, total, verdicts, outcomes, seconds[len(seconds)-1])
		}
		slices.Sort(seconds)
		fmt.Printf("%s: %d same, %d inconclusive, %d better, %d worse; median %.1f s per benchmark\n", name,
			outcomes[report.Same], outcomes[report.Inconclusive], outcomes[report.Better], outcomes[report.Worse], seconds[len(seconds)/2])
	}
	return nil
}

func writeModule(scratch string) (*variant.Variant, error) {
	dir, err := filepath.EvalSymlinks(scratch)
	if err != nil {
		return nil, err
	}
	dir = filepath.Join(dir, "kernels")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	for name, content := range map[string]string{"go.mod": "module kernels\n\ngo 1.24\n", "kernels.go": kernels, "kernels_test.go": benchmarks} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	return variant.WorkTree(gocmd.Go{Dir: dir, Env: []string{"GOWORK=off", "PWD=" + dir}}, scratch), nil
}

// trial returns the prover's verdict on the time of each benchmark. Both sides
// get dead code of their own, so that no two trials share a binary.
func trial(ctx context.Context, tree *variant.Variant, repeats int) ([]report.Outcome, error) {
	with := func(repeats int) *variant.Variant {
		fill := strings.NewReplacer("repeats = 100", fmt.Sprint("repeats = ", repeats), "// DEAD CODE", deadCode())
		return tree.With(map[string][]byte{filepath.Join(tree.Dir(), "kernels.go"): []byte(fill.Replace(kernels))})
	}
	q := prove.Question{Old: with(100), New: with(repeats), Checks: prove.Checks{Speed: true}, Deadline: time.Now().Add(5 * time.Minute)}
	prover := prove.New(prove.Options{Threshold: measure.DefaultThreshold})
	defer prover.Forget(q.Old)
	defer prover.Forget(q.New)
	answer, err := prover.Prove(ctx, q)
	if err != nil {
		return nil, err
	}
	var outcomes []report.Outcome
	for _, figures := range measure.Group(answer.Measurements) {
		// The allocations would give the extra work away.
		times := measure.Figures{figures.Unit(report.UnitTime), figures.Unit(report.UnitCPU)}
		outcomes = append(outcomes, times.Outcome(measure.DefaultThreshold))
	}
	if len(outcomes) == 0 {
		return nil, fmt.Errorf("nothing was measured: %v", answer.Warnings)
	}
	return outcomes, nil
}

// deadCode returns functions that the linker must keep, and that never run.
func deadCode() string {
	var code strings.Builder
	fmt.Fprintf(&code, "var dead = []func(int) int{ // %d\n", rand.Int())
	for range 1 + rand.IntN(20) {
		fmt.Fprintf(&code, "func(x int) int { %s return x },\n", strings.Repeat("x = x*x + sink;", 1+rand.IntN(30)))
	}
	fmt.Fprintf(&code, "nil}\n\nvar salt = %d\n\nfunc init() { if sink == salt { dead[sink](0) } }\n", 1+rand.Int32N(1e9))
	return code.String()
}
