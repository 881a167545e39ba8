package job

import (
	"testing"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
)

func TestTrailersAcceptSlowdowns(t *testing.T) {
	slower := []measure.Figures{{{Name: "BenchmarkTotal/small"}}, {{Name: "BenchmarkTax"}}}
	both := []string{"BenchmarkTotal, BenchmarkTax: they round now"}
	for _, test := range []struct {
		trailers []string
		proof    report.Proof
		fails    bool
	}{
		{nil, report.Proof{Outcome: report.Worse}, true},
		{both, report.Proof{Outcome: report.Worse}, false},
		{[]string{"BenchmarkTax", "BenchmarkTotal/small"}, report.Proof{Outcome: report.Worse}, false},
		{[]string{"BenchmarkTax", "BenchmarkTotal/large"}, report.Proof{Outcome: report.Worse}, true},
		{[]string{"BenchmarkT"}, report.Proof{Outcome: report.Worse}, true},
		{[]string{"BenchmarkTax but not BenchmarkTotal"}, report.Proof{Outcome: report.Worse}, true},
		{both, report.Proof{Outcome: report.Broken}, true},
		{both, report.Proof{Outcome: report.Worse, Doubts: []report.Doubt{{Code: report.MovedWork}}}, true},
	} {
		r := &report.Report{Proof: &test.proof}
		if accept(r, slower, test.trailers); r.Fails() != test.fails {
			t.Errorf("with %q and %+v, Fails is %v", test.trailers, test.proof, r.Fails())
		}
	}
}

func TestAMistypedTrailerIsNamed(t *testing.T) {
	slower := measure.Figures{{Name: "BenchmarkTax"}}
	r := &report.Report{Proof: &report.Proof{Outcome: report.Worse}, Measurements: slower}
	if accept(r, []measure.Figures{slower}, []string{"BenchmarkTaxes are due"}); len(r.Warnings) != 1 || r.Warnings[0].Code != "unused-trailer" {
		t.Errorf("got %v", r.Warnings)
	}
}
