//go:build go1.21

package harness

import (
	"errors"
	"fmt"
	"reflect"
	"sort"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// A printer's methods take the Go expression for the value at hand, which is
// empty when no leaves are wanted.
type printer struct {
	*viewer
	text    []byte
	leaves  []Leaf
	budget  int
	depth   int
	private bool      // within an unexported field, where nobody can tell empty from nil
	open    []uintptr // the pointers being followed
}

func (p *printer) write(s string) { p.text = append(p.text, s...) }

func extend(path, before, after string) string {
	if path == "" {
		return ""
	}
	return before + path + after
}

// leaf notes that the expression before+path+after prints as want.
func (p *printer) leaf(path, before, after string, want any) {
	if path != "" && len(p.leaves) < maxLeaves {
		text := fmt.Sprint(want)
		p.leaves = append(p.leaves, Leaf{before + path + after, text, text})
	}
}

// whole makes one leaf of all that was written from start on.
func (p *printer) whole(v reflect.Value, path string, start int) {
	if path == "" {
		return
	}
	leaf := Leaf{Expr: `«fmt».Sprintf("%#v", ` + path + ")", Text: abridge(p.text[start:])}
	if p.budget > 0 { // fmt does not survive a map or slice that holds itself
		leaf.Want = fmt.Sprintf("%#v", v)
	}
	p.leaves = append(p.leaves, leaf)
}

func (p *printer) value(v reflect.Value, path string) {
	if p.depth >= maxDepth {
		p.budget = 0
	}
	if p.budget--; p.budget < 0 {
		return
	}
	p.depth++
	defer func() { p.depth-- }()
	switch v.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Func, reflect.Chan:
		if p.private && (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0 {
			p.leaf(path, "len(", ")", 0)
			p.write("nil")
			return
		}
		p.leaf(path, "", " == nil", v.IsNil())
		if v.IsNil() {
			p.write("nil")
			return
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		p.pointer(v, path)
	case reflect.Slice, reflect.Array:
		p.list(v, path)
	case reflect.Map:
		p.mapping(v, path)
	case reflect.Struct:
		p.structure(addressable(v), path)
	case reflect.Interface:
		p.boxed(v, path)
	case reflect.Chan:
		p.write("chan")
		if v.Cap() == ChannelRoom && v.Type().ChanDir() != reflect.RecvDir {
			p.leaf(path, "len(", ")", v.Len())
			p.write(" of " + strconv.Itoa(v.Len()))
		}
	case reflect.Func, reflect.UnsafePointer, reflect.Uintptr:
		p.write(v.Kind().String())
	default:
		p.basic(v, path)
	}
}

// basic converts in its leaves, so that a String method cannot hide a difference.
func (p *printer) basic(v reflect.Value, path string) {
	start := len(p.text)
	switch {
	case v.CanInt():
		p.text = strconv.AppendInt(p.text, v.Int(), 10)
	case v.CanUint():
		p.text = strconv.AppendUint(p.text, v.Uint(), 10)
	case v.CanFloat() && v.Float() == 0:
		p.write("0") // as -0 == 0
	case v.CanFloat():
		p.text = strconv.AppendFloat(p.text, v.Float(), 'g', -1, v.Type().Bits())
	case v.CanComplex():
		p.write(strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits()))
	case v.Kind() == reflect.Bool:
		p.text = strconv.AppendBool(p.text, v.Bool())
	default:
		p.text = strconv.AppendQuote(p.text, v.String())
	}
	if path == "" {
		return
	}
	want := string(p.text[start:])
	if v.Kind() == reflect.String {
		want = v.String()
	}
	if v.Type().PkgPath() != "" {
		path = extend(path, v.Kind().String()+"(", ")")
	}
	p.leaf(path, "", "", want)
}

func (p *printer) pointer(v reflect.Value, path string) {
	for _, open := range p.open {
		if open == v.Pointer() && v.Elem().Type().Size() > 0 {
			p.write("cycle")
			return
		}
	}
	p.open = append(p.open, v.Pointer())
	p.write("&")
	if v.Elem().Kind() != reflect.Struct {
		path = extend(path, "(*", ")")
	}
	p.value(v.Elem(), path)
	p.open = p.open[:len(p.open)-1]
}

func (p *printer) list(v reflect.Value, path string) {
	if v.Kind() == reflect.Slice && v.Type().Elem() == reflect.TypeOf(byte(0)) {
		p.write("[]byte(" + strconv.Quote(string(v.Bytes())) + ")")
		p.leaf(path, "string(", ")", string(v.Bytes()))
		return
	}
	p.leaf(path, "len(", ")", v.Len())
	n := v.Len()
	for v.Kind() == reflect.Array && n > 0 && v.Index(n-1).IsZero() {
		n--
	}
	p.write("[")
	before := p.budget
	for i := 0; i < n && p.budget > 0; i++ {
		// The small items of a long list are free, so that its end is seen too.
		if p.depth <= 3 && i < maxItems {
			p.budget += min(partsPerItem, before-p.budget)
		}
		before = p.budget
		if i > 0 {
			p.write(", ")
		}
		element := ""
		if path != "" {
			element = path + "[" + strconv.Itoa(i) + "]"
		}
		p.value(v.Index(i), element)
	}
	if n < v.Len() {
		p.write("…")
	}
	p.write("]")
}

func (p *printer) mapping(v reflect.Value, path string) {
	type entry struct {
		text   string
		leaves []Leaf
	}
	p.leaf(path, "len(", ")", v.Len())
	if kind := v.Type().Key().Kind(); kind > reflect.Uint64 && kind != reflect.String {
		path = ""
	}
	// Every entry gets the same share of the budget, whatever order they come in.
	if p.depth <= 3 {
		p.budget += partsPerItem * min(v.Len(), maxItems)
	}
	share := p.budget / (v.Len() + 1)
	var entries []entry
	for it := v.MapRange(); share > 1 && it.Next(); {
		sub := printer{viewer: p.viewer, budget: share, depth: p.depth, open: p.open, private: p.private}
		sub.value(it.Key(), "")
		key := string(sub.text)
		sub.write(": ")
		sub.value(it.Value(), extend(path, "", "["+key+"]"))
		entries = append(entries, entry{string(sub.text), sub.leaves})
		p.budget -= share - max(sub.budget, 0)
	}
	sort.Slice(entries, func(i, j int) bool { return entries[i].text < entries[j].text })
	p.write("map[")
	for i, e := range entries {
		if i > 0 {
			p.write(", ")
		}
		p.write(e.text)
		p.leaves = append(p.leaves, e.leaves...)
	}
	p.write("]")
	if share <= 1 {
		p.budget = 0
	}
}

func (p *printer) structure(v reflect.Value, path string) {
	if t, ok := v.Addr().Interface().(*time.Time); ok {
		// Only a time that was derived from the clock has a monotonic reading for Round to strip.
		if offset := time.Until(*t); offset.Abs() < time.Minute || *t != t.Round(0) {
			const skew = 7 * time.Second // keeps round durations clear of the edge between two minutes
			p.write("now+" + (offset + skew).Round(time.Minute).String())
			return
		}
		p.write(t.Format(time.RFC3339Nano))
		p.leaf(path, "", `.Format("`+time.RFC3339Nano+`")`, t.Format(time.RFC3339Nano))
		return
	}
	l := p.layout(v.Type())
	separator := ""
	p.write("{")
	for _, field := range l.fields {
		p.write(separator + field.Name + ": ")
		was := p.private
		p.private = was || !field.IsExported() && !field.Anonymous
		p.value(unlock(v.Field(field.Index[0])), extend(path, "", "."+field.Name))
		p.private = was
		separator = ", "
	}
	for _, view := range l.views {
		p.write(separator + view.name + "(): ")
		var shown reflect.Value
		if _, ok := try(func() { shown = view.call(v.Addr()) }); ok {
			p.value(shown, extend(path, "", "."+view.name+"()"))
		}
		separator = ", "
	}
	p.write("}")
}

func (p *printer) boxed(v reflect.Value, path string) {
	inner := v.Elem()
	if err, ok := inner.Interface().(error); ok {
		if v.Type() != errorType {
			path = extend(path, "interface{}(", ").(error)")
		}
		if _, ok := try(func() { p.failure(err, path) }); !ok {
			p.write("broken error")
		}
		return
	}
	// A framework's writer may hold the status back until there is a body.
	if w, ok := inner.Interface().(interface{ Status() int }); ok && isResponseWriter(v.Type()) {
		p.write("status ")
		p.basic(reflect.ValueOf(w.Status()), extend(path, "", ".Status()"))
		return
	}
	// Which type stands behind an interface with methods is not the caller's concern.
	if v.NumMethod() > 0 && !p.spec.Visible[typeKey(inner.Type())] {
		p.write("non-nil")
		return
	}
	start := len(p.text)
	p.write(inner.Type().String() + "(")
	p.value(inner, "")
	p.write(")")
	p.whole(v, path, start)
}

// failure shows what errors.Is and errors.As can find in an error, besides its text.
func (p *printer) failure(err error, path string) {
	p.write("error(" + strconv.Quote(err.Error()))
	p.leaf(path, "", ".Error()", err.Error())
	for _, s := range p.sentinels {
		is := errors.Is(err, s.err)
		p.leaf(path, "«errors».Is(", ", "+s.expr+")", is)
		if !is {
			continue
		}
		same := reflect.TypeOf(err).Comparable() && err == s.err //nolint:errorlint // callers can see the difference between being and wrapping
		p.leaf(path, "", " == "+s.expr, same)
		if same {
			p.write(", is " + s.name)
		} else {
			p.write(", wraps " + s.name)
		}
	}
	for depth := 0; err != nil && depth < maxDepth; depth++ {
		key := typeKey(reflect.TypeOf(err))
		if name := key[strings.LastIndex(key, ".")+1:]; name != "" && unicode.IsUpper([]rune(name)[0]) {
			p.write(", as " + reflect.TypeOf(err).String())
			p.leaf(path, `«fmt».Sprintf("%T", `, ")", reflect.TypeOf(err))
			p.value(reflect.ValueOf(err), "")
		}
		err, path = errors.Unwrap(err), extend(path, "«errors».Unwrap(", ")")
	}
	p.write(")")
}
