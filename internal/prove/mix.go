package prove

import (
	"context"
	"errors"
	"go/ast"
	"go/token"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/report"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
	"github.com/hone/hone/internal/workload"
)

// A mix is one side's code under the other side's tests of a package, less what does not compile
// that way. One test of a renamed helper thus does not take all the others with it.
type mix struct {
	*variant.Variant                   // nil if nothing could be saved
	pruned           map[string][]byte // the test files that lost something
	lost             []string          // the tests and benchmarks among that
}

// maxPrunings bounds the rounds of compiling. The compiler names ten errors in each.
const maxPrunings = 40

var (
	// errorInTest matches a compiler's message. An overlaid file has a number before its name.
	errorInTest = regexp.MustCompile(`(?m)^(?:\S.*[/\\])?(\d+-)?([^\s/\\]+_test\.go):(\d+):`)
	runnable    = regexp.MustCompile(`^(Test|Benchmark|Fuzz|Example)`)
)

func (t *trial) mix(ctx context.Context, code, tests *variant.Variant, pkg *gocmd.Package) (*mix, error) {
	m := &mix{Variant: t.change.Mix(code, tests), pruned: map[string][]byte{}}
	for range maxPrunings {
		t.temporary = append(t.temporary, m.Variant)
		_, err := t.binaries.get(ctx, m.Variant, pkg, build{})
		if err == nil || hasNoTests(err) {
			return m, nil
		}
		if !workload.IsBuildFailure(err) {
			return nil, err
		}
		if !m.prune(pkg.Dir, err.Error()) {
			break
		}
	}
	return &mix{}, nil
}

func hasNoTests(err error) bool {
	e, ok := errors.AsType[*report.Error](err)
	return ok && e.Code == "no-tests"
}

// prune blanks the declarations of which the compiler complains, and reports whether there were any.
func (m *mix) prune(dir, complaints string) bool {
	files := map[string][]byte{}
	for _, match := range errorInTest.FindAllStringSubmatch(complaints, -1) {
		path := filepath.Join(dir, match[2])
		content, err := m.ReadFile(path)
		if err != nil {
			continue
		}
		line, _ := strconv.Atoi(match[3])
		file := source.ParseFile(path, content)
		node := declarationAt(file, line)
		if node == nil {
			continue
		}
		if fn, ok := node.(*ast.FuncDecl); ok && runnable.MatchString(fn.Name.Name) && !slices.Contains(m.lost, fn.Name.Name) {
			m.lost = append(m.lost, fn.Name.Name)
		}
		if files[path] == nil {
			files[path] = slices.Clone(content)
		}
		blank(files[path], file, node)
	}
	m.Variant = m.With(files)
	maps.Copy(m.pruned, files)
	return len(files) > 0
}

// declarationAt returns the least that can be removed around a line. Constants go by the group, for iota's sake.
func declarationAt(file *source.File, line int) ast.Node {
	for _, decl := range file.Syntax.Decls {
		if group, ok := decl.(*ast.GenDecl); ok && group.Lparen.IsValid() && group.Tok != token.CONST {
			if i := slices.IndexFunc(group.Specs, func(spec ast.Spec) bool { return file.Covers(spec, line) }); i >= 0 {
				return group.Specs[i]
			}
		} else if file.Covers(decl, line) {
			return decl
		}
	}
	return nil
}

// blank overwrites a node of file, and its comment, in a copy of the content. No line moves.
func blank(content []byte, file *source.File, node ast.Node) {
	start := node.Pos()
	for n := range ast.Preorder(node) {
		start = min(start, n.Pos()) // the comment comes first, and may be a //go:embed
	}
	for i := file.Offset(start); i < file.Offset(node.End()); i++ {
		if !strings.ContainsRune("\r\n", rune(content[i])) {
			content[i] = ' '
		}
	}
}
