package prove

import (
	"context"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/variant/varianttest"
	"github.com/hone/hone/internal/workload"
)

const shop = `
-- go.mod --
module shop

go 1.24
-- shop.go --
package shop

func Price(n int) int {
	if n < 0 {
		return 0
	}
	return 10 * n
}

func Sum(n int) (sum int) {
	for i := range n {
		sum += i % 7
	}
	return sum
}
-- shop_test.go --
package shop

import "testing"

func TestPrice(t *testing.T) {
	if Price(2) != 20 {
		t.Error("wrong price")
	}
}

func TestAlwaysFails(t *testing.T) { t.Fail() }

// more tests

var sink int

func BenchmarkOnce(b *testing.B) { sink = Sum(10_000) }
`

// ask proves a patch, and checks that the answer, as JSON, matches each pattern.
func ask(t *testing.T, opts Options, q Question, patterns ...string) *Answer {
	t.Helper()
	opts.Threshold = measure.DefaultThreshold
	if q.Deadline.IsZero() {
		q.Deadline = time.Now().Add(time.Hour)
	}
	answer, err := New(opts).Prove(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := json.Marshal([]any{answer.Proof, answer.Warnings, answer.Measurements})
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).Match(text) {
			t.Errorf("nothing matches %s in\n%s", pattern, text)
		}
	}
	return answer
}

func patch(t *testing.T, tree *variant.Variant, checks Checks, pairs ...string) Question {
	q := Question{Old: tree, New: tree, Checks: checks}
	for pair := range slices.Chunk(pairs, 2) {
		q.New = varianttest.Replace(t, q.New, pair[0], pair[1])
	}
	return q
}

func TestOnlyNewFailuresCount(t *testing.T) {
	t.Parallel()
	tree := varianttest.Module(t, shop).WithEnv("GOFLAGS=-buildvcs=false") // the caller's may turn vet off
	for _, test := range []struct{ name, old, updated, want string }{
		{"wrong", "10 * n", "11 * n", `"broken".*"new_failures":\["shop.TestPrice"\],"old_failures":\["shop.TestAlwaysFails"\]`},
		{"untested", "return 0", "return -1", `"unmeasured".*"untested":\[\{"function":"shop.Price","file":"shop.go","line":5\}\]`},
		{"vet", "// more tests", "func ExampleMissing() {}", `"broken".*"shop \(vet\)".*unknown identifier: Missing`},
		{"build", "return 0", "return", `"broken".*does not compile: .*not enough return values`},
	} {
		t.Run(test.name, func(t *testing.T) {
			ask(t, Options{}, patch(t, tree, Checks{Tests: true}, test.old, test.updated), test.want)
		})
	}
}

func TestTheBaseIsTheStandard(t *testing.T) {
	t.Parallel()
	tree := varianttest.Module(t, shop)
	// Renaming Sum leaves the base's tests with a benchmark that does not compile, which must not excuse the rest.
	q := patch(t, tree, Checks{Tests: true}, "10 * n", "11 * n", "!= 20", "< 20", "Sum(", "Total(")
	ask(t, Options{}, q, `"suspect".*"status":"passed".*"code":"edited-tests","function":"shop.TestPrice".*wrong price`)
}

func TestOneRowStandsForItsTable(t *testing.T) {
	tr := &trial{Prover: &Prover{change: new(change.Set)}, Question: Question{Checks: Checks{Behavior: true}}}
	for _, test := range []string{"TestA", "TestA/x", "TestA/y", "TestB"} {
		tr.failures = append(tr.failures, failure{"shop", test, "wrong"})
	}
	if tr.weighFailures(); len(tr.differences) != 2 || tr.differences[0].Function != "shop.TestA/x" || tr.differences[1].Function != "shop.TestB" {
		t.Errorf("got %+v", tr.differences)
	}
}

func TestSummaryNamesWhatIsUnchecked(t *testing.T) {
	passed := &report.Check{Status: report.Passed}
	tr := &trial{gaps: []string{"no-benchmark", "no-benchmark"}}
	tr.Proof = &report.Proof{Outcome: report.Better, Summary: "it is faster", Tests: passed, Race: skipped(""), Behavior: &report.Behavior{
		Status: report.BehaviorPartial, Unchecked: []report.Unchecked{{Function: "example.com/shop.Save"}},
	}}
	tr.qualify()
	if want := "it is faster. Not checked: data races; the behavior of shop.Save; the speed of code that no benchmark reaches"; tr.Proof.Summary != want {
		t.Errorf("got %q", tr.Proof.Summary)
	}
}

// steady is a workload whose new side takes a fixed multiple of the time.
type steady float64

func (steady) Label() (string, string)            { return "shop", "BenchmarkSteady" }
func (steady) Prepare(context.Context, int) error { return nil }
func (s steady) Run(_ context.Context, side measure.Side) (measure.Sample, error) {
	return measure.Sample{report.UnitTime: math.Pow(float64(s), float64(side))}, nil
}

func TestGeneratedBenchmarkDecidesOnlyAlone(t *testing.T) {
	for _, test := range []struct {
		own       []measure.Subject
		generated steady
		want      report.Outcome
	}{{[]measure.Subject{steady(0.5)}, 2, report.Better}, {[]measure.Subject{steady(1)}, 0.5, report.Same}, {nil, 2, report.Worse}} {
		tr := &trial{Prover: New(Options{Threshold: measure.DefaultThreshold}), speed: report.Unmeasured}
		tr.Proof = notChecked()
		if err := tr.measure(t.Context(), test.own, []measure.Subject{generatedBenchmark{test.generated}}, time.Time{}); err != nil || tr.speed != test.want {
			t.Errorf("%+v: got %s, %v", test, tr.speed, err)
		}
	}
}

func TestBenchmarkThatMeasuresNothingGetsNoVerdict(t *testing.T) {
	t.Parallel()
	tree := varianttest.Module(t, shop)
	q := patch(t, tree, Checks{Speed: true}, "i % 7", "i % 11")
	answer := ask(t, Options{Selection: workload.Selection{Bench: "Once"}}, q, `"unmeasured"`, `BenchmarkOnce takes the same time whatever its iteration count`)
	if len(answer.Measurements) > 0 {
		t.Errorf("got figures: %+v", answer.Measurements)
	}
}

func TestDeadlineIsReported(t *testing.T) {
	t.Parallel()
	q := patch(t, varianttest.Module(t, shop), AllChecks, "10 * n", "n * 10")
	q.Quick, q.Deadline = true, time.Now()
	if answer := ask(t, Options{}, q, `"code":"budget"`); !answer.OutOfTime || answer.Proof.Tests.Status == report.Passed {
		t.Errorf("got %+v", answer)
	}
}
