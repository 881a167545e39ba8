package heap

import (
	"slices"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
)

// addLocals queues the variables of the standard library's functions, or of the others. It returns, by frame,
// the pointers and maps whose place is not known: the compiler often does not say where it keeps a captured one.
func (w *walker) addLocals(standard bool) (lost [][]value) {
	lost = make([][]value, len(w.dump.frames))
	for i, frame := range w.dump.frames {
		f := w.function(frame.entry)
		if f == nil {
			continue
		}
		locals(f.tree, f.name, frame.pc-1, func(function string, local variable) {
			if isStandard(function) != standard {
				return
			}
			v := value{data: w.value(local, f, frame), typ: w.typeAt(local.typ), path: w.root(function+"."+local.name, standard)}
			if v.data != nil {
				w.typed = append(w.typed, v)
			} else if !standard && targetSize(v.typ) > 0 {
				lost[i] = append(lost[i], v)
			}
		})
	}
	return lost
}

// targetSize returns the size of what a pointer or a map refers to, or zero.
func targetSize(t godwarf.Type) uint64 {
	if m, ok := underlying(t).(*godwarf.MapType); ok {
		t = m.Type
	}
	return uint64(max(pointee(t).Size(), 0))
}

// findLost takes a word of a frame for a lost variable, if it refers to an object that is the right size for just one.
func (w *walker) findLost(frame stackFrame, variables []value) {
	if variables == nil {
		return
	}
	data := w.dump.static(frame.bottom)
	for i := range (frame.top - frame.bottom) / w.dump.wordSize {
		object := find(w.dump.objects, w.dump.word(data, i))
		if object < 0 || w.paths[object] != nil {
			continue
		}
		// The allocator rounds a size up by at most an eighth, or to the next multiple of 16.
		size := w.dump.objects[object].size
		fitting := slices.DeleteFunc(slices.Clone(variables), func(v value) bool {
			return targetSize(v.typ) > size || size-targetSize(v.typ) > max(size/8, 15)
		})
		if len(fitting) == 1 {
			fitting[0].data = data[i*w.dump.wordSize:]
			w.read(fitting[0])
		}
	}
}
