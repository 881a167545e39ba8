package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/gocmd"
)

const (
	module     = "example.com/shop"
	commits    = 40
	brokenRuns = 3
	// A planted slowdown is between these parts of the time before it.
	leastSlowdown, mostSlowdown = 0.15, 0.25
)

var stageNames = []string{"price", "discount", "tax", "shipping", "rounding"}

// A stage is one function of the benchmark. Its time goes by the rounds of its loop, and those that it has a helper do.
type stage struct {
	name              string
	rounds, delegated int
	salt, notes       int
	broken            bool
}

func (s stage) source() string {
	var b strings.Builder
	fmt.Fprintf(&b, "package shop\n\n%sfunc %s(x uint64) uint64 {\n", strings.Repeat("// A note.\n", s.notes), s.name)
	fmt.Fprintf(&b, "\tfor range %d {\n\t\tx = (x^x>>29)*0x9e3779b97f4a7c15 + %d\n\t}\n", s.rounds, s.salt)
	if s.delegated > 0 {
		fmt.Fprintf(&b, "\tx = mix(x, %d)\n", s.delegated)
	}
	if s.broken {
		b.WriteString("\tx += notWrittenYet()\n")
	}
	return b.String() + "\treturn x\n}\n"
}

var firstFiles = map[string]string{
	"go.mod": "module " + module + "\n\ngo 1.26\n",
	"shop.go": `package shop

func Total(x uint64) uint64 { return rounding(shipping(tax(discount(price(mix(x, 1000)))))) }

func mix(x uint64, rounds int) uint64 {
	for range rounds {
		x = (x^x>>29)*0x9e3779b97f4a7c15 + 1
	}
	return x
}
`,
	"shop_test.go": `package shop

import "testing"

var sink uint64

func BenchmarkTotal(b *testing.B) {
	for b.Loop() {
		sink = Total(sink)
	}
}
`,
}

// A history is a repository being generated. Its first error stops all that follows.
type history struct {
	dir string
	err error
	// first is the commit to search from, and planted holds the function that each slowdown is in, by commit.
	first   string
	planted map[string]string
}

// generate makes a history with some slowdowns, some commits that do not build, and many that change no speed.
func generate(ctx context.Context, dir string, rng *rand.Rand, slowdowns int) (*history, error) {
	h := &history{dir: dir, planted: map[string]string{}}
	h.git(ctx, "init", "--quiet")
	for name, content := range firstFiles {
		h.write(name, content)
	}
	total := 1000
	var stages []*stage
	for _, name := range stageNames {
		s := &stage{name: name, rounds: 500 + rng.IntN(1500), salt: 1}
		stages, total = append(stages, s), total+s.rounds
		h.write(name+".go", s.source())
	}
	h.first = h.commit(ctx, "Start the shop")

	// Events are three commits apart, so that a slowdown's parent builds and there is one right answer.
	events := rng.Perm(commits / 3)
	slow, breaking := events[:slowdowns], events[slowdowns:slowdowns+brokenRuns]
	for n := range commits {
		s := stages[rng.IntN(len(stages))]
		plant := n%3 == 1 && slices.Contains(slow, n/3)
		switch extra := int(float64(total)*(leastSlowdown+(mostSlowdown-leastSlowdown)*rng.Float64())) + 1; {
		case plant && rng.IntN(2) == 0:
			s.rounds, total = s.rounds+extra, total+extra
		case plant:
			s.delegated, total = s.delegated+extra, total+extra
		case n%3 == 1 && slices.Contains(breaking, n/3):
			s.broken = true
		default:
			h.harmlessEdit(s, n, rng)
		}
		for _, s := range stages {
			s.broken = s.broken && n%3 != 0
			h.write(s.name+".go", s.source())
		}
		if hash := h.commit(ctx, fmt.Sprint("Change ", n+1)); plant {
			h.planted[hash] = module + "." + s.name
		}
	}
	return h, h.err
}

func (h *history) harmlessEdit(s *stage, n int, rng *rand.Rand) {
	switch rng.IntN(5) {
	case 0:
		h.write("README.md", fmt.Sprintln("Edition", n))
	case 1:
		h.write("admin/admin.go", fmt.Sprintln("package admin\n\nconst Edition =", n))
	case 2:
		h.write(fmt.Sprint("offer", n, ".go"), fmt.Sprintf("package shop\n\nfunc Offer%d(x uint64) uint64 { return %s(x) / 2 }\n", n, s.name))
	case 3:
		s.notes++
	default:
		s.salt++
	}
}

func (h *history) write(name, content string) {
	path := filepath.Join(h.dir, name)
	if h.err == nil {
		h.err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if h.err == nil {
		h.err = os.WriteFile(path, []byte(content), 0o666)
	}
}

func (h *history) commit(ctx context.Context, subject string) string {
	h.git(ctx, "add", "--all")
	h.git(ctx, "-c", "user.name=histories", "-c", "user.email=histories@example.com", "commit", "--quiet", "--no-gpg-sign", "--message", subject)
	return h.git(ctx, "rev-parse", "HEAD")
}

func (h *history) git(ctx context.Context, args ...string) string {
	var out []byte
	if h.err == nil {
		out, h.err = gocmd.Output(ctx, gocmd.Command(ctx, "git", append([]string{"-C", h.dir}, args...)...))
	}
	return strings.TrimSpace(string(out))
}
