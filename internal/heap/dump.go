package heap

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"strings"
)

// The records of debug.WriteHeapDump, as runtime/heapdump.go writes them.
const (
	tagEOF         = 0
	tagObject      = 1
	tagType        = 3
	tagFrame       = 5
	tagParams      = 6
	tagItab        = 8
	tagData        = 12
	tagBSS         = 13
	tagBucket      = 16
	tagAllocSample = 17
)

// skipped gives the fields of the other records: n is a number, and s a string.
var skipped = map[uint64]string{2: "sn", 4: "nnnnnnnnsnnnn", 7: "nnnnn", 9: "nnn", 10: strings.Repeat("n", 24+256+1), 11: "nnnnn", 14: "nnnnnnn", 15: "nnnnnn"}

// A dump is the memory of a process.
type dump struct {
	order    binary.ByteOrder
	wordSize uint64
	objects  []block // by address
	statics  []block // the data and bss segments, and the goroutines' stacks, by address
	globals  []block
	frames   []stackFrame
	itabs    map[uint64]uint64 // the address of each itab's type
	types    map[string]uint64 // the addresses of some types, by name
	buckets  map[uint64][]sourceLine
	samples  []sample
}

// A block is a piece of memory. It has no data if it has no pointers, so that most of a large heap is never kept.
type block struct {
	addr, size uint64
	// Past its length, data has a bit for each word, which is set for a pointer. A stack has no such bits.
	data []byte
}

// mayPoint reports whether a word may be a pointer. Others can look like one, as what a freed object left behind does.
func (b *block) mayPoint(word uint64) bool {
	bits := b.data[len(b.data):cap(b.data)]
	return len(bits) == 0 || bits[word/8]&(1<<(word%8)) != 0
}

type stackFrame struct {
	function    string
	entry, pc   uint64
	bottom, top uint64
}

type sourceLine struct {
	function, file string
	line           int
}

// A sample is a live object that the heap profiler chose.
type sample struct{ addr, bucket uint64 }

// A dumpReader keeps its first error, and reads zeros from then on.
type dumpReader struct {
	*bufio.Reader
	left    int64 // an upper bound on any length
	err     error
	scratch []byte
	slab    []byte // in which small blocks are kept
}

func (r *dumpReader) number() uint64 {
	n, err := binary.ReadUvarint(r)
	if r.err = cmp.Or(r.err, err); r.err != nil {
		return 0
	}
	return n
}

// bytes are valid until the next call.
func (r *dumpReader) bytes() []byte {
	n := r.number()
	if n > uint64(r.left) {
		r.err, n = cmp.Or(r.err, io.ErrUnexpectedEOF), 0
	}
	r.scratch = slices.Grow(r.scratch[:0], int(n))[:n]
	_, err := io.ReadFull(r, r.scratch)
	r.err = cmp.Or(r.err, err)
	return r.scratch
}

func (r *dumpReader) skip(fields string) {
	for _, kind := range fields {
		if kind == 's' {
			r.bytes()
		} else {
			r.number()
		}
	}
}

// skipPointers reads the list of where a frame has pointers.
func (r *dumpReader) skipPointers() {
	for r.number() != 0 {
		r.number()
	}
}

func (r *dumpReader) block(wordSize uint64) block {
	addr, data := r.number(), r.bytes()
	b := block{addr: addr, size: uint64(len(data))}
	for r.number() != 0 { // the list of its pointers
		if b.data == nil {
			b.data = r.keep(data, len(data)/int(wordSize)/8+1)
		}
		if offset := r.number(); offset < b.size {
			word := offset / wordSize
			b.data[len(data):cap(b.data)][word/8] |= 1 << (word % 8)
		}
	}
	return b
}

// keep returns a copy of data, with so many zeros past its length.
func (r *dumpReader) keep(data []byte, spare int) []byte {
	size := len(data) + spare
	if size > len(r.slab) {
		r.slab = make([]byte, max(size, 1<<20))
	}
	kept := append(r.slab[:0:size], data...)
	r.slab = r.slab[size:]
	return kept
}

func readDump(in io.Reader, size int64) (*dump, error) {
	const header = "go1.7 heap dump\n"
	r := &dumpReader{Reader: bufio.NewReaderSize(in, 1<<16), left: size}
	if line, _ := r.ReadString('\n'); line != header {
		return nil, errors.New("the heap dump is in a format that hone does not know")
	}
	d := &dump{order: binary.LittleEndian, wordSize: 8, itabs: map[uint64]uint64{}, types: map[string]uint64{}, buckets: map[uint64][]sourceLine{}}
	for tag := r.number(); tag != tagEOF; tag = r.number() {
		if !d.read(r, tag) {
			return nil, fmt.Errorf("the heap dump has a record of the unknown kind %d", tag)
		}
	}
	if r.err != nil {
		return nil, errors.New("the heap dump is cut short: the disk is full, or the runtime failed while it wrote it")
	}
	byAddress := func(a, b block) int { return cmp.Compare(a.addr, b.addr) }
	d.statics = append(d.statics, d.globals...)
	slices.SortFunc(d.objects, byAddress)
	slices.SortFunc(d.statics, byAddress)
	return d, nil
}

func (d *dump) read(r *dumpReader, tag uint64) (known bool) {
	switch tag {
	case tagParams:
		if r.number() != 0 {
			d.order = binary.BigEndian
		}
		if r.number() == 4 {
			d.wordSize = 4
		}
		r.skip("nnssn")
	case tagObject:
		d.objects = append(d.objects, r.block(d.wordSize))
	case tagData, tagBSS:
		d.globals = append(d.globals, r.block(d.wordSize))
	case tagType:
		addr, _ := r.number(), r.number()
		d.types[string(r.bytes())] = addr
		r.skip("n")
	case tagItab:
		itab := r.number()
		d.itabs[itab] = r.number()
	case tagFrame:
		d.readFrame(r)
	case tagBucket:
		id, _ := r.number(), r.number()
		for depth := r.number(); depth > 0 && r.err == nil; depth-- {
			d.buckets[id] = append(d.buckets[id], sourceLine{string(r.bytes()), string(r.bytes()), int(r.number())})
		}
		r.skip("nn")
	case tagAllocSample:
		d.samples = append(d.samples, sample{r.number(), r.number()})
	default:
		r.skip(skipped[tag])
		return skipped[tag] != ""
	}
	return true
}

// readFrame adds a frame to its goroutine's stack, which it joins up, as arguments lie in the caller's frame.
func (d *dump) readFrame(r *dumpReader) {
	f := stackFrame{bottom: r.number()}
	r.skip("nn")
	data := r.bytes()
	f.top = f.bottom + uint64(len(data))
	if n := len(d.statics); n == 0 || d.statics[n-1].addr+d.statics[n-1].size != f.bottom {
		d.statics = append(d.statics, block{addr: f.bottom})
	}
	stack := &d.statics[len(d.statics)-1]
	stack.data, stack.size = append(stack.data, data...), f.top-stack.addr
	f.entry, f.pc = r.number(), r.number()
	r.skip("n")
	f.function = string(r.bytes())
	r.skipPointers() // these leave out the variables whose address is taken
	d.frames = append(d.frames, f)
}

// find returns the index of the block that holds an address, or -1.
func find(blocks []block, addr uint64) int {
	if len(blocks) == 0 || addr < blocks[0].addr { // most words are nil or small numbers
		return -1
	}
	i := sort.Search(len(blocks), func(i int) bool { return blocks[i].addr > addr }) - 1
	if addr-blocks[i].addr >= blocks[i].size {
		return -1
	}
	return i
}

// from returns what a block has from an address on.
func (b *block) from(addr uint64) []byte { return b.data[min(addr-b.addr, uint64(len(b.data))):] }

// static returns what a segment or a stack has from an address on, or nil.
func (d *dump) static(addr uint64) []byte {
	if i := find(d.statics, addr); i >= 0 {
		return d.statics[i].from(addr)
	}
	return nil
}

// word returns the i'th word of data, or zero.
func (d *dump) word(data []byte, i uint64) uint64 {
	switch at := i * d.wordSize; {
	case at+d.wordSize > uint64(len(data)):
		return 0
	case d.wordSize == 4:
		return uint64(d.order.Uint32(data[at:]))
	default:
		return d.order.Uint64(data[at:])
	}
}
