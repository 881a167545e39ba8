package diagnose

import (
	"slices"
	"strings"

	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

// An atlas gives one identity to each function, and to each of the user's lines, across all profiles.
type atlas struct {
	tree      *source.Tree
	resolver  *source.Resolver
	uses      useIndex
	functions map[[2]string]*function     // by name and file
	homes     map[string]profile.Function // one of the user's functions for each package, which shows where that is
	lines     []*line                     // by id
	hasTests  bool
}

// A function is all the instantiations of one function.
type function struct {
	recorded profile.Function
	symbol   profile.Symbol
	name     string // without type arguments
	own      bool
	test     bool // in one of the user's test files
	class    profile.ClassSet
	use      *use
	role     role
	lines    []*line // by number
	lastLine int     // set if it is known to have lines from another file
}

func (fn *function) takesInterfaces() bool {
	return fn.use != nil && (fn.symbol.Package == "fmt" || fn.use == useLog || fn.use.cause == report.Reflection)
}

// A role marks a function that says something about the whole of a stack that it is on.
type role uint16

const (
	roleProfiler  role = 1 << iota // taking profiles
	roleMain                       // the main goroutine, which runs init and TestMain but never a benchmark
	roleParked                     // waiting, in a wall-clock or goroutine profile
	roleBuffer                     // a buffer that spares system calls
	roleGrowth                     // getting more memory for a slice or a buffer
	rolePool                       // taking an object from a sync.Pool
	roleContended                  // spinning for a lock, or passing something to a goroutine that waited for it
	roleParallel                   // the goroutines of a parallel benchmark
	rolePipe                       // a net.Pipe, which stands in for a socket
	roleHidden                     // an artifact of sampling or a wrapper of the compiler's, to be passed over
)

// A line is a line of the user's code, as it was recorded.
type line struct {
	id       int
	fn       *function
	number   int
	callee   *function // one that it was seen to call, which helps to find it in changed source
	boxesFor *function // one that it calls which takes its operands as interfaces
	phase    source.Phase
	pos      *source.Position // found on first use
}

// A frame is a function on a stack, with its line if it is the user's.
type frame struct {
	fn   *function
	line *line
}

// A view is a profile whose frames have been looked up in an atlas.
type view struct {
	*profile.Profile
	frames [][]frame // by location, innermost first
}

func newAtlas(tree *source.Tree, profiles []*profile.Profile) *atlas {
	var all []profile.Function
	for _, p := range profiles {
		all = append(all, p.Functions...)
	}
	a := &atlas{tree: tree, resolver: tree.Resolve(all), uses: newUseIndex(), functions: map[[2]string]*function{}}
	a.findHomes(all)
	return a
}

func (a *atlas) view(p *profile.Profile) *view {
	functions := make([]*function, len(p.Functions))
	for i, fn := range p.Functions {
		functions[i] = a.function(fn)
	}
	v := &view{p, make([][]frame, len(p.Locations))}
	all := make([]frame, 0, len(p.Locations))
	for i, location := range p.Locations {
		start := len(all)
		for _, f := range location.Frames {
			if fn := functions[f.Function]; fn.role&roleHidden == 0 {
				all = append(all, frame{fn, a.line(fn, f.Line)})
			}
		}
		v.frames[i] = all[start:len(all):len(all)]
	}
	return v
}

func (a *atlas) function(recorded profile.Function) *function {
	symbol := profile.ParseSymbol(recorded.Name)
	recorded, lastLine := a.refile(recorded, symbol)
	key := [2]string{symbol.String(), recorded.File}
	if fn := a.functions[key]; fn != nil {
		return fn
	}
	fn := &function{recorded: recorded, symbol: symbol, name: key[0], own: a.resolver.Owns(recorded), lastLine: lastLine}
	a.functions[key] = fn
	if strings.Contains(symbol.Nested, "deferwrap") || strings.Contains(symbol.Nested, "gowrap") {
		fn.role = roleHidden
		return fn
	}
	if fn.own {
		fn.test = strings.HasSuffix(recorded.File, "_test.go")
		a.hasTests = a.hasTests || fn.test
		return fn
	}
	class := profile.ClassOf(fn.name)
	fn.class, fn.use, fn.role = 1<<class, a.uses.find(fn.name, class), roleOf(fn.name)
	return fn
}

func roleOf(name string) role {
	switch name {
	case "runtime.main":
		return roleMain
	case "runtime.asyncPreempt", "runtime.asyncPreempt2", "runtime.goexit":
		return roleHidden
	case "runtime.gopark", "runtime.goparkunlock", "runtime.notetsleepg", "runtime.sigNoteSleep":
		return roleParked
	case "bufio.(*Writer).Flush", "bufio.(*Reader).fill", "bufio.(*Reader).Read", "bufio.(*Scanner).Scan", "io.ReadAll", "io.Copy", "os.ReadFile":
		return roleBuffer
	case "runtime.growslice", "runtime.makeslice", "runtime.mallocgc", "bytes.growSlice", "strings.(*Builder).grow":
		return roleGrowth
	case "runtime.procyield", "runtime.goready", "runtime.send", "runtime.recv", "runtime.semacquire1", "runtime.semrelease1":
		return roleContended
	case "testing.(*B).RunParallel.func1":
		return roleParallel
	case "net.(*pipe).Read", "net.(*pipe).Write":
		return rolePipe
	case "sync.(*Pool).Get":
		return rolePool
	case "runtime/pprof.Do", "runtime/pprof.lostProfileEvent":
		return 0
	}
	for _, prefix := range []string{"runtime/pprof.", "net/http/pprof.", "runtime/trace.St", "github.com/felixge/fgprof."} {
		if strings.HasPrefix(name, prefix) {
			return roleProfiler
		}
	}
	return 0
}

func (a *atlas) line(fn *function, number int32) *line {
	if !fn.own {
		return nil
	}
	if fn.symbol.Name != "init" {
		// The compiler gives some instructions line 1, or a line of a function that it inlined.
		number = max(number, int32(fn.recorded.StartLine))
	}
	stray := fn.lastLine > 0 && (int(number) > fn.lastLine || int(number) == fn.recorded.StartLine)
	if stray {
		number = int32(fn.recorded.StartLine)
	}
	i, known := slices.BinarySearchFunc(fn.lines, int(number), func(l *line, number int) int { return l.number - number })
	if !known {
		l := &line{id: len(a.lines), fn: fn, number: int(number)}
		fn.lines, a.lines = slices.Insert(fn.lines, i, l), append(a.lines, l)
		if fn.test && !stray {
			if pos := a.locate(l); pos.Usable() {
				l.phase = pos.File.PhaseAt(pos.Line)
			}
		}
	}
	return fn.lines[i]
}

// locate finds a line in the source at hand.
func (a *atlas) locate(l *line) source.Position {
	if l.pos == nil {
		callee := ""
		if l.callee != nil && l.callee.symbol.Nested == "" && l.callee.symbol.Package != "runtime" {
			callee = l.callee.symbol.Name
		}
		l.pos = new(a.resolver.Locate(l.fn.recorded, l.number, callee))
	}
	return *l.pos
}

// A hop is one of the user's lines on a stack, and what it was calling. The callee is nil at the leaf.
type hop struct {
	line   *line
	callee *function
}

// hops appends the user's lines of a sample to buf, innermost first.
func (v *view) hops(sample int, buf []hop) []hop {
	var callee, body *function
	for _, location := range v.Stack(sample) {
		for _, f := range v.frames[location] {
			switch {
			case body != nil:
				// The body of a loop over a function stands for the function around it, so the iterator is passed over.
				if f.fn.recorded.File == body.recorded.File && f.fn.symbol.Name == body.symbol.Name && !isLoopBody(f.fn) {
					body = nil
				}
			case f.line != nil:
				buf = append(buf, hop{f.line, callee})
				if isLoopBody(f.fn) {
					body = f.fn
				}
			}
			callee = f.fn
		}
	}
	return buf
}

func isLoopBody(fn *function) bool {
	return fn.symbol.Nested != "" && strings.Contains(fn.symbol.Nested, "-range")
}

// nameBeside returns a function's name as one would say it in another's package.
func nameBeside(name string, other *function) string {
	if local, ok := strings.CutPrefix(name, other.symbol.Package+"."); ok {
		return local
	}
	return shortName(name)
}

// shortName returns a function's name without its package's directories: proto.Size.
func shortName(name string) string {
	pkg := profile.PackageOf(name)
	dir := pkg[:strings.LastIndexByte(pkg, '/')+1]
	if base := pkg[len(dir):]; dir != "" && len(base) > 1 && base[0] == 'v' && strings.Trim(base[1:], "0123456789") == "" {
		parent := strings.TrimSuffix(dir, "/")
		return parent[strings.LastIndexByte(parent, '/')+1:] + strings.TrimPrefix(name, pkg)
	}
	return strings.TrimPrefix(name, dir)
}
