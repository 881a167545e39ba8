package source

import (
	"strings"
	"testing"
)

// Each line that calls timed, setup or undecided must be of that phase.
const benchmarks = `package p

func BenchmarkLoop(b *testing.B) {
	setup()
	f := func() {
		undecided()
	}
	for b.Loop() {
		timed(f)
		b.StopTimer()
		setup()
		b.StartTimer()
		timed()
	}
	setup()
}

func BenchmarkN(bb *testing.B) {
	data := make([]int, bb.N, setup())
	for i := 0; i < bb.N; i++ {
		timed(data)
	}
}

func BenchmarkSub(b *testing.B) {
	setup()
	b.Run("x", func(b *testing.B) {
		setup()
		for range b.N {
			timed()
		}
	})
	b.RunParallel(func(pb *testing.PB) {
		setup()
		for pb.Next() {
			timed()
		}
	})
}

func BenchmarkCount(b *testing.B) {
	setup()
	timed(b.N)
}

func BenchmarkInputs(b *testing.B) {
	inputs := setup(b.N)
	for i := range b.N {
		setup(i)
	}
	b.ResetTimer()
	for i := range b.N {
		timed(inputs[i])
	}
}

func BenchmarkHelper(b *testing.B) {
	data := setup()
	undecided(b, data)
}

func check(b *testing.B) {
	undecided()
	undecided(b)
}

func TestX(t *testing.T) {
	undecided()
}
`

func TestPhaseAt(t *testing.T) {
	f := ParseFile("p_test.go", []byte(benchmarks))
	for i, text := range strings.Split(benchmarks, "\n") {
		for word, want := range map[string]Phase{"timed(": Timed, "setup(": Setup, "undecided(": Undecided} {
			if got := f.PhaseAt(i + 1); strings.Contains(text, word) && got != want {
				t.Errorf("line %d, %q: got phase %d", i+1, text, got)
			}
		}
	}
}
