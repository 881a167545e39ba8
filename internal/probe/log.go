package probe

import (
	"context"
	_ "embed"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/variant"
)

//go:embed log.go.txt
var logSource string

// A Mark is a place in the new code that is logged when it is first reached.
type Mark struct {
	Kind     Kind
	Function string // with its package
	File     string
	Line     int
}

// Kind says what a mark stands for.
type Kind int

// The kinds of mark.
const (
	Entry     Kind = iota // of a changed function
	Statement             // a changed one
	Overlap               // two goroutines at once in a changed function that shares state
)

// A Log is a variant whose tests and benchmarks write down which changed code they reach.
type Log struct {
	Variant *variant.Variant
	Marks   []Mark
	// Blind reports that some of the change is in no function's statements.
	Blind bool
	path  string
}

// NewLog plants marks in the new side of a change; those of kind [Overlap] only if asked.
func NewLog(ctx context.Context, set *change.Set, overlaps bool) (*Log, error) {
	pkgs, err := set.Packages(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := set.New.TempDir("probes")
	if err != nil {
		return nil, err
	}
	l := &Log{path: filepath.Join(dir, "reached"), Blind: set.Global || slices.ContainsFunc(pkgs, (*change.Package).EditsData)}
	files := map[string][]byte{}
	for _, pkg := range pkgs {
		var plan Plan
		var sharing []string
		if overlaps {
			sharing = pkg.Sharing(ctx)
		}
		mark := func(kind Kind, site change.Site, call string) {
			plan.Add(site, call, len(l.Marks))
			l.Marks = append(l.Marks, Mark{kind, pkg.Name(site.Func), site.File.Path, site.Lines[0]})
		}
		for _, f := range pkg.Funcs {
			for _, site := range pkg.New.Entries(f.Key) {
				if mark(Entry, site, "_honeReach(%d)"); slices.Contains(sharing, f.Key) {
					mark(Overlap, site, "defer _honeOverlap(%d)()")
				}
			}
		}
		for _, site := range pkg.Statements(pkg.New) {
			mark(Statement, site, "_honeReach(%d)")
		}
		maps.Copy(files, plan.Files())
		fill := strings.NewReplacer("PACKAGE", pkg.New.Name, "COUNT", strconv.Itoa(len(l.Marks)), "LOG", strconv.Quote(l.path))
		files[filepath.Join(pkg.New.Dir, "hone_probes.go")] = []byte(fill.Replace(logSource))
	}
	l.Variant, l.Blind = set.New.With(files), l.Blind || len(l.Marks) == 0
	return l, os.WriteFile(l.path, nil, 0o600)
}

// Take returns the marks that were reached since the last call.
func (l *Log) Take() ([]Mark, error) {
	text, err := os.ReadFile(l.path)
	if err != nil {
		return nil, err
	}
	var reached []Mark
	for field := range strings.FieldsSeq(string(text)) {
		if id, err := strconv.Atoi(field); err == nil && id < len(l.Marks) {
			reached = append(reached, l.Marks[id])
		}
	}
	return reached, os.Truncate(l.path, 0)
}
