package cause

import (
	"cmp"
	"go/ast"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/diagnose/cost"
	"github.com/hone/hone/internal/profile"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
)

// The goroutines of net/http.
const (
	httpReader  = "net/http.(*persistConn).readLoop"
	httpServer  = "net/http.(*conn).serve"
	httpWatcher = "net/http.(*connReader).backgroundRead" // one for each request in progress, whose handler is the real pile
)

// companions count with the goroutine that is started beside them.
var companions = map[string]string{"net/http.(*persistConn).writeLoop": httpReader}

// A starter is a library's function that leaves a goroutine running until the user ends it.
type starter struct {
	calls  string // the names of such functions, or prefixes that end in "*"
	closer string // the method that ends the goroutine
	advice string
}

// starters are keyed by the start of the goroutine's name.
var starters = map[string]starter{
	httpReader: {"Get Head Post PostForm Do", "Close",
		"They are HTTP responses whose bodies were never closed. Close resp.Body on every path, even if it is not read."},
	httpServer: {"ListenAndServe* Serve ServeTLS", "",
		"They are connections that clients leave open. Set the server's IdleTimeout and ReadHeaderTimeout."},
	"database/sql.(*DB).connection": {"Open OpenDB", "Close", "Each is a pool of connections. Open the database once, and share it."},
	"database/sql.(*Rows).awaitDone": {"Query QueryContext", "Close",
		"Each is a result that was never closed, and holds a connection. Defer rows.Close."},
	"database/sql.(*Tx).awaitDone": {"Begin BeginTx", "Rollback",
		"Each is a transaction that never ended, and holds a connection. Defer tx.Rollback."},
	"context.(*cancelCtx).propagateCancel": {"WithCancel* WithTimeout* WithDeadline*", "cancel", "Each is a context that was never canceled. Defer its cancel function."},
	"os/exec.(*Cmd).":                      {"Start", "Wait", "Each belongs to a command that nobody waited for. Call Wait."},
}

// starterOf returns what starts a pile. For an unknown library, that is the function with the go statement or a constructor.
func (g *pile) starterOf() starter {
	for prefix, s := range starters {
		if !strings.HasPrefix(g.pileKey.root, prefix) {
			continue
		}
		if g.idle {
			s.closer, s.advice = "", "They are idle connections that no request reuses, as when each makes its own http.Transport. Share one, and set its IdleConnTimeout."
		}
		return s
	}
	s := starter{calls: "New* Open* Dial* Start*", closer: "Close", advice: "Make one and share it, or close or stop each when its work is done."}
	if by := g.creator.Func; by != nil && ast.IsExported(by.Name) {
		s.calls = by.Name
	} else if g.root.Nested != "" && ast.IsExported(g.root.Name) {
		s.calls = g.root.Name
	}
	return s
}

// placeLibrary puts a finding about goroutines that run none of the user's code at the line that led to their start.
// It returns what to say of them.
func (g *pile) placeLibrary(f *report.Finding, p *cost.Program, w *cost.Workload) string {
	s, what := g.starterOf(), "run "+report.ShortName(g.pileKey.root)
	f.Advice = s.advice
	if line := cmp.Or(g.start, g.originIn(p, w)); line != nil {
		f.Place(p.Location(line, 0))
		return what + " for this line"
	}
	calls := s.callsIn(p, g.root.Package)
	if len(calls) == 0 {
		f.Function, f.File, f.Line = g.pileKey.root, p.Resolver.ShortPath(g.root.Recorded), g.root.Recorded.StartLine
		return what
	}
	f.Place(calls[0])
	for _, call := range calls[1:min(len(calls), maxRelated)] {
		f.Related = append(f.Related, noted(call, "may start them too", 0))
	}
	return what + " for calls such as this one"
}

// originIn returns the line that an execution trace saw start most of the pile's goroutines, or nil.
// Where connections are reused, those that are lost are the ones that must be dialed again.
func (g *pile) originIn(p *cost.Program, w *cost.Workload) *cost.Line {
	recorded := w.Profile(profile.Origins)
	if recorded == nil {
		return nil
	}
	stacks, counts := p.Stacks(recorded), map[*cost.Line]float64{}
	for sample := range recorded.Len() {
		started, origin := splitAt(slices.Collect(stacks.Frames(sample)), profile.GoStatement)
		if line := firstHop(origin).Line; line != nil && len(started) > 0 && started[0].Func.FullName == g.pileKey.root {
			counts[line] += float64(recorded.Value(sample, 0))
		}
	}
	if len(counts) == 0 {
		return nil
	}
	return heaviestLines(counts)[0]
}

// callsIn finds the calls of a starter in the user's packages that the profiles mention. If some are in functions
// that never call the closer, it returns only those.
func (s starter) callsIn(p *cost.Program, library string) []report.Location {
	var closed, unclosed []report.Location
	seen := map[string]bool{}
	for _, line := range p.Lines {
		if seen[line.Func.Package] {
			continue
		}
		seen[line.Func.Package] = true
		for file := range p.FilesBeside(line.Func.Recorded) {
			for n := range ast.Preorder(file.Syntax) {
				call, ok := n.(*ast.CallExpr)
				if !ok || strings.HasSuffix(file.Path, "_test.go") || !s.matches(call, file.Syntax, library) {
					continue
				}
				decl := file.DeclAt(file.Line(call.Pos()))
				if decl == nil {
					continue
				}
				at := p.LocationIn(source.FuncIDOfDecl(line.Func.Package, decl).String(), file.Path, file.Line(call.Pos()))
				if callsNamed(decl, s.closer) {
					closed = append(closed, at)
				} else {
					unclosed = append(unclosed, at)
				}
			}
		}
	}
	if unclosed != nil {
		return unclosed
	}
	return closed
}

// matches goes by syntax, as code that uses no CPU has not been type-checked. A method counts if its receiver is
// named as such values usually are.
func (s starter) matches(call *ast.CallExpr, file *ast.File, library string) bool {
	selector, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || !slices.ContainsFunc(strings.Fields(s.calls), func(pattern string) bool {
		matched, _ := path.Match(pattern, selector.Sel.Name) // names are no bad patterns
		return matched
	}) {
		return false
	}
	receiver := types.ExprString(selector.X)
	for _, spec := range file.Imports {
		if spec.Path.Value == strconv.Quote(library) && (spec.Name != nil && spec.Name.Name == receiver || report.ShortName(library+".F") == receiver+".F") {
			return true
		}
	}
	receiver = strings.ToLower(receiver)
	return slices.ContainsFunc(strings.Fields(receiverNames[library]), func(name string) bool { return strings.HasSuffix(receiver, name) })
}

var receiverNames = map[string]string{"net/http": "client server srv", "database/sql": "db tx conn stmt", "os/exec": "cmd"}

func callsNamed(decl *ast.FuncDecl, name string) bool {
	for n := range ast.Preorder(decl) {
		if call, ok := n.(*ast.CallExpr); ok && name != "" && source.CalledName(call) == name {
			return true
		}
	}
	return false
}
