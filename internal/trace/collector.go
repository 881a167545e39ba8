package trace

// A collector weighs, by stack, what makes the garbage collector run.
type collector struct {
	forced   map[*stack]float64 // cycles that were asked for
	triggers map[*stack]float64 // the other cycles, by the allocation that filled the heap
	assists  map[*stack]float64 // seconds of helping, which an allocation owes in proportion to its size
}

func (gc collector) started(at *stack) {
	if at.has("runtime.GC") {
		gc.forced[at]++
	} else {
		gc.triggers[at]++
	}
}

// charge divides the time that requests lost to the collector among those who made it run.
func (gc collector) charge(excess map[cause]float64) {
	forced, natural := sum(gc.forced), sum(gc.triggers)
	if forced+natural == 0 {
		return
	}
	perCycle := excess[cause{state: Collector}] / (forced + natural)
	delete(excess, cause{state: Collector})
	divide := func(cycles float64, weights map[*stack]float64) {
		total := sum(weights)
		for by, weight := range weights {
			excess[cause{state: Collector, by: by, doing: Running}] += perCycle * cycles * weight / total
		}
	}
	divide(forced, gc.forced)
	if sum(gc.assists) > 0 {
		divide(natural, gc.assists)
	} else {
		divide(natural, gc.triggers)
	}
}

func sum(weights map[*stack]float64) (total float64) {
	for _, weight := range weights {
		total += weight
	}
	return total
}
