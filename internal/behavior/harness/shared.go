//go:build go1.21

package harness

import (
	"reflect"
	"sort"
)

// A span is the backing array of a slice that a variable can reach.
type span struct {
	start, end uintptr
	owner      *variable
}

// markShared marks the variables that reach a common backing array. Whether
// they go on doing so depends on capacity, which is not behavior.
func markShared(vars []*variable) {
	var spans []span
	for _, v := range vars {
		if !v.quiet {
			w := spanWalker{owner: v, spans: spans, budget: 500}
			w.walk(v.value)
			spans = w.spans
		}
	}
	sort.Slice(spans, func(i, j int) bool { return spans[i].start < spans[j].start })
	var furthest span
	for _, s := range spans {
		if s.start < furthest.end && s.owner != furthest.owner {
			s.owner.shared, furthest.owner.shared = true, true
		}
		if s.end > furthest.end {
			furthest = s
		}
	}
}

type spanWalker struct {
	owner  *variable
	spans  []span
	budget int // also what ends a cycle
}

func (w *spanWalker) walk(v reflect.Value) {
	if w.budget--; w.budget < 0 {
		return
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		w.walk(v.Elem())
	case reflect.Struct:
		for i := 0; i < v.NumField(); i++ {
			w.walk(v.Field(i))
		}
	case reflect.Slice:
		if size := uintptr(v.Cap()) * v.Type().Elem().Size(); size > 0 {
			w.spans = append(w.spans, span{v.Pointer(), v.Pointer() + size, w.owner})
		}
		fallthrough
	case reflect.Array:
		for i := 0; i < v.Len() && w.budget > 0 && v.Type().Elem().Kind() > reflect.Complex128; i++ {
			w.walk(v.Index(i))
		}
	case reflect.Map:
		for it := v.MapRange(); w.budget > 0 && it.Next(); {
			w.walk(it.Value())
		}
	}
}
