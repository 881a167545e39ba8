//go:build go1.21

package harness

import (
	"bufio"
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"reflect"
	"runtime"
	"sort"
	"strings"
	"sync"
)

// A viewer knows how much of each type a caller can see.
type viewer struct {
	spec      Spec
	views     map[reflect.Type][]view
	sentinels []sentinel
	layouts   sync.Map // from reflect.Type to *layout
}

// A view is a method that takes a pointer to a struct and shows some of its state.
type view struct {
	name string
	call func(pointer reflect.Value) reflect.Value
}

type sentinel struct {
	name, expr string
	err        error
}

// A layout lists the visible parts of a struct, by name so that moving a field changes nothing.
type layout struct {
	fields []reflect.StructField
	views  []view
}

func newViewer(spec Spec) *viewer {
	w := &viewer{spec: spec, views: map[reflect.Type][]view{}}
	for _, method := range spec.Views {
		fn := reflect.ValueOf(method)
		name := runtime.FuncForPC(fn.Pointer()).Name()
		t := fn.Type().In(0).Elem()
		w.views[t] = append(w.views[t], view{name[strings.LastIndex(name, ".")+1:], func(pointer reflect.Value) reflect.Value {
			return fn.Call([]reflect.Value{pointer})[0]
		}})
	}
	w.sentinels = []sentinel{
		{"io.EOF", "«io».EOF", io.EOF},
		{"io.ErrUnexpectedEOF", "«io».ErrUnexpectedEOF", io.ErrUnexpectedEOF},
		{"io.ErrClosedPipe", "«io».ErrClosedPipe", io.ErrClosedPipe},
	}
	for name, err := range spec.Errors {
		if err != nil {
			w.sentinels = append(w.sentinels, sentinel{name, name, err})
		}
	}
	sort.Slice(w.sentinels, func(i, j int) bool { return w.sentinels[i].name < w.sentinels[j].name })
	return w
}

func typeKey(t reflect.Type) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name, _, _ := strings.Cut(t.Name(), "[")
	return t.PkgPath() + "." + name
}

func (w *viewer) layout(t reflect.Type) *layout {
	if known, ok := w.layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{views: w.views[t]}
	for i := 0; i < t.NumField(); i++ {
		field := t.Field(i)
		visible, listed := w.spec.Visible[typeKey(t)+"."+field.Name]
		if visible || !listed && field.IsExported() {
			l.fields = append(l.fields, field)
		}
	}
	sort.Slice(l.fields, func(i, j int) bool { return l.fields[i].Name < l.fields[j].Name })
	if len(l.fields) == 0 && t.PkgPath() != w.spec.Package {
		l.views = foreignViews(t)
	}
	w.layouts.Store(t, l)
	return l
}

// foreignViews shows the opaque types of other packages, such as big.Int and bytes.Buffer.
func foreignViews(t reflect.Type) []view {
	if field, ok := t.FieldByName("v"); ok && t.PkgPath() == "sync/atomic" && field.Type.Kind() <= reflect.Uintptr {
		return []view{{"Load", func(pointer reflect.Value) reflect.Value {
			return unlock(pointer.Elem().FieldByIndex(field.Index))
		}}}
	}
	if t == reflect.TypeOf(bufio.Writer{}) {
		return []view{{"Buffered", func(pointer reflect.Value) reflect.Value {
			w := pointer.Elem()
			flushed, _ := unlock(w.FieldByName("wr")).Interface().(*bytes.Buffer)
			return reflect.ValueOf(flushed.String() + string(w.FieldByName("buf").Bytes()[:w.FieldByName("n").Int()]))
		}}}
	}
	// The text form of a protocol buffer varies with the binary, on purpose.
	_, isMessage := t.FieldByName("unknownFields")
	if _, ok := reflect.New(t).Interface().(fmt.Stringer); !ok || isMessage {
		return nil
	}
	return []view{{"String", func(pointer reflect.Value) reflect.Value {
		return reflect.ValueOf(pointer.Interface().(fmt.Stringer).String())
	}}}
}

// The limits of one observation.
const (
	maxParts     = 50000
	maxItems     = 1 << 18
	partsPerItem = 8
	maxDepth     = 40
	maxLeaves    = 2000
	maxText      = 4000
)

// observe writes down v so that two values read the same unless a caller can tell them apart.
func (w *viewer) observe(name Var, v reflect.Value, explain bool) Observation {
	p := printer{viewer: w, budget: maxParts}
	path := ""
	if explain {
		path = Root
	}
	p.value(v, path)
	p.whole(v, path, 0)
	o := newObservation(name, p.text)
	o.Leaves = p.leaves
	return o
}

func newObservation(name Var, text []byte) Observation {
	text = maskClock(text)
	o := Observation{Var: name, Text: abridge(text)}
	for _, b := range text {
		mixed := (uint64(b) + 1) * 0x9e3779b97f4a7c15
		o.Bag += (mixed ^ mixed>>29) * mixed
	}
	return o
}

func abridge(text []byte) string {
	if len(text) <= maxText {
		return string(text)
	}
	return fmt.Sprintf("%s… (%d bytes, checksum %08x)", text[:maxText], len(text), crc32.ChecksumIEEE(text))
}
