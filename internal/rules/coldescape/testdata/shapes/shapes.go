package shapes

import (
	"fmt"
	"sync"
)

type Span struct{ Start, End int }

func (s *Span) length() int { return s.End - s.Start }

type RangeError struct{ Span *Span }

func (e *RangeError) Error() string { return fmt.Sprint(*e.Span) }

func Length(start, end int) (int, error) {
	span := Span{start, end}
	if span.length() < 0 {
		return 0, &RangeError{&span}
	}
	return span.length(), nil
}

func Parameter(span Span) error {
	switch {
	case span.Start < 0:
		return &RangeError{&span}
	case span.End < 0:
		span.End = 0
		return &RangeError{&span}
	}
	return nil
}

func Pointer(start, end int) (int, error) {
	span := &Span{start, end}
	if span.Start > span.End {
		return 0, &RangeError{span}
	}
	return span.length(), nil
}

func InLoop(spans []Span) (bad []*Span) {
	for _, span := range spans {
		if span.length() < 0 {
			bad = append(bad, &span)
		}
	}
	return bad
}

type observer interface{ observe(*Span) }

type limiter struct{ last *Span }

func (l *limiter) observe(s *Span) { l.last, s.End = s, min(s.End, 3) }

func step(o observer, end int) int {
	span := Span{End: end}
	if o != nil {
		o.observe(&span)
	}
	return span.End
}

func Observed(end int) (int, *Span) {
	var l limiter
	return step(&l, end), l.last
}

func ChangedLater(end int) (kept *Span) {
	span := Span{End: end}
	if end > 1 {
		kept = &span
	}
	span.Start++
	return kept
}

func Shared(ends []int) (all []*Span) {
	var span Span
	for _, end := range ends {
		if span.End = end; end > 0 {
			all = append(all, &span)
		}
	}
	return all
}

func Captured(ends []int) func() int {
	total := 0
	for _, end := range ends {
		total += end
	}
	if total < 0 {
		return func() int { total++; return total }
	}
	return nil
}

func Locked(keep bool) any {
	var guarded struct{ mu sync.Mutex }
	if keep {
		return &guarded
	}
	return nil
}

type job struct{ id, runs int }

func runJob(j *job) { j.runs++ }

func Started(id int, async bool) int {
	j := job{id: id}
	if async {
		go runJob(&j)
	}
	return j.id
}
