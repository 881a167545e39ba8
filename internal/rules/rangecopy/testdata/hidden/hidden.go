package hidden

import (
	"strings"
)

type Slot[T any] struct {
	Hits  int
	Value T
	Pad   [16]int
}

func (s *Slot[T]) reset() { s.Hits = 0 }

func reset[T any](slots []Slot[T], i int) { slots[i] = Slot[T]{} }

func GenericMethod(slots []Slot[string]) (total int) {
	for i, s := range slots {
		slots[i].reset()
		total += s.Hits
	}
	return total
}

func GenericFunction(slots []Slot[string]) (total int) {
	for i, s := range slots {
		reset(slots, i)
		total += s.Hits
	}
	return total
}

type Job struct {
	ID  int
	Pad [16]int
}

func Requeue(n int) (total int) {
	queue := make([]Job, 0, 8)
	queue = append(queue, Job{ID: n}, Job{ID: 2})
	batch := queue
	queue = queue[:0]
	for _, j := range batch {
		queue = append(queue, Job{ID: j.ID * 10})
		total += j.ID
	}
	return total
}

func RequeueInRounds(batch []Job) (total int) {
	var next []Job
	for range 3 {
		next = next[:0]
		for _, j := range batch {
			next = append(next, Job{ID: j.ID + 1})
			total += j.ID
		}
		batch = next
	}
	return total
}

func Filter(jobs []Job) []Job {
	var kept []Job
	kept = append(kept, Job{})
	for _, j := range jobs {
		kept = append(kept, Job{ID: j.ID})
	}
	return kept
}

type row struct {
	text strings.Builder
	pad  [16]int
}

func BuilderInTheElement() int {
	rows := make([]row, 2)
	var last row
	for i, r := range rows {
		rows[i].text.WriteString("x")
		last = r
	}
	return last.text.Len()
}
