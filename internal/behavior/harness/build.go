//go:build go1.21

package harness

import (
	"fmt"
	"hash/crc32"
	"math"
	"reflect"
	"strings"
)

// ChannelRoom is the capacity of a channel that is made for a call to send on.
const ChannelRoom = 256

// MaxCallbacks is the number of recorded calls after which a func returns
// zero values, which ends an endless iterator.
const MaxCallbacks = 200

// build makes a value of type t, and panics if v does not describe one.
func (m *machine) build(v Value, t reflect.Type) reflect.Value {
	out := reflect.New(t).Elem()
	m.fill(out, v)
	return out
}

func (m *machine) fill(out reflect.Value, v Value) {
	t := out.Type()
	switch v.Kind {
	case Number:
		setNumber(out, v.Bits)
	case Text:
		setText(out, v)
	case List:
		m.fillList(out, v)
	case Map:
		out.Set(reflect.MakeMap(t))
		for i := 0; i < len(v.Elems); i += 2 {
			out.SetMapIndex(m.build(v.Elems[i], t.Key()), m.build(v.Elems[i+1], t.Elem()))
		}
	case Struct:
		for _, field := range v.Elems {
			m.fill(unlock(out.FieldByName(field.Field)), field)
		}
	case Pointer:
		out.Set(m.build(v.Elems[0], t.Elem()).Addr())
	case Boxed:
		out.Set(m.build(v.Elems[0], reflect.TypeOf(m.spec.Types[v.Bits]).Elem()))
	case Ref:
		out.Set(adapt(m.lookUp(v.Var).value, t))
	case Pick, Order, Echo:
		out.Set(m.makeFunc(v, t))
	}
}

// adapt takes an address or follows a pointer where that makes v fit t.
func adapt(v reflect.Value, t reflect.Type) reflect.Value {
	switch {
	case v.Type().AssignableTo(t):
		return v
	case v.Kind() == reflect.Pointer && v.Type().Elem().AssignableTo(t):
		return v.Elem()
	}
	return v.Addr()
}

func setNumber(out reflect.Value, bits uint64) {
	switch {
	case out.CanInt():
		out.SetInt(int64(bits))
	case out.CanUint():
		out.SetUint(bits)
	case out.CanFloat():
		out.SetFloat(math.Float64frombits(bits))
	default:
		out.SetBool(bits != 0)
	}
}

func setText(out reflect.Value, v Value) {
	switch out.Kind() {
	case reflect.String:
		out.SetString(v.Text)
		return
	case reflect.Slice:
		out.Set(reflect.MakeSlice(out.Type(), len(v.Text), len(v.Text)+int(v.Bits)))
	}
	copy(out.Bytes(), v.Text)
}

func (m *machine) fillList(out reflect.Value, v Value) {
	t := out.Type()
	switch t.Kind() {
	case reflect.Complex64, reflect.Complex128:
		out.SetComplex(complex(math.Float64frombits(v.Elems[0].Bits), math.Float64frombits(v.Elems[1].Bits)))
		return
	case reflect.Chan:
		channel := reflect.MakeChan(reflect.ChanOf(reflect.BothDir, t.Elem()), len(v.Elems)+ChannelRoom)
		for _, element := range v.Elems {
			channel.Send(m.build(element, t.Elem()))
		}
		if t.ChanDir() == reflect.RecvDir {
			channel.Close()
		}
		out.Set(channel)
		return
	case reflect.Slice:
		out.Set(reflect.MakeSlice(t, len(v.Elems), len(v.Elems)+int(v.Bits)))
	}
	for i, element := range v.Elems {
		m.fill(out.Index(i), element)
	}
}

// makeFunc makes a func whose results depend on its arguments alone, so that
// calling it less often, or in another order, changes nothing.
func (m *machine) makeFunc(v Value, t reflect.Type) reflect.Value {
	zeros := make([]reflect.Value, t.NumOut())
	for i := range zeros {
		zeros[i] = reflect.Zero(t.Out(i))
	}
	choices := make([][]reflect.Value, len(v.Elems))
	for i, results := range v.Elems {
		for j, result := range results.Elems {
			choices[i] = append(choices[i], m.build(result, t.Out(j)))
		}
	}
	log := m.calls
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		if v.Record && !m.record(log, v.Field, args) {
			return zeros
		}
		switch {
		case v.Kind == Echo:
			return args[v.Bits : v.Bits+1]
		case v.Kind == Order:
			order := strings.Compare(sprint(args, 1), sprint(args, 2))
			if t.Out(0).Kind() == reflect.Bool {
				return []reflect.Value{reflect.ValueOf(order < 0)}
			}
			return []reflect.Value{reflect.ValueOf(order)}
		case len(choices) == 0:
			return zeros
		}
		return choices[crc32.ChecksumIEEE([]byte(sprint(args, v.Bits)))%uint32(len(choices))]
	})
}

// record logs a call, and reports whether there is room for more.
func (m *machine) record(log *callLog, name string, args []reflect.Value) bool {
	text := make([]string, len(args))
	for i, arg := range args {
		text[i] = m.viewer.observe(Var{}, arg, false).Text
	}
	leaf := Leaf{Text: name + "(" + strings.Join(text, ", ") + ")"}
	if m.explain {
		leaf.Want = sprint(args, math.MaxUint64)
	}
	log.Lock()
	defer log.Unlock()
	if len(log.leaves) >= MaxCallbacks {
		return false
	}
	leaf.Expr = fmt.Sprintf("%s[%d]", Root, len(log.leaves))
	log.leaves = append(log.leaves, leaf)
	return true
}

// sprint prints the arguments that are in mask.
func sprint(args []reflect.Value, mask uint64) string {
	var chosen []any
	for i, arg := range args {
		if mask&(1<<i) != 0 {
			chosen = append(chosen, arg.Interface())
		}
	}
	return fmt.Sprint(chosen...)
}

// unlock lifts the restrictions on an addressable unexported field.
func unlock(field reflect.Value) reflect.Value {
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	return out
}
