package main

import (
	"fmt"
	"go/build"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hone/hone/internal/workload"
)

// A contest runs hone and go tool pprof, each as a whole process, on the same input.
type contest struct{ dir, hone, pprof string }

func newContest(b *testing.B) contest {
	dir := b.TempDir()
	c := contest{dir: dir, hone: filepath.Join(dir, "hone.exe")}
	goCommand(b, "build", "-o", c.hone, ".")
	c.pprof = strings.TrimSpace(goCommand(b, "tool", "-n", "pprof"))
	return c
}

func goCommand(b *testing.B, args ...string) string {
	out, err := exec.Command("go", args...).Output()
	if err != nil {
		b.Fatalf("go %v: %v", args, err)
	}
	return string(out)
}

// run reports what each used, and pprof's use as a multiple of hone's.
func (c contest) run(b *testing.B, honeArgs, pprofArgs []string) {
	var cpu, memory [2]float64
	for b.Loop() {
		for i, argv := range [][]string{append([]string{c.hone}, honeArgs...), append([]string{c.pprof}, pprofArgs...)} {
			usage, err := workload.Process{Argv: argv, Dir: c.dir}.Run(b.Context())
			if err != nil {
				b.Fatal(err)
			}
			cpu[i] += (usage.User + usage.System).Seconds()
			memory[i] = max(memory[i], float64(usage.PeakMemory)/1e6)
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, name := range []string{"hone", "pprof"} {
		b.ReportMetric(cpu[i]/float64(b.N), name+"-cpu-sec/op")
		b.ReportMetric(memory[i], name+"-peak-MB")
	}
	b.ReportMetric(cpu[1]/cpu[0], "cpu-ratio")
	b.ReportMetric(memory[1]/max(memory[0], 1), "memory-ratio")
}

func BenchmarkDiagnoseAgainstPprof(b *testing.B) {
	c := newContest(b)
	for _, samples := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint("samples=", samples), func(b *testing.B) {
			input := filepath.Join(c.dir, "big.pprof")
			goCommand(b, "run", "../../internal/profile/testdata/bigprofile", "-samples", strconv.Itoa(samples), "-o", input)
			c.run(b, []string{"diagnose", input}, []string{"-top", input})
		})
	}
}

func BenchmarkMergeAgainstPprof(b *testing.B) {
	c := newContest(b)
	for _, copies := range []int{20, 200} {
		b.Run(fmt.Sprint("copies=", copies), func(b *testing.B) {
			inputs := slices.Repeat([]string{filepath.Join(build.Default.GOROOT, "src", "cmd", "compile", "default.pgo")}, copies)
			c.run(b, append([]string{"pgo", "build", "-o", "hone.pgo"}, inputs...), append([]string{"-proto", "-output", "pprof.pgo"}, inputs...))
		})
	}
}
