package profile

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

func checkStacks(t *testing.T, p *Profile, want map[string][]int64) {
	t.Helper()
	got := map[string][]int64{}
	for i := range p.Len() {
		var names []string
		for f := range p.Frames(i) {
			names = append(names, f.Name)
		}
		got[strings.Join(names, " ")] = p.samples.row(i)
	}
	if len(got) != p.Len() || !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v in %d samples, want %v", got, p.Len(), want)
	}
}

func TestMerge(t *testing.T) {
	a := build(CPU, map[string][]int64{"f main": {1, 10}, "g main": {2, 20}})
	b := build(CPU, map[string][]int64{"g main": {3, 30}, "h": {4, 40}})
	a.Duration, b.Duration = time.Second, 2*time.Second
	merged := must(Merge(a, b))
	checkStacks(t, merged, map[string][]int64{"f main": {1, 10}, "g main": {5, 50}, "h": {4, 40}})
	if merged.Duration != 3*time.Second {
		t.Errorf("duration %v", merged.Duration)
	}

	timeOnly := NewBuilder(Header{Kind: CPU, Types: a.Types[1:]})
	timeOnly.Add([]LocationID{timeOnly.Line("h", "f.go", 1)}, 2)
	checkStacks(t, must(Merge(b, timeOnly.Profile())), map[string][]int64{"g main": {30}, "h": {42}})

	if _, err := Merge(a, build(Heap, nil)); err == nil || !strings.Contains(err.Error(), "cannot be merged") {
		t.Errorf("merging CPU with heap: %v", err)
	}
}

func TestManySamples(t *testing.T) {
	const n = 2*blockSize + 5
	b := NewBuilder(NewHeader(CPU))
	for i := range n {
		b.Add(slices.Repeat([]LocationID{b.Line("f", "f.go", i)}, 1+i%7), int64(i), 1)
	}
	var data bytes.Buffer
	must(0, b.Profile().toPprof().WriteUncompressed(&data))
	p := must(Decode(&data)).Filter(func(sample int) bool { return sample > 0 })
	for i := 1; i < n; i++ {
		if stack := p.Stack(i - 1); len(stack) != 1+i%7 || int(p.Locations[stack[0]].Frames[0].Line) != i || p.Value(i-1, 0) != int64(i) {
			t.Fatalf("sample %d: got %v and %d", i, stack, p.Value(i-1, 0))
		}
	}
}

func TestSince(t *testing.T) {
	earlier := build(Heap, map[string][]int64{"setup": {5, 50, 0, 0}, "work": {1, 10, 1, 10}, "noise": {2, 20, 0, 0}})
	later := build(Heap, map[string][]int64{"setup": {5, 50, 0, 0}, "work": {4, 40, 3, 30}, "noise": {1, 10, 0, 0}})
	for i := range later.Locations {
		later.Locations[i].Address = 0x1000 // as in another process
	}
	checkStacks(t, must(Since(earlier, later)), map[string][]int64{"work": {3, 30, 3, 30}})
}

func TestKindSurvivesEncoding(t *testing.T) {
	for kind, stack := range map[Kind]string{
		CPU: "main.f", Wall: "main.f", Heap: "main.f", Goroutine: "main.f",
		Mutex: "sync.(*RWMutex).RUnlock main.f", Block: "sync.(*Mutex).Lock main.f",
		NetWait: "internal/poll.(*FD).Read main.f", SyscallWait: "syscall.write main.f",
	} {
		var data bytes.Buffer
		must(0, build(kind, map[string][]int64{stack: {1, 1, 1, 1}}).Encode(&data))
		if got := must(Decode(&data)).Kind; got != kind {
			t.Errorf("%s reads as %s", kind, got)
		}
	}
}

func TestStacksAreClassifiedWhole(t *testing.T) {
	for stack, want := range map[string]Class{
		"runtime.memclrNoHeapPointers runtime.mallocgcLarge runtime.makeslice main.f":      ClassMalloc,
		"runtime.memclrNoHeapPointers main.f":                                              ClassNone,
		"runtime.scanObject runtime.gcAssistAlloc runtime.mallocgc main.f":                 ClassGC,
		"internal/runtime/gc/scan.ScanSpanPacked":                                          ClassGC,
		"runtime.mallocgc internal/runtime/maps.newTable runtime.mapassign_faststr main.f": ClassMalloc,
		"aeshashbody runtime.mapaccess2_faststr main.f":                                    ClassMap,
		"runtime.futex runtime.notesleep runtime.stopm runtime.findRunnable":               ClassScheduler,
		"internal/runtime/syscall/linux.Syscall6 runtime.netpoll runtime.findRunnable":     ClassScheduler,
		"runtime.futex runtime.wakep internal/sync.(*Mutex).unlockSlow main.f":             ClassLock,
		"internal/runtime/syscall/linux.Syscall6 syscall.write main.f":                     ClassSyscall,
		"runtime/internal/syscall.Syscall6 main.f":                                         ClassSyscall,
		"syscall.syscall6 main.f":                                                          ClassSyscall,
		"runtime._ExternalCode runtime._System":                                            ClassNoStack,
		"example.com/runtime.mallocgc":                                                     ClassNone,
	} {
		var set ClassSet
		for name := range strings.FieldsSeq(stack) {
			set |= 1 << ClassOf(name)
		}
		if got := set.Class(); got != want {
			t.Errorf("%s: got %v, want %v", stack, got, want)
		}
	}
}

func TestParseSymbol(t *testing.T) {
	for name, want := range map[string]Symbol{
		"main.main":                {Package: "main", Name: "main"},
		"example.com/a.b/c.T.M":    {Package: "example.com/a.b/c", Receiver: "T", Name: "M"},
		"demo/lib%2ev2.(*T).M-fm":  {Package: "demo/lib.v2", Receiver: "T", Pointer: true, Name: "M", Nested: "-fm"},
		"p.F.func1.2":              {Package: "p", Name: "F", Nested: ".func1.2"},
		"p.T.function.gowrap1":     {Package: "p", Receiver: "T", Name: "function", Nested: ".gowrap1"},
		"p.F-range1":               {Package: "p", Name: "F", Nested: "-range1"},
		"p.init.0":                 {Package: "p", Name: "init", Nested: ".0"},
		"p.glob..func1":            {Package: "p", Name: "init", Nested: ".func1"},
		"p.Sum[...]":               {Package: "p", Name: "Sum"},
		"memeqbody":                {Name: "memeqbody"},
		"type:.eq.example.com/p.T": {Name: "type:.eq.example.com/p.T"},
		"p.(*Box[go.shape.struct { x/y.z []int }]).Len.func1": {Package: "p", Receiver: "Box", Pointer: true, Name: "Len", Nested: ".func1"},
	} {
		if got := ParseSymbol(name); got != want || PackageOf(name) != want.Package {
			t.Errorf("%s: got %#v, want %#v", name, got, want)
		}
	}
	if got := SymbolPrefix("gopkg.in/yaml.v3"); got != "gopkg.in/yaml%2ev3" {
		t.Errorf("got %s", got)
	}
}
