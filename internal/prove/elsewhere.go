package prove

import (
	"bytes"
	"context"
	"go/ast"
	gobuild "go/build"
	"go/build/constraint"
	"go/types"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/behavior"
	"github.com/hone/hone/internal/change"
	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// maxElsewhere is how many build tags, and how many importers, are tried.
const maxElsewhere = 3

// compareElsewhere looks for differences that the changed packages, as they are built here, cannot show: under
// another build tag, and in an importer that relies on a result's capacity. What it cannot build, it leaves.
func (t *trial) compareElsewhere(ctx context.Context, deadline time.Time) {
	compare := func(old, updated *variant.Variant, packages []string, note string) {
		late, _ := within(ctx, deadline, func(ctx context.Context) error {
			set, err := change.Read(ctx, old, updated, packages)
			if err != nil {
				return err
			}
			opts := t.behaviorOptions(time.Until(deadline))
			opts.Packages = packages
			result, err := behavior.Compare(ctx, set, opts)
			if err != nil {
				return err
			}
			for _, d := range result.Differences {
				d.Input += note
				t.differences = append(t.differences, d)
			}
			return nil
		})
		if late || time.Now().After(deadline) {
			t.late("the time ran out before behavior was compared under other tags and in importers: raise -budget")
		}
	}
	for _, tag := range t.twinTags() {
		compare(withTag(t.Old, tag), withTag(t.New, tag), t.change.Rebuilt, " // with -tags "+tag)
	}
	if files, importers := t.appendingCallers(ctx); importers != nil {
		compare(t.Old, t.New.With(files), importers, "")
	}
}

func withTag(v *variant.Variant, tag string) *variant.Variant {
	tags := "-tags="
	for _, flag := range slices.Concat(strings.Fields(v.Getenv("GOFLAGS")), v.Flags()) {
		if strings.HasPrefix(flag, "-tags=") {
			tags = flag + "," // the last one counts
		}
	}
	return v.WithFlags(tags + tag)
}

func (t *trial) parse(pkg *gocmd.Package, names []string) (files []*source.File) {
	for _, name := range names {
		path := filepath.Join(pkg.Dir, name)
		if content, err := t.New.ReadFile(path); err == nil && !change.IsTest(path) {
			files = append(files, source.ParseFile(path, content))
		}
	}
	return files
}

func declaredFuncs(files ...*source.File) (names []string) {
	for _, file := range files {
		for _, decl := range file.Syntax.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.Name != "init" && fn.Name.Name != "main" {
				names = append(names, source.DeclaredName(fn))
			}
		}
	}
	return names
}

// twinTags returns the tags that give a function of a changed package another body.
func (t *trial) twinTags() (tags []string) {
	for _, path := range change.Compiled(t.change.After, t.change.Rebuilt...) {
		pkg := t.change.After[path]
		if len(pkg.IgnoredGoFiles) == 0 {
			continue
		}
		compiled := declaredFuncs(t.parse(pkg, pkg.GoFiles)...)
		for _, file := range t.parse(pkg, pkg.IgnoredGoFiles) {
			isTwin := slices.ContainsFunc(declaredFuncs(file), func(name string) bool { return slices.Contains(compiled, name) })
			if tag := tagOf(file); isTwin && tag != "" && !slices.Contains(tags, tag) {
				tags = append(tags, tag)
			}
		}
	}
	return tags[:min(len(tags), maxElsewhere)]
}

// tagOf returns a tag of the user's own that is enough to have a file built here, or "".
func tagOf(file *source.File) (found string) {
	here := gobuild.Default
	here.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file.Content)), nil }
	for line := range strings.Lines(string(file.Content)) {
		expr, err := constraint.Parse(strings.TrimSpace(line))
		if err != nil {
			continue
		}
		expr.Eval(func(tag string) bool { // it visits every tag
			here.BuildTags = []string{tag}
			if builds, _ := here.MatchFile("", filepath.Base(file.Path)); builds && isUsersTag(tag) {
				found = tag
			}
			return false
		})
	}
	return found
}

func isUsersTag(tag string) bool {
	// Only a system's or a processor's name keeps a file of that suffix from being built.
	plain := source.BuildsEverywhere("p_" + tag + ".go")
	reserved := []string{"ignore", "unix", "cgo", "gc", "gccgo", "tinygo", "race", "msan", "asan"}
	return plain && !strings.Contains(tag, ".") && !slices.Contains(reserved, tag)
}

// appendingCallers touches the functions of importers that call a changed function which returns a slice, and append.
// Spare capacity is no difference in itself, but two appends to one result then overwrite each other.
func (t *trial) appendingCallers(ctx context.Context) (files map[string][]byte, importers []string) {
	typed, _ := t.change.Packages(ctx) // they have been loaded by now
	files = map[string][]byte{}
	for _, pkg := range typed {
		calls := sliceMakers(pkg)
		if calls == nil || pkg.New.Module == nil {
			continue
		}
		listed, _ := change.List(ctx, t.New, []string{filepath.Join(pkg.New.Module.Dir, "...")})
		for _, path := range slices.Sorted(maps.Keys(listed)) {
			if user := listed[path]; user.DepOnly || t.change.Rebuilds(path) || !slices.Contains(user.Imports, pkg.New.PkgPath) || len(importers) == maxElsewhere {
				continue
			}
			for _, file := range t.parse(listed[path], listed[path].GoFiles) {
				content, touched := change.Touch(file, func(fn *ast.FuncDecl) bool {
					has := func(text string) bool { return bytes.Contains(file.Source(fn), []byte(text)) }
					return has("append(") && slices.ContainsFunc(calls, has)
				})
				if touched {
					files[file.Path], importers = content, slices.Compact(append(importers, path))
				}
			}
		}
	}
	return files, importers
}

// sliceMakers returns how a call begins, such as ".Fields(", of each exported function that a change reaches and that returns a slice.
func sliceMakers(pkg *change.Package) (calls []string) {
	targets := pkg.Targets()
	for name, object := range pkg.New.TypesInfo.Defs {
		fn, ok := object.(*types.Func)
		if !ok || !fn.Exported() || !slices.Contains(targets, source.FuncIDOf(fn).Selector()) {
			continue
		}
		for result := range fn.Signature().Results().Variables() {
			if _, ok := result.Type().Underlying().(*types.Slice); ok {
				calls = append(calls, "."+name.Name+"(")
			}
		}
	}
	return calls
}
