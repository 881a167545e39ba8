package generic

type box[T any] struct {
	n     int
	value T
}

func (b *box[T]) inc() { b.n++ }

var last = new(box[int])

func ChangedThroughAGenericMethod(keep bool) int {
	b := box[int]{}
	if keep {
		last = &b
	}
	last.inc()
	return b.n
}
