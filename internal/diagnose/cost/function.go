package cost

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

// A Func is all the instantiations of one function.
type Func struct {
	profile.Symbol
	Recorded profile.Function
	FullName string // without type arguments
	Own      bool
	Test     bool     // in one of the user's test files
	Pattern  *Pattern // nil for the user's own, and for most others
	Marks    Marks

	class    profile.ClassSet
	lines    []*Line // by number
	lastLine int     // set if it is known to have lines from another file
}

// A Line is a line of the user's code, as it was recorded.
type Line struct {
	ID     int
	Func   *Func
	Number int
	// Callee is a function that the line was seen to call, which helps to find it in changed source.
	Callee *Func
	// BoxesFor is a callee that takes its operands as interfaces.
	BoxesFor *Func

	phase source.Phase
	pos   *source.Position // found on first use
}

// Marks are facts about a whole stack, each shown by some function on it.
type Marks uint16

// The marks.
const (
	Parked    Marks = 1 << iota // waiting, in a wall-clock or goroutine profile
	Buffered                    // under a buffer that spares system calls
	Growing                     // getting more memory for a slice or a buffer
	Pooled                      // taking an object from a sync.Pool
	Contended                   // on the slow path of a lock or channel, as another goroutine is in the way
	Parallel                    // a goroutine of a parallel benchmark
	Piped                       // using a net.Pipe, which stands in for a socket
	StandIn                     // pausing in test code, as a fake does in place of the real thing

	pausing       // stopping or starting a benchmark's timer, which stops the world
	profiling     // taking profiles
	mainGoroutine // which runs init and TestMain, but never a benchmark
	hidden        // an artifact of sampling or a wrapper of the compiler's, to be passed over
)

// Has reports whether m has any of the given marks.
func (m Marks) Has(marks Marks) bool { return m&marks != 0 }

func marksOf(name string, class profile.Class) Marks {
	switch name {
	case "runtime.main":
		return mainGoroutine
	case "runtime.asyncPreempt", "runtime.asyncPreempt2", "runtime.goexit":
		return hidden
	case "runtime.gopark", "runtime.goparkunlock", "runtime.notetsleepg", "runtime.sigNoteSleep":
		return Parked | Contended
	case "crypto/tls.(*Conn).Read", "io.ReadAll", "io.Copy", "os.ReadFile":
		return Buffered
	case "runtime.growslice", "runtime.makeslice", "runtime.mallocgc", "bytes.growSlice", "bytes.(*Buffer).grow", "strings.(*Builder).grow":
		return Growing
	case "runtime.procyield", "runtime.goready", "runtime.send", "runtime.recv", "runtime.semacquire1", "runtime.semrelease1":
		return Contended
	case "testing.(*B).RunParallel.func1":
		return Parallel
	case "testing.(*B).StopTimer", "testing.(*B).StartTimer":
		return pausing
	case "net.(*pipe).Read", "net.(*pipe).Write":
		return Piped
	case "sync.(*Pool).Get":
		return Pooled
	case "runtime/pprof.Do", "runtime/pprof.lostProfileEvent":
		return 0
	}
	for _, prefix := range []string{"runtime/pprof.", "net/http/pprof.", "runtime/trace.St", "github.com/felixge/fgprof."} {
		if strings.HasPrefix(name, prefix) {
			return profiling
		}
	}
	if strings.HasPrefix(name, "bufio.") {
		return Buffered
	}
	if class == profile.ClassLock || class == profile.ClassScheduler || class == profile.ClassSleep {
		return Contended
	}
	return 0
}

// Func returns the one object for a recorded function.
func (p *Program) Func(recorded profile.Function) *Func {
	symbol := profile.ParseSymbol(recorded.Name)
	recorded, lastLine := p.correctFile(recorded, symbol)
	name := symbol.String()
	key := [2]string{name, recorded.File}
	if symbol.Nested != "" && recorded.StartLine > 0 && !isWrapper(symbol) && p.Resolver.Owns(recorded) {
		key[0] = strconv.Itoa(recorded.StartLine) // a closure gets a new name wherever its function is inlined
	}
	if fn := p.functions[key]; fn != nil {
		return fn
	}
	fn := &Func{Symbol: symbol, Recorded: recorded, FullName: name, Own: p.Resolver.Owns(recorded), lastLine: lastLine}
	p.functions[key] = fn
	switch {
	case isWrapper(symbol):
		fn.Marks = hidden
	case fn.Own:
		fn.Test = strings.HasSuffix(recorded.File, "_test.go")
		p.hasTests = p.hasTests || fn.Test
	default:
		class := profile.ClassOf(fn.FullName)
		fn.class, fn.Pattern, fn.Marks = 1<<class, p.patterns.Of(fn.FullName, class), marksOf(fn.FullName, class)
	}
	return fn
}

func isWrapper(symbol profile.Symbol) bool {
	return strings.Contains(symbol.Nested, "deferwrap") || strings.Contains(symbol.Nested, "gowrap")
}

// line returns the one object for a line of a function, or nil if that is not the user's.
func (p *Program) line(fn *Func, number int) *Line {
	if !fn.Own {
		return nil
	}
	start := fn.Recorded.StartLine
	if fn.Name != "init" {
		// The compiler gives some instructions line 1, or a line of a function that it inlined.
		number = max(number, start)
	}
	stray := fn.lastLine > 0 && (number > fn.lastLine || number == start)
	if stray {
		number = start
	}
	i, known := slices.BinarySearchFunc(fn.lines, number, func(l *Line, number int) int { return l.Number - number })
	if !known {
		l := &Line{ID: len(p.Lines), Func: fn, Number: number}
		fn.lines, p.Lines = slices.Insert(fn.lines, i, l), append(p.Lines, l)
		if fn.Test && !stray && p.Locate(l).Usable() {
			l.phase = l.pos.File.PhaseAt(l.pos.Line)
		}
	}
	return fn.lines[i]
}

// InRuntime reports whether fn is one that the compiler calls, and no source names.
func (fn *Func) InRuntime() bool {
	return fn.Package == "runtime" || fn.Package == "internal/runtime/maps" || fn.Package == ""
}

// Short returns fn's name without its package's directories, such as proto.Size.
func (fn *Func) Short() string {
	if name := fn.CName(); name != "" {
		return "C." + name
	}
	return report.ShortName(fn.FullName)
}

// CName returns the name of the C function for which cgo wrote fn, or "".
func (fn *Func) CName() string {
	for _, prefix := range []string{"_Cfunc_", "_C2func_"} {
		if name, ok := strings.CutPrefix(fn.Name, prefix); ok {
			return strings.Replace(name, "_CMalloc", "malloc", 1)
		}
	}
	return ""
}

// IsLocker reports whether fn is a method by which a lock is taken or released.
func (fn *Func) IsLocker() bool {
	return fn.Receiver != "" && fn.Nested == "" && slices.Contains([]string{"Lock", "Unlock", "RLock", "RUnlock", "lock", "unlock"}, fn.Name)
}

// IsReadLocker is [Func.IsLocker] for a lock that is taken for reading.
func (fn *Func) IsReadLocker() bool { return fn.Name == "RLock" || fn.Name == "RUnlock" }

// Shares divides a cost among functions. The key nil stands for none.
type Shares map[*Func]float64

// Heaviest returns the functions, heaviest first.
func (s Shares) Heaviest() (funcs []*Func) {
	for fn := range s {
		if fn != nil {
			funcs = append(funcs, fn)
		}
	}
	slices.SortFunc(funcs, func(a, b *Func) int { return cmp.Or(cmp.Compare(s[b], s[a]), cmp.Compare(a.FullName, b.FullName)) })
	return funcs
}

// Of returns a function's part of the whole.
func (s Shares) Of(fn *Func) float64 {
	total := 0.0
	for _, value := range s {
		total += value
	}
	return s[fn] / total
}
