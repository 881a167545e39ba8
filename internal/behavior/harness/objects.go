//go:build go1.21

package harness

import (
	"reflect"
	"unsafe"
)

// An object is a value with private state. A copy of that state may mean nothing to the other
// side of a patch, so an object is recorded as the calls that made it and have been given it.
type object struct {
	name  Var
	value reflect.Value // which keeps its address from being used again
	// public holds its exported fields as they were returned, until it is first used.
	public []Value
}

// An identity is a type and the bytes of a value, which for a pointer are its address.
type identity struct {
	t     reflect.Type
	bytes string
}

func identify(v reflect.Value) identity {
	return identity{v.Type(), string(unsafe.Slice((*byte)(addressable(v).Addr().UnsafePointer()), v.Type().Size()))}
}

// isObject reports whether v is, or points to, a struct of the package's with private fields.
func (s *snapshot) isObject(v reflect.Value) bool {
	if v = reflect.Indirect(v); v.Kind() != reflect.Struct || v.Type().PkgPath() != s.pkg {
		return false
	}
	for i := 0; i < v.NumField(); i++ {
		if !v.Type().Field(i).IsExported() {
			return true
		}
	}
	return false
}

// adopt gives a name to an object that has none.
func (s *snapshot) adopt(v reflect.Value, name Var, returned bool) {
	if !s.isObject(v) || s.find(v) != nil {
		return
	}
	o := &object{name: name, value: v}
	if returned && v.Kind() == reflect.Pointer {
		o.public = s.publicFields(v.Elem())
	}
	s.objects[identify(v)] = o
}

func (s *snapshot) find(v reflect.Value) *object {
	o := s.objects[identify(v)]
	if o != nil || v.Kind() != reflect.Pointer {
		return o
	}
	// A struct that was returned by value has been put in a variable.
	if o = s.objects[identify(v.Elem())]; o != nil {
		o = &object{name: o.name, value: v}
		s.objects[identify(v)] = o
	}
	return o
}

// reference refers to v, if it is an object with a name.
func (s *snapshot) reference(v reflect.Value) (Value, bool) {
	if !s.isObject(v) {
		return Value{}, false
	}
	o := s.find(v)
	if o == nil {
		return Value{}, false
	}
	ref := Value{Kind: Ref, Var: o.name}
	if before := o.public; before != nil {
		o.public = nil
		for i, field := range s.publicFields(o.value.Elem()) {
			if i < len(before) && !reflect.DeepEqual(field, before[i]) {
				s.lastID++
				s.write(Event{Kind: Assigned, ID: s.lastID, Args: []Value{ref, field}})
			}
		}
	}
	return ref, true
}

func (s *snapshot) publicFields(v reflect.Value) (fields []Value) {
	const room = 200
	public := snapshot{recorder: s.recorder, room: room}
	try(func() { fields = public.structure(v).Elems })
	return fields
}
