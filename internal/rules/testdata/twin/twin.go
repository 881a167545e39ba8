// Package twin calls two versions of a function with equal generated inputs, and prints where
// they differ. It is compiled into the program of the differential tests.
//
// It compares results, panics, and the arguments after the call; nil differs from empty. Results
// are looked at again after all the calls, in case they share memory. An io.Writer or a function
// that is passed in records each call. An int is small, so that it can be a size or a count; the
// integers with a width take their extreme values too. The old version may have been called before,
// so a result must not depend on earlier calls.
package twin

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

const (
	calls    = 400
	maxDepth = 5
)

var fragments = []string{
	"", " ", "  ", "\t", "\n", "\r\n", "a", "A", "b", "go", "Go", "k", "K", "s", "S", "i", "I", "0", "7", "42", "-", ",", ".", ":", "=", "/",
	"%", "%s", "\"", "\\", "<", "&", "\x00", "\xff", "\xc3", "\xe2\x82", "é", "É", "ſ", "\u212a", "İ", "ı", "ς", "σ", "Σ", "世", "\u00a0", "\u0085", "\ufffd", "😀",
}

// Compare prints the first input on which the functions differ. Strings are made of the hints,
// among other things.
func Compare(name string, before, after any, hints []string) {
	var rechecks []func() bool
	for seed := range uint64(calls) {
		input, old := call(before, seed, hints)
		_, changed := call(after, seed, hints)
		same := func() bool {
			a, b := old(), changed()
			if a != b {
				fmt.Printf("%s(%s)\n\tbefore: %s\n\tafter:  %s\n", name, input, a, b)
			}
			return a == b
		}
		if !same() {
			return
		}
		rechecks = append(rechecks, same)
	}
	for _, same := range rechecks {
		if !same() {
			return
		}
	}
}

func call(function any, seed uint64, hints []string) (input string, outcome func() string) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), hints: hints, zero: seed == 0}
	fn := reflect.ValueOf(function)
	var args, results []reflect.Value
	for t := range fn.Type().Ins() {
		args = append(args, g.value(t, 0))
	}
	input = show(0, args...)
	defer func() {
		fault := recover()
		outcome = func() string {
			return fmt.Sprintf("%s; panic %v; arguments %s; calls %q", show(0, results...), fault, show(0, args...), g.log)
		}
	}()
	if fn.Type().IsVariadic() {
		results = fn.CallSlice(args)
	} else {
		results = fn.Call(args)
	}
	return input, nil
}

type generator struct {
	*rand.Rand
	hints []string
	zero  bool
	log   []string
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// Write records the call, and sometimes fails.
func (g *generator) Write(p []byte) (int, error) {
	g.log = append(g.log, string(p))
	if len(p)%7 == 3 {
		return 1, io.ErrShortWrite
	}
	return len(p), nil
}

func (g *generator) text() string {
	var text strings.Builder
	for range pick(g, 0, 1, 1, 1, 2, 3, 4, 5, 6, 9, 60) {
		if len(g.hints) > 0 && g.IntN(2) == 0 {
			text.WriteString(pick(g, g.hints...))
		} else {
			text.WriteString(pick(g, fragments...))
		}
	}
	return text.String()
}

func (g *generator) integer(t reflect.Type) int64 {
	small := pick(g, int64(g.IntN(4)), int64(g.IntN(12)-2), int64(g.IntN(1200)-20))
	if t.Kind() == reflect.Int || t.Kind() == reflect.Uint {
		return small
	}
	top := int64(1) << (t.Bits() - 1)
	return pick(g, small, small, -top, top-1, -1, 0xd800, 0x110000, 1<<32+'a', g.Int64())
}

func (g *generator) value(t reflect.Type, depth int) reflect.Value {
	v := reflect.New(t).Elem()
	if g.zero || depth > maxDepth {
		return v
	}
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(g.IntN(2) == 0)
	case v.CanInt():
		v.SetInt(g.integer(t))
	case kind == reflect.Uint:
		v.SetUint(uint64(max(g.integer(t), 0)))
	case v.CanUint():
		v.SetUint(uint64(g.integer(t)))
	case v.CanFloat():
		v.SetFloat(pick(g, 0, math.Copysign(0, -1), 1, -2.5, 0.1, 1e-5, 1e6, 1e20, 1e21, math.NaN(), math.Inf(1), math.Inf(-1), g.NormFloat64()*1000))
	case kind == reflect.String:
		v.SetString(g.text())
	case kind == reflect.Array:
		for i := range v.Len() {
			v.Index(i).Set(g.value(t.Elem(), depth+1))
		}
	case kind == reflect.Struct:
		g.fillStruct(v, depth)
	case g.IntN(8) > 0:
		g.fillReference(v, depth)
	}
	return v
}

func (g *generator) fillStruct(v reflect.Value, depth int) {
	for field, value := range v.Fields() {
		// The zero value is the only one of another package's struct that is sure to be valid.
		if field.IsExported() || strings.HasPrefix(field.PkgPath, "go1.") {
			reflect.NewAt(field.Type, unsafe.Pointer(value.UnsafeAddr())).Elem().Set(g.value(field.Type, depth+1))
		}
	}
}

func (g *generator) fillReference(v reflect.Value, depth int) {
	t, n := v.Type(), pick(g, 0, 1, 2, 3, 5, 20/(depth+1))
	switch t.Kind() {
	case reflect.Pointer:
		v.Set(g.value(t.Elem(), depth+1).Addr())
	case reflect.Slice:
		if t.Elem() == reflect.TypeFor[byte]() {
			v.SetBytes([]byte(g.text()))
			return
		}
		v.Set(reflect.MakeSlice(t, n, n+g.IntN(3)))
		for i := range n {
			v.Index(i).Set(g.value(t.Elem(), depth+1))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
		for range n {
			v.SetMapIndex(g.value(t.Key(), depth+1), g.value(t.Elem(), depth+1))
		}
	case reflect.Func:
		v.Set(reflect.MakeFunc(t, func(args []reflect.Value) (results []reflect.Value) {
			g.log = append(g.log, show(0, args...))
			for out := range t.Outs() {
				results = append(results, g.value(out, depth+1))
			}
			return results
		}))
	case reflect.Interface:
		candidates := []any{g.text(), g.IntN(300), errors.New(g.text()), strings.NewReader(g.text())}
		if t == reflect.TypeFor[io.Writer]() {
			candidates = []any{g}
		}
		if candidates = slices.DeleteFunc(candidates, func(c any) bool { return !reflect.TypeOf(c).Implements(t) }); len(candidates) > 0 {
			v.Set(reflect.ValueOf(pick(g, candidates...)))
		}
	}
}

// show prints values deeply, without addresses or capacities.
func show(depth int, values ...reflect.Value) string {
	shown := make([]string, len(values))
	for i, v := range values {
		shown[i] = showOne(depth, v)
	}
	return strings.Join(shown, ", ")
}

func showOne(depth int, v reflect.Value) string {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map, reflect.Func, reflect.Chan:
		if v.IsNil() {
			return "nil"
		}
	}
	if depth > 2*maxDepth || v.Type() == reflect.TypeFor[*generator]() {
		return "..."
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return showOne(depth+1, v.Elem())
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return v.Kind().String()
	case reflect.String:
		return fmt.Sprintf("%q", v.String())
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
			return fmt.Sprintf("%q", v.Bytes())
		}
		for i := range v.Len() {
			parts = append(parts, showOne(depth+1, v.Index(i)))
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			parts = append(parts, showOne(depth+1, field))
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			parts = append(parts, show(depth+1, key, value))
		}
		slices.Sort(parts)
	default:
		return fmt.Sprintf("%#v", v)
	}
	return "{" + strings.Join(parts, "; ") + "}"
}
