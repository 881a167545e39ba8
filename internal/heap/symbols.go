package heap

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"errors"
	"io"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/dwarf/loclist"
	"github.com/go-delve/delve/pkg/dwarf/op"
)

// symbols is a binary's debugging information, at the addresses of one process.
type symbols struct {
	dump  *dump
	data  *dwarf.Data
	slide uint64 // what the system added to the binary's addresses

	globals   []variable
	functions map[uint64]*function    // by entry, without the slide
	types     map[uint64]dwarf.Offset // by the offset of the runtime's description
	typesBase uint64
	typeCache map[dwarf.Offset]godwarf.Type
	locations loclist.Reader
	addresses *godwarf.DebugAddrSection
}

// A variable has a place in memory, unless it is in registers or in pieces.
type variable struct {
	name  string
	typ   dwarf.Offset
	entry godwarf.Entry
}

type function struct {
	name     string
	offset   dwarf.Offset
	unit     *dwarf.Entry
	tree     *godwarf.Tree // read on first use
	captured *godwarf.StructType
}

// openDWARF reads a binary of any of Go's three formats.
func openDWARF(binary io.ReaderAt) (data *dwarf.Data, section func(string) ([]byte, error), err error) {
	if f, err := elf.NewFile(binary); err == nil {
		data, err = f.DWARF()
		return data, func(name string) ([]byte, error) { return godwarf.GetDebugSectionElf(f, name) }, err
	}
	if f, err := macho.NewFile(binary); err == nil {
		data, err = f.DWARF()
		return data, func(name string) ([]byte, error) { return godwarf.GetDebugSectionMacho(f, name) }, err
	}
	f, err := pe.NewFile(binary)
	if err != nil {
		return nil, nil, errors.New("the program is in none of the formats ELF, Mach-O and PE")
	}
	data, err = f.DWARF()
	return data, func(name string) ([]byte, error) { return godwarf.GetDebugSectionPE(f, name) }, err
}

func readSymbols(binary io.ReaderAt, d *dump) (*symbols, error) {
	data, section, err := openDWARF(binary)
	if err != nil {
		return nil, err
	}
	s := &symbols{dump: d, data: data, functions: map[uint64]*function{}, types: map[uint64]dwarf.Offset{}, typeCache: map[dwarf.Offset]godwarf.Type{}}
	if lists, err := section("loclists"); err == nil { // since Go 1.25
		addresses, _ := section("addr") // without it, no local variable is found
		s.locations, s.addresses = loclist.NewDwarf5Reader(lists), godwarf.ParseAddr(addresses)
	} else {
		lists, _ = section("loc")
		s.locations = loclist.NewDwarf2Reader(lists, int(d.wordSize))
	}
	return s, s.index()
}

// index reads the top-level entries. It places the binary by the functions and types that the dump names too.
func (s *symbols) index() error {
	entries := map[string]uint64{}
	for _, f := range s.dump.frames {
		entries[f.function] = f.entry
	}
	bases := map[uint64]int{}
	var unit *dwarf.Entry
	for r := s.data.Reader(); ; {
		e, err := r.Next()
		if err != nil || e == nil {
			return err
		}
		if e.Tag == dwarf.TagCompileUnit {
			unit = e
			continue
		}
		r.SkipChildren()
		name, _ := e.Val(dwarf.AttrName).(string)
		if entry, ok := e.Val(dwarf.AttrLowpc).(uint64); ok && e.Tag == dwarf.TagSubprogram {
			s.functions[entry] = &function{offset: e.Offset, unit: unit}
			if name == "runtime.main" && entries[name] != 0 {
				s.slide = entries[name] - entry
			}
		} else if typ, ok := e.Val(dwarf.AttrType).(dwarf.Offset); ok && e.Tag == dwarf.TagVariable {
			s.globals = append(s.globals, variable{name, typ, e})
		} else if offset, _ := e.Val(godwarf.AttrGoRuntimeType).(uint64); offset != 0 {
			s.types[offset] = e.Offset
			if addr, ok := s.dump.types[name]; ok { // names can repeat, so it is a vote
				if bases[addr-offset]++; bases[addr-offset] > bases[s.typesBase] {
					s.typesBase = addr - offset
				}
			}
		}
	}
}

// typeAt returns nil for a type that cannot be read. Its values are then followed without names.
func (s *symbols) typeAt(offset dwarf.Offset) godwarf.Type {
	t, _ := godwarf.ReadType(s.data, 0, offset, s.typeCache)
	return t
}

// dynamicType returns the type that the first word of an interface value names, or nil.
func (s *symbols) dynamicType(word uint64) godwarf.Type {
	if offset, ok := s.types[cmp.Or(s.dump.itabs[word], word)-s.typesBase]; ok {
		return s.typeAt(offset)
	}
	return nil
}

// function returns the one with an entry address, or nil.
func (s *symbols) function(entry uint64) *function {
	f := s.functions[entry-s.slide]
	if f == nil || f.tree != nil {
		return f
	}
	tree, err := godwarf.LoadTree(f.offset, s.data, s.slide)
	if err != nil {
		return nil
	}
	f.tree, f.captured = tree, new(godwarf.StructType)
	f.name, _ = tree.Val(dwarf.AttrName).(string)
	for _, child := range tree.Children {
		offset, captured := child.Val(godwarf.AttrGoClosureOffset).(int64)
		if v, ok := variableOf(child); ok && captured {
			f.captured.Field = append(f.captured.Field, &godwarf.StructField{Name: v.name, Type: s.typeAt(v.typ), ByteOffset: offset})
		}
	}
	return f
}

func variableOf(n *godwarf.Tree) (v variable, ok bool) {
	name, _ := n.Val(dwarf.AttrName).(string)
	typ, ok := n.Val(dwarf.AttrType).(dwarf.Offset)
	// A variable that has moved to the heap is a pointer named &v.
	return variable{strings.TrimPrefix(name, "&"), typ, n}, ok && (n.Tag == dwarf.TagVariable || n.Tag == dwarf.TagFormalParameter)
}

// locals visits the variables that are in scope at pc, with the functions that declare them: some were inlined.
func locals(n *godwarf.Tree, function string, pc uint64, visit func(function string, v variable)) {
	for _, child := range n.Children {
		if v, ok := variableOf(child); ok {
			visit(function, v)
		} else if child.ContainsPC(pc) {
			inlined, _ := child.Val(dwarf.AttrName).(string)
			locals(child, cmp.Or(inlined, function), pc, visit)
		}
	}
}

// value returns the bytes of a variable: a global one if f is nil. The parts that are not in memory are zero,
// and the result is nil if none is.
func (s *symbols) value(v variable, f *function, frame stackFrame) []byte {
	program, _ := v.entry.Val(dwarf.AttrLocation).([]byte)
	if list, ok := v.entry.Val(dwarf.AttrLocation).(int64); ok && f != nil {
		base, _ := f.unit.Val(dwarf.AttrLowpc).(uint64)
		addresses, _ := f.unit.Val(dwarf.AttrAddrBase).(int64)
		if e, _ := s.locations.Find(int(list), s.slide, base+s.slide, frame.pc-1, s.addresses.GetSubsection(uint64(addresses))); e != nil {
			program = e.Instr
		}
	}
	registers := op.DwarfRegisters{StaticBase: s.slide, CFA: int64(frame.top), FrameBase: int64(frame.top), ByteOrder: s.dump.order}
	addr, pieces, err := op.ExecuteStackProgram(registers, program, int(s.dump.wordSize), nil)
	if err != nil {
		return nil
	}
	if pieces == nil {
		return s.dump.static(uint64(addr))
	}
	var data []byte
	found := false
	for _, piece := range pieces {
		part := make([]byte, piece.Size)
		if piece.Kind == op.AddrPiece {
			copy(part, s.dump.static(piece.Val))
			found = true
		}
		data = append(data, part...)
	}
	if !found {
		return nil
	}
	return data
}
