package prove

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"go/ast"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/variant"
)

// The go command's own coverage ignores overlays, so hone plants probes of its
// own, in the changed code only. A binary with probes is never timed.
//
//go:embed probe.go.txt
var probeRuntime string

// A probe is a place in the new code that reports when it is reached.
type probe struct {
	kind     probeKind
	function string // with its package
	file     string
	line     int
}

type probeKind int

const (
	atEntry     probeKind = iota // of a changed function
	atStatement                  // a changed one
	atOverlap                    // two goroutines at once in a changed function that shares state
)

// probed is a variant with probes.
type probed struct {
	*variant.Variant
	probes []probe
	log    string
	// blind means that some of the change has no probe.
	blind bool
}

func (t *trial) withProbes() (*probed, error) {
	if t.probed != nil {
		return t.probed, nil
	}
	dir, err := t.New.TempDir("probes")
	if err != nil {
		return nil, err
	}
	p := &probed{log: filepath.Join(dir, "reached"), blind: t.plan.opaque || altersDeclarations(t.plan.code)}
	files := map[string][]byte{}
	hosts := map[*gocmd.Package]bool{}
	for _, change := range t.plan.code {
		if change.New != nil {
			files[change.Path], hosts[change.pkg] = p.plant(change, t.sharedState(change)), true
		}
	}
	for pkg := range hosts {
		fill := strings.NewReplacer("PACKAGE", pkg.Name, "COUNT", strconv.Itoa(len(p.probes)), "LOG", strconv.Quote(p.log))
		files[filepath.Join(pkg.Dir, "hone_probes.go")] = []byte(fill.Replace(probeRuntime))
	}
	p.Variant = t.New.With(files)
	t.probed, t.temporary = p, append(t.temporary, p.Variant)
	return p, nil
}

// plant returns the new file with probes in its changed functions. Lines keep their numbers.
func (p *probed) plant(change codeChange, shares func(parsed, *ast.FuncDecl) bool) []byte {
	type insertion struct {
		offset int
		text   string
	}
	var insertions []insertion
	file, lines := parse(change.New), change.Lines()
	for _, fn := range changedFuncs(change.FileChange, file) {
		add := func(kind probeKind, format string, offset, line int) {
			insertions = append(insertions, insertion{offset, fmt.Sprintf(format, len(p.probes))})
			p.probes = append(p.probes, probe{kind, change.pkg.ImportPath + "." + funcName(fn), change.Path, line})
		}
		entry := file.offset(fn.Body.Lbrace) + 1
		add(atEntry, "_honeReach(%d);", entry, file.line(fn.Pos()))
		if shares(file, fn) {
			add(atOverlap, "defer _honeOverlap(%d)();", entry, file.line(fn.Pos()))
		}
		for _, stmt := range statements(fn.Body) {
			first, last := file.line(stmt.Pos()), file.line(headEnd(stmt))
			if i, _ := slices.BinarySearch(lines, first); i < len(lines) && lines[i] <= last {
				add(atStatement, "_honeReach(%d);", file.offset(stmt.Pos()), lines[i])
			}
		}
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	var out []byte
	done := 0
	for _, in := range insertions {
		out = append(append(out, change.New[done:in.offset]...), in.text...)
		done = in.offset
	}
	return append(out, change.New[done:]...)
}

// changedFuncs returns the functions of the new file in which a line was added, changed or removed.
func changedFuncs(change variant.FileChange, file parsed) []*ast.FuncDecl {
	before := map[string]bool{}
	if change.Old != nil {
		old := parse(change.Old)
		for _, fn := range old.funcs() {
			before[old.text(fn)] = true
		}
	}
	return slices.DeleteFunc(file.funcs(), func(fn *ast.FuncDecl) bool { return fn.Body == nil || before[file.text(fn)] })
}

// statements returns all the statements that stand in a list, where another can go before them.
func statements(body *ast.BlockStmt) []ast.Stmt {
	var all []ast.Stmt
	for node := range ast.Preorder(body) {
		switch node := node.(type) {
		case *ast.BlockStmt:
			all = append(all, node.List...)
		case *ast.CaseClause:
			all = append(all, node.Body...)
		case *ast.CommClause:
			all = append(all, node.Body...)
		}
	}
	return slices.DeleteFunc(all, func(stmt ast.Stmt) bool {
		switch stmt.(type) {
		case *ast.CaseClause, *ast.CommClause, *ast.LabeledStmt, *ast.EmptyStmt:
			return true
		}
		return false
	})
}

// take returns the probes that were reached since the last call.
func (p *probed) take() ([]probe, error) {
	log, err := os.ReadFile(p.log)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var reached []probe
	for field := range strings.FieldsSeq(string(log)) {
		if id, err := strconv.Atoi(field); err == nil && id < len(p.probes) {
			reached = append(reached, p.probes[id])
		}
	}
	return reached, os.Remove(p.log)
}
