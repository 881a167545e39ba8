package prove

import (
	"testing"
	"time"

	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/workload"
)

func TestBenchmarkThatBecameTooQuickIsStillDoubted(t *testing.T) {
	failed := func(name string, why *workload.RunError) *measure.Result {
		return &measure.Result{Subject: &measure.Benchmark{Name: name}, Failure: &measure.Failure{Side: measure.Before, RunError: why}}
	}
	quick := workload.Result{Iterations: 1e9, CPU: time.Second, Values: map[string]float64{report.UnitTime: 0.3e-9}}
	trial := &trial{Answer: Answer{Proof: new(report.Proof)}}
	trial.record([]*measure.Result{failed("BenchmarkReady", quick.Empty(false)), failed("BenchmarkBroken", &workload.RunError{Reason: "failed"})})
	if got := trial.workloads(); len(got) != 1 || got[0].Name != "BenchmarkReady" {
		t.Errorf("workloads = %+v, want BenchmarkReady alone", got)
	}
}
