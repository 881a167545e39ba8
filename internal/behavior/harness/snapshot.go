//go:build go1.21

package harness

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"sort"
	"strconv"
	"strings"
)

// A snapshot describes values as they are now. It panics when its room is used up.
type snapshot struct {
	*recorder
	pkg   string // whose private fields are taken
	room  int
	depth int
	open  map[uintptr]bool // the pointers being followed
}

func (s *snapshot) spend(n int) {
	if s.room -= n; s.room < 0 {
		panic("too large")
	}
}

func (s *snapshot) text(kind Kind, text string) Value {
	s.spend(len(text) / 16)
	return Value{Kind: kind, Text: strings.Clone(text)}
}

// boxed describes what an interface holds. Text has the spellings of its type.
func (s *snapshot) boxed(v reflect.Value) Value {
	if !v.IsValid() {
		return Value{}
	}
	name := v.Type().String()
	if s.depth == 0 {
		name = spellings(v.Type())
	}
	return Value{Kind: Boxed, Text: name, Elems: []Value{s.value(v)}}
}

// spellings returns the name of a type and, after a newline, its structure.
func spellings(t reflect.Type) string {
	if t == nil {
		return ""
	}
	if structure := spell(t, 0); structure != t.String() && len(structure) < 2000 {
		return t.String() + "\n" + structure
	}
	return t.String()
}

// spell writes a type without any names, so that one which a test declares can be made elsewhere.
func spell(t reflect.Type, depth int) string {
	const deepest = 6
	switch kind := t.Kind(); {
	case depth > deepest:
	case kind == reflect.Pointer:
		return "*" + spell(t.Elem(), depth+1)
	case kind == reflect.Slice:
		return "[]" + spell(t.Elem(), depth+1)
	case kind == reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), spell(t.Elem(), depth+1))
	case kind == reflect.Map:
		return "map[" + spell(t.Key(), depth+1) + "]" + spell(t.Elem(), depth+1)
	case kind == reflect.Struct:
		var fields []string
		for i := 0; i < t.NumField(); i++ {
			if f := t.Field(i); f.IsExported() {
				fields = append(fields, f.Name+" "+spell(f.Type, depth+1)+" "+strconv.Quote(string(f.Tag)))
			}
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	case kind <= reflect.Complex128 || kind == reflect.String:
		return kind.String()
	}
	return "interface {}"
}

func (s *snapshot) value(v reflect.Value) Value {
	s.spend(1)
	switch v.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Func, reflect.Chan:
		if v.IsNil() {
			return Value{}
		}
	}
	if s.depth++; s.depth > 4*maxDepth {
		panic("too deep")
	}
	defer func() { s.depth-- }()
	if ref, ok := s.reference(v); ok {
		return ref
	}
	if isRequest(v.Type()) {
		return s.request(v)
	}
	if text, ok := written(v); ok {
		return s.text(Written, text)
	}
	switch v.Kind() {
	case reflect.String:
		if files, ok := s.path(v.String()); ok {
			return files
		}
		return s.text(Text, v.String())
	case reflect.Slice, reflect.Array:
		return s.list(v)
	case reflect.Map:
		return s.mapping(v)
	case reflect.Struct:
		return s.structure(addressable(v))
	case reflect.Pointer:
		return s.pointer(v)
	case reflect.Interface:
		return s.boxed(v.Elem())
	}
	return basic(v)
}

func basic(v reflect.Value) Value {
	switch {
	case v.CanInt():
		return Value{Kind: Number, Bits: uint64(v.Int())}
	case v.CanUint():
		return Value{Kind: Number, Bits: v.Uint()}
	case v.CanFloat():
		return Value{Kind: Number, Bits: math.Float64bits(v.Float())}
	case v.Kind() != reflect.Bool:
		return Value{Kind: Unknown}
	case v.Bool():
		return Value{Kind: Number, Bits: 1}
	}
	return Value{Kind: Number}
}

func (s *snapshot) list(v reflect.Value) Value {
	if v.Type().Elem() == reflect.TypeOf(byte(0)) {
		return s.text(Text, string(addressable(v).Bytes()))
	}
	list := Value{Kind: List}
	for i := 0; i < v.Len(); i++ {
		list.Elems = append(list.Elems, s.value(v.Index(i)))
	}
	return list
}

// mapping sorts the entries, so that one map always reads the same.
func (s *snapshot) mapping(v reflect.Value) Value {
	var entries [][2]Value
	for it := v.MapRange(); it.Next(); {
		entries = append(entries, [2]Value{s.value(it.Key()), s.value(it.Value())})
	}
	sort.Slice(entries, func(i, j int) bool {
		a, b := &entries[i][0], &entries[j][0]
		return a.Text < b.Text || a.Text == b.Text && a.Bits < b.Bits
	})
	m := Value{Kind: Map}
	for _, entry := range entries {
		m.Elems = append(m.Elems, entry[0], entry[1])
	}
	return m
}

func (s *snapshot) structure(v reflect.Value) Value {
	out := Value{Kind: Struct}
	for i := 0; i < v.NumField(); i++ {
		if f := v.Type().Field(i); f.IsExported() || f.PkgPath == s.pkg {
			field := s.value(unlock(v.Field(i)))
			field.Field = f.Name
			out.Elems = append(out.Elems, field)
		}
	}
	return out
}

func (s *snapshot) pointer(v reflect.Value) Value {
	if s.open[v.Pointer()] {
		return Value{Kind: Unknown}
	}
	if s.open == nil {
		s.open = map[uintptr]bool{}
	}
	s.open[v.Pointer()] = true
	defer delete(s.open, v.Pointer())
	if context, ok := s.context(v); ok {
		return context
	}
	return Value{Kind: Pointer, Elems: []Value{s.value(v.Elem())}}
}

// written returns the text from which a value of the standard library's can be made again.
func written(v reflect.Value) (string, bool) {
	if v.Kind() == reflect.Interface || reflect.Indirect(v).Kind() < reflect.Slice {
		return "", false
	}
	pointer := func() any { return addressable(reflect.Indirect(v)).Addr().Interface() }
	switch typeKey(v.Type()) {
	case "time.Time", "math/big.Int", "net.IP", "net/netip.Addr":
		text, err := pointer().(encoding.TextMarshaler).MarshalText()
		return string(text), err == nil
	case "net/url.URL", "regexp.Regexp":
		return pointer().(fmt.Stringer).String(), true
	}
	return unread(v)
}
