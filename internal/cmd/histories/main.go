// Histories measures how often "hone bisect" is right. It generates repositories of 40
// commits with planted slowdowns, runs hone on each, and prints a line for each run.
// It exits with 1 if any answer is wrong.
//
//	go run ./internal/cmd/histories -runs 20 -slowdowns 2 -neighbor
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"os/signal"
	"runtime"
	"time"

	"github.com/hone/hone/internal/cmd/neighbor"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
)

var (
	hone      = flag.String("hone", "hone", "the `program` to try")
	runs      = flag.Uint64("runs", 20, "the `number` of histories")
	seed      = flag.Uint64("seed", 1, "the first history's `seed`")
	slowdowns = flag.Int("slowdowns", 2, "the `number` of slowdowns in each, at most 10")
	crowded   = flag.Bool("neighbor", false, "keep every processor busy, on and off, during each second run")
	keep      = flag.Bool("keep", false, "keep the repositories, and print where they are")
)

func main() {
	log.SetFlags(0)
	if flag.Parse(); *slowdowns < 0 || *slowdowns > 10 {
		log.Fatal("-slowdowns must be from 0 to 10")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var right uint64
	for i := range *runs {
		ok, err := try(ctx, *seed+i, *crowded && i%2 == 1)
		if err != nil {
			log.Fatal(err)
		}
		if ok {
			right++
		}
	}
	stop()
	if fmt.Printf("%d of %d right\n", right, *runs); right < *runs {
		os.Exit(1)
	}
}

// try reports whether hone names exactly the planted commits and their functions, and no drift.
func try(ctx context.Context, seed uint64, busy bool) (bool, error) {
	dir, err := os.MkdirTemp("", "history")
	if err != nil {
		return false, err
	}
	if *keep {
		fmt.Println(dir)
	} else {
		defer os.RemoveAll(dir)
	}
	h, err := generate(ctx, dir, rand.New(rand.NewPCG(seed, 0)), *slowdowns)
	if err != nil {
		return false, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for i := 0; busy && i < runtime.NumCPU(); i++ {
		go neighbor.Run(ctx)
	}
	start, cmd := time.Now(), gocmd.Command(ctx, *hone, "bisect", "-C", dir, "-good", h.first, "-format", "json")
	out, err := gocmd.Output(ctx, cmd)
	if err != nil {
		return false, err
	}
	var r report.Report
	if err := json.Unmarshal(out, &r); err != nil {
		return false, err
	}
	named := map[string]string{}
	for _, step := range r.Steps {
		named[step.Hash] = step.Function
	}
	ok := maps.Equal(named, h.planted) && len(r.History.Drifts) == 0
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	fmt.Printf("seed %d: right %v, neighbor %v, %.0f s, %.0f s of CPU\n", seed, ok, busy, time.Since(start).Seconds(), cpu.Seconds())
	if !ok {
		fmt.Printf("\tplanted %v\n\tnamed %+v\n\tunconfirmed %+v\n\tdrifts %+v\n", h.planted, r.Steps, r.History.Unconfirmed, r.History.Drifts)
	}
	return ok, nil
}
