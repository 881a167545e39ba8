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
	holder     *variable // the last variable on the way to it
}

// markShared marks the variables that reach a common backing array. Whether
// they go on doing so depends on capacity, which is not behavior.
// An array is not in common just because one variable points to another, as an encoder does to its writer.
func markShared(vars []*variable) {
	w := spanWalker{objects: map[pointer]*variable{}}
	for _, v := range vars {
		if object := concrete(v.value); object.Kind() == reflect.Pointer && !v.quiet {
			w.objects[pointer{object.Type(), object.Pointer()}] = v
		}
	}
	for _, v := range vars {
		if !v.quiet {
			w.owner, w.holder, w.budget = v, v, 500
			w.walk(v.value)
		}
	}
	spans := w.spans
	sort.Slice(spans, func(i, j int) bool { return spans[i].start < spans[j].start })
	for len(spans) > 0 {
		n, end, common := 1, spans[0].end, false
		for ; n < len(spans) && spans[n].start < end; n++ {
			end, common = max(end, spans[n].end), common || spans[n].holder != spans[0].holder
		}
		for _, s := range spans[:n] {
			s.owner.shared = s.owner.shared || common
		}
		spans = spans[n:]
	}
}

func concrete(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Interface {
		return v.Elem()
	}
	return v
}

type spanWalker struct {
	objects       map[pointer]*variable // those that are pointers
	owner, holder *variable
	spans         []span
	budget        int // also what ends a cycle
}

type pointer struct {
	t       reflect.Type
	address uintptr
}

func (w *spanWalker) walk(v reflect.Value) {
	if w.budget--; w.budget < 0 {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		outer := w.holder
		if inner := w.objects[pointer{v.Type(), v.Pointer()}]; inner != nil {
			w.holder = inner
		}
		w.walk(v.Elem())
		w.holder = outer
	case reflect.Interface:
		w.walk(v.Elem())
	case reflect.Struct:
		for i := 0; i < v.NumField(); i++ {
			w.walk(v.Field(i))
		}
	case reflect.Slice:
		if size := uintptr(v.Cap()) * v.Type().Elem().Size(); size > 0 {
			w.spans = append(w.spans, span{v.Pointer(), v.Pointer() + size, w.owner, w.holder})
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
