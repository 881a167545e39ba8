package heap

import (
	"context"
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"

	"github.com/hone/hone/internal/profile"
)

// A walker finds a shortest path to each object, breadth first.
type walker struct {
	*symbols
	paths []*path  // by object
	used  []uint64 // by object: how many of its bytes the references to it cover

	typed   []value // still to be read
	untyped []int   // the objects whose pointers are still to be followed blindly
	seen    map[uint64]bool
	roots   map[string]*path
	layouts map[godwarf.Type]*layout
}

func newWalker(s *symbols) *walker {
	return &walker{
		symbols: s, paths: make([]*path, len(s.dump.objects)), used: make([]uint64, len(s.dump.objects)),
		seen: map[uint64]bool{}, roots: map[string]*path{}, layouts: map[godwarf.Type]*layout{},
	}
}

// A value is some memory with a type, or an array of that type if it is repeated.
type value struct {
	data     []byte
	typ      godwarf.Type
	path     *path
	repeated bool
	private  bool // it is inside a type of the standard library
}

func (w *walker) root(name string, foreign bool) *path {
	if w.roots[name] == nil {
		w.roots[name] = &path{step: profile.StripTypeArguments(name), foreign: foreign}
	}
	return w.roots[name]
}

// walk starts from the roots that mean most to the user, so that those get what several reach.
func (w *walker) walk(ctx context.Context) {
	for _, standard := range []bool{false, true} {
		for _, v := range w.globals {
			if isStandard(v.name) == standard && !strings.Contains(v.name, "..") { // the compiler's own have two dots
				w.typed = append(w.typed, value{data: w.value(v, nil, stackFrame{}), typ: w.typeAt(v.typ), path: w.root(v.name, standard)})
			}
		}
		w.drain(ctx, false)
		lost := w.addLocals(standard)
		w.drain(ctx, false)
		for i, variables := range lost {
			w.findLost(w.dump.frames[i], variables)
		}
		w.drain(ctx, !standard)
	}
	// What is left is held by a goroutine in a place that has no name, or by the runtime.
	for _, standard := range []bool{false, true} {
		for _, f := range w.dump.frames {
			if data := w.dump.static(f.bottom); data != nil && isStandard(f.function) == standard {
				w.guess(&block{data: slices.Clip(data[:f.top-f.bottom])}, w.root(f.function, true))
			}
		}
		w.drain(ctx, true)
	}
	for _, segment := range w.dump.globals {
		w.guess(&segment, w.root("runtime", true))
	}
	w.drain(ctx, true)
}

// drain follows all that has a type and then, if asked to, the pointers that no type has explained.
func (w *walker) drain(ctx context.Context, blindly bool) {
	for n := 1; n%(1<<16) != 0 || ctx.Err() == nil; n++ {
		switch {
		case len(w.typed) > 0:
			v := w.typed[0]
			w.typed = w.typed[1:]
			w.readAll(v)
		case blindly && len(w.untyped) > 0:
			object := w.untyped[0]
			w.untyped = w.untyped[1:]
			w.guess(&w.dump.objects[object], w.paths[object])
		default:
			return
		}
	}
}

// guess follows the words of some memory of unknown type. An interface value and a closure say what they are.
func (w *walker) guess(b *block, at *path) {
	data := b.data
	for i := range uint64(len(data)) / w.dump.wordSize {
		if !b.mayPoint(i) {
			continue
		}
		addr := w.dump.word(data, i)
		object := find(w.dump.objects, addr)
		if object < 0 || w.paths[object] != nil {
			continue
		}
		if i > 0 && w.dynamicType(w.dump.word(data, i-1)) != nil {
			w.readInterface(value{data: data[(i-1)*w.dump.wordSize:], path: at})
		}
		if w.paths[object] == nil {
			w.followClosure(addr, at)
		}
	}
}

// follow claims what a pointer refers to, of which it uses so many bytes, and queues it to be read as v says.
func (w *walker) follow(addr, used uint64, v value) {
	if i := find(w.dump.objects, addr); i >= 0 {
		object := &w.dump.objects[i]
		if w.used[i] += min(used, object.size); w.paths[i] != nil {
			return
		}
		if w.paths[i], v.data = v.path, object.from(addr); object.data != nil {
			w.untyped = append(w.untyped, i)
		}
	} else if data := w.dump.static(addr); data != nil && v.typ != nil && !w.seen[addr] {
		// The compiler has put it in a segment or on a stack, where nothing says how far it goes.
		w.seen[addr], v.data = true, data[:min(used, uint64(len(data)))]
	} else {
		return
	}
	if len(v.data) > 0 && v.typ != nil {
		w.typed = append(w.typed, v)
	}
}

// whole stands for the size of an object of which all counts as used.
const whole = 1 << 62

func (w *walker) readAll(v value) {
	if v.typ == nil || !w.layoutOf(v.typ).pointers {
		return
	}
	if !v.repeated {
		w.read(v)
		return
	}
	size := int(v.typ.Size())
	for v.repeated = false; size > 0 && len(v.data) >= size; v.data = v.data[size:] {
		w.read(v)
	}
}

// read follows the pointers of one value.
func (w *walker) read(v value) {
	first, l := w.dump.word(v.data, 0), w.layoutOf(v.typ)
	switch t := l.typ.(type) {
	case *godwarf.StringType:
		w.follow(first, w.dump.word(v.data, 1), value{path: v.path})
	case *godwarf.SliceType:
		used := w.dump.word(v.data, 1) * uint64(t.ElemType.Size())
		if used == 0 || v.private { // room for what is to come, as in a buffer
			used = max(w.dump.word(v.data, 2)*uint64(t.ElemType.Size()), used)
		}
		w.follow(first, used, w.elements(v, t.ElemType))
	case *godwarf.ArrayType:
		elements := w.elements(v, t.Type)
		elements.data = v.data[:min(len(v.data), int(t.Size()))]
		w.readAll(elements)
	case *godwarf.MapType:
		w.follow(first, uint64(pointee(t.Type).Size()), value{typ: pointee(t.Type), path: v.path.child(element, "")})
	case *godwarf.ChanType:
		w.readChannel(first, t, v.path.child(element, ""))
	case *godwarf.InterfaceType:
		w.readInterface(v)
	case *godwarf.FuncType:
		w.followClosure(first, v.path)
	case *godwarf.PtrType:
		if _, opaque := t.Type.(*godwarf.VoidType); opaque {
			w.followClosure(first, v.path)
		} else if w.layoutOf(t.Type).mapPart {
			w.follow(first, whole, value{typ: t.Type, path: v.path, repeated: true})
		} else {
			w.follow(first, uint64(t.Type.Size()), value{typ: t.Type, path: v.path, private: v.private})
		}
	case *godwarf.StructType:
		w.readStruct(v, l)
	}
}

// elements returns how to read those of a slice or an array. Plain data is no collection: it is the thing held.
func (w *walker) elements(of value, typ godwarf.Type) value {
	v := value{typ: typ, path: of.path, repeated: true, private: of.private}
	if l := w.layoutOf(typ); !l.mapPart && (l.pointers || typ.Size() > 1) {
		v.path = v.path.child(element, "")
	}
	return v
}

func (w *walker) readStruct(v value, l *layout) {
	at := v.path
	switch {
	case l.named && at.foreign:
		at = w.root(l.name, false)
	case l.name == "container/list.List":
		at = at.child(element, "")
	}
	for _, field := range l.fields {
		f := value{data: v.data[min(int(field.ByteOffset), len(v.data)):], typ: field.Type, path: at, private: l.standard}
		if !l.standard && !l.mapPart && !l.slot {
			f.path = at.child(field.step, l.name)
		}
		// A small map has one group where a larger one has a directory. The directory's length follows.
		if field.group != nil && w.dump.word(f.data, 1) == 0 {
			w.follow(w.dump.word(f.data, 0), uint64(field.group.Size()), value{typ: field.group, path: at})
		} else if field.target != nil {
			w.follow(w.dump.word(f.data, 0), whole, value{typ: field.target, path: at})
		} else {
			w.read(f)
		}
	}
}

func (w *walker) readChannel(addr uint64, t *godwarf.ChanType, at *path) {
	const buffer = 2 // the word of a channel that points to it
	if i := find(w.dump.objects, addr); i >= 0 && w.paths[i] == nil {
		w.follow(addr, whole, value{path: at})
		w.follow(w.dump.word(w.dump.objects[i].from(addr), buffer), whole, value{typ: t.ElemType, path: at, repeated: true})
	}
}

func (w *walker) readInterface(v value) {
	typ, addr := w.dynamicType(w.dump.word(v.data, 0)), w.dump.word(v.data, 1)
	switch {
	case addr == 0:
	case typ == nil:
		w.follow(addr, whole, value{path: v.path})
	case w.layoutOf(typ).direct:
		w.read(value{data: v.data[w.dump.wordSize:], typ: typ, path: v.path})
	default:
		w.follow(addr, uint64(typ.Size()), value{typ: typ, path: v.path})
	}
}

// followClosure follows a pointer to what may be a closure, which starts with the address of its code.
func (w *walker) followClosure(addr uint64, at *path) {
	i := find(w.dump.objects, addr)
	if i < 0 {
		return
	}
	v := value{path: at}
	if f := w.function(w.dump.word(w.dump.objects[i].from(addr), 0)); f != nil {
		if v.typ = f.captured; at.foreign && !isStandard(f.name) {
			v.path = w.root(f.name, false)
		}
	}
	w.follow(addr, whole, v)
}
