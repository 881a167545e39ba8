package workload

import "context"

// Turns keeps the timed runs of jobs that run at once from disturbing each other: one runs at a time.
type Turns chan struct{}

type turnsKey struct{}

// NewTurns returns turns that nobody has yet.
func NewTurns() Turns { return make(Turns, 1) }

// Share returns a context whose timed runs take turns with those of every other that shares t.
func (t Turns) Share(ctx context.Context) context.Context {
	return context.WithValue(ctx, turnsKey{}, t)
}

// TakeTurn waits until a timed run may begin, and returns what ends its turn. If ctx ends first, the run will not start anyway.
func TakeTurn(ctx context.Context) (done func()) {
	if turns, shared := ctx.Value(turnsKey{}).(Turns); shared {
		select {
		case turns <- struct{}{}:
			return func() { <-turns }
		case <-ctx.Done():
		}
	}
	return func() {}
}
