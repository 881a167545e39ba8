package measure

import (
	"testing"
	"time"

	"github.com/hone/hone/internal/workload"
)

func TestOneStallDoesNotSetThePace(t *testing.T) {
	for name, test := range map[string]struct {
		runs [2][]float64 // the seconds of an iteration, each time that a side is measured
		want [2]float64
	}{
		"steady":            {[2][]float64{{1e-6}, {1.2e-6}}, [2]float64{1e-6, 1.2e-6}},
		"a stall before":    {[2][]float64{{9e-6, 1e-6}, {1e-6}}, [2]float64{1e-6, 1e-6}},
		"two stalls after":  {[2][]float64{{1e-6}, {9e-6, 20e-6, 1e-6}}, [2]float64{1e-6, 1e-6}},
		"a true difference": {[2][]float64{{8e-6, 9e-6, 9e-6}, {1e-6}}, [2]float64{8e-6, 1e-6}},
		"too long to retry": {[2][]float64{{5}, {1}}, [2]float64{5, 1}},
	} {
		paces, err := bothPaces(func(side Side) (pace, error) {
			if len(test.runs[side]) == 0 {
				t.Fatalf("%s: side %d was measured once too often", name, side)
			}
			p := pace{perOp: test.runs[side][0]}
			test.runs[side] = test.runs[side][1:]
			return p, nil
		})
		if got := [2]float64{paces[Before].perOp, paces[After].perOp}; got != test.want || err != nil {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, test.want)
		}
	}
}

func TestOneLuckyRunDoesNotMakeGrowthSteep(t *testing.T) {
	const long = 160
	for name, test := range map[string]struct {
		shorts []time.Duration
		want   float64
	}{
		"steady":           {[]time.Duration{40}, 4},
		"lucky":            {[]time.Duration{10, 40, 50}, 4},
		"steep, and noisy": {[]time.Duration{8, 40, 10}, 16},
	} {
		next := func() (workload.Result, error) {
			run := workload.Result{CPU: test.shorts[0]}
			test.shorts = test.shorts[1:]
			return run, nil
		}
		first, _ := next()
		got, err := confirmedGrowth(first, next, func(short workload.Result) (float64, error) { return long / float64(short.CPU), nil })
		if got != test.want || err != nil {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, test.want)
		}
	}
}
