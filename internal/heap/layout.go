package heap

import (
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"

	"github.com/hone/hone/internal/profile"
)

// A layout is what the walker needs to know of a type.
type layout struct {
	typ      godwarf.Type // without its names
	pointers bool
	direct   bool // an interface holds it in place of a pointer to it

	// The rest is for structs.
	name     string
	standard bool    // its fields are the standard library's business, and no steps of a path
	named    bool    // it is declared outside the standard library
	mapPart  bool    // it is one of the arrays of which a map is made, or a pointer to one
	slot     bool    // it joins a map's key and value
	fields   []field // those with pointers
}

type field struct {
	*godwarf.StructField
	step   string
	group  godwarf.Type // if this is a map's directory, the type of its groups
	target godwarf.Type // if this is the word of an atomic.Pointer, the type that it points to
}

// underlying removes a type's names. The special kinds, such as maps, are not among them.
func underlying(t godwarf.Type) godwarf.Type {
	for {
		switch named := t.(type) {
		case *godwarf.TypedefType:
			t = named.Type
		case *godwarf.ParametricType:
			t = named.Type
		default:
			return t
		}
	}
}

// pointee returns what a pointer type points to.
func pointee(t godwarf.Type) godwarf.Type {
	if p, ok := underlying(t).(*godwarf.PtrType); ok {
		return p.Type
	}
	return new(godwarf.VoidType)
}

func fieldType(t godwarf.Type, name string) godwarf.Type {
	if s, ok := underlying(t).(*godwarf.StructType); ok {
		if i := slices.IndexFunc(s.Field, func(f *godwarf.StructField) bool { return f.Name == name }); i >= 0 {
			return s.Field[i].Type
		}
	}
	return nil
}

// mapParts are how the linker's names for the insides of a map start, since Go 1.24 and before.
var mapParts = []string{"map<", "table<", "groupReference<", "noalg.map.group[", "hash<", "bucket<"}

func isMapPart(t godwarf.Type) bool {
	name := strings.TrimPrefix(t.Common().Name, "*")
	return slices.ContainsFunc(mapParts, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (w *walker) layoutOf(t godwarf.Type) *layout {
	l := w.layouts[t]
	if l != nil {
		return l
	}
	l = &layout{typ: underlying(t), mapPart: t != nil && isMapPart(t)}
	w.layouts[t] = l
	switch t := l.typ.(type) {
	case *godwarf.StringType, *godwarf.SliceType, *godwarf.InterfaceType:
		l.pointers = true
	case *godwarf.PtrType, *godwarf.MapType, *godwarf.ChanType, *godwarf.FuncType:
		l.pointers, l.direct = true, true
	case *godwarf.ArrayType:
		l.pointers = t.Count > 0 && w.layoutOf(t.Type).pointers
	case *godwarf.StructType:
		w.layOutStruct(l, t)
	}
	l.direct = l.direct || l.pointers && t.Size() == int64(w.dump.wordSize)
	return l
}

func (w *walker) layOutStruct(l *layout, t *godwarf.StructType) {
	l.name = t.StructName
	l.slot = strings.HasPrefix(l.name, "noalg.struct { key ")
	pkg := profile.PackageOf(l.name)
	declared := pkg != "" && !l.mapPart && !strings.HasPrefix(l.name, "noalg.") && !strings.Contains(profile.StripTypeArguments(l.name), "<")
	l.standard = declared && profile.IsStandard(pkg) || !l.mapPart && strings.Contains(profile.StripTypeArguments(l.name), "<")
	l.named = declared && !l.standard
	for _, f := range t.Field {
		if !w.layoutOf(f.Type).pointers {
			continue
		}
		own := field{StructField: f, step: "." + f.Name}
		if l.mapPart && f.Name == "dirPtr" {
			own.group = pointee(fieldType(fieldType(pointee(pointee(f.Type)), "groups"), "data"))
		}
		// Its first field is an empty array of the pointer's real type.
		if marker, ok := underlying(t.Field[0].Type).(*godwarf.ArrayType); ok && strings.HasPrefix(l.name, "sync/atomic.Pointer[") {
			own.target = pointee(marker.Type)
		}
		l.fields = append(l.fields, own)
	}
	l.pointers = l.fields != nil
}
