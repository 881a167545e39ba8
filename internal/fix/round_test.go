package fix

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hone/hone/internal/propose"
	"github.com/hone/hone/internal/prove"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/variant/varianttest"
)

func TestAHangFailsAChangeAndOtherGapsDoNot(t *testing.T) {
	for _, hangs := range []bool{false, true} {
		behavior := &report.Behavior{Unchecked: []report.Unchecked{{Function: "shop.Valid", Hangs: hangs}}}
		if got := failed(&prove.Answer{Proof: &report.Proof{Outcome: report.Inconclusive, Behavior: behavior}}); got != hangs {
			t.Errorf("hangs = %t: failed = %t", hangs, got)
		}
	}
}

// gains is a prover for which each word in a file saves a part of the time.
type gains map[string]float64

func (gains) Forget(*variant.Variant) {}

func (g gains) Prove(_ context.Context, q prove.Question) (*prove.Answer, error) {
	cost := func(v *variant.Variant) float64 {
		text, _ := v.ReadFile(v.Path("p.go"))
		sum := 1.0
		for word := range strings.FieldsSeq(string(text)) {
			sum -= g[word]
		}
		return sum
	}
	m := report.Measurement{Name: "BenchmarkP", Unit: report.UnitTime, Before: cost(q.Old), After: cost(q.New), Outcome: report.Same}
	m.Ratio = m.After / m.Before
	if m.Low, m.High = m.Ratio, m.Ratio; m.Ratio < 0.95 {
		m.Outcome = report.Better
	}
	passed := &report.Check{Status: report.Passed}
	proof := &report.Proof{Outcome: m.Outcome, Tests: passed, Race: passed, Behavior: &report.Behavior{}}
	return &prove.Answer{Proof: proof, Measurements: []report.Measurement{m}}, nil
}

func TestWhichChangesOfAWinningBatchAreKept(t *testing.T) {
	for _, test := range []struct {
		a, b, c float64
		want    string
	}{
		{0.2, 0, 0.1, "a c"},
		{0.2, 0.04, 0, "a"},
		{0.04, 0.04, 0, "a+1 b+1"},
		{0, 0.04, 0.04, "b+1 c+1"},
		{0.02, 0.02, 0, ""},
	} {
		tree := varianttest.Module(t, "-- p.go --\npackage p\n")
		offer := &propose.Offer{Edits: func(chosen []*propose.Proposal) (map[string][]byte, error) {
			text := "package p\n"
			for _, p := range chosen {
				text += "// " + p.Rule + "\n"
			}
			return map[string][]byte{tree.Path("p.go"): []byte(text)}, nil
		}}
		for _, name := range []string{"a", "b", "c"} {
			offer.Proposals = append(offer.Proposals, &propose.Proposal{Rule: name, File: tree.Path("p.go"), Line: 1})
		}
		s := &search{
			Options: Options{Checks: prove.Checks{Speed: true}, Threshold: 0.05}, prover: gains{"a": test.a, "b": test.b, "c": test.c},
			root: tree.Dir(), deadline: time.Now().Add(time.Hour), sources: newSources(tree), report: new(report.Report),
		}
		if err := (&round{search: s, offer: offer, base: s.current()}).run(t.Context()); err != nil {
			t.Fatal(err)
		}
		var kept []string
		for _, c := range s.report.Changes {
			if c.Status == report.ChangeKept {
				kept = append(kept, strings.TrimSuffix(fmt.Sprint(c.Rule, "+", c.Together), "+0"))
			}
		}
		if slices.Sort(kept); strings.Join(kept, " ") != test.want || len(s.report.Changes) != 3 {
			t.Errorf("%+v: kept %v of %d changes", test, kept, len(s.report.Changes))
		}
	}
}
