package agent

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/hone/hone/internal/linediff"
	"github.com/hone/hone/internal/propose"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant"
)

// parts divides a patch into the pieces that can be dropped one by one.
//
// A hunk with no gain may still be needed: it takes a lock, or keeps sorted what another hunk searches. A proof might
// miss its absence. So hunks stay together if they lie in one declaration, or name the same field, variable or changed function.
type parts struct {
	files []variant.FileChange
	// groups are the pieces, with the one at the finding first.
	groups [][]*hunk
	all    []*hunk
}

// A hunk is a run of changed lines, with the names through which it may depend on another.
type hunk struct {
	linediff.Diff
	file string
	// declares are the declarations that it lies in, and calls and uses what its lines mention.
	declares, calls, uses map[string]bool
	// imports says that it lies among the imports, which follow from the other hunks.
	imports bool
}

func newParts(files []variant.FileChange, hotFile string, hotLine int) *parts {
	p := &parts{files: files}
	for _, file := range files {
		p.all = append(p.all, hunksOf(file)...)
	}
	for _, h := range p.all {
		if h.imports {
			continue
		}
		group := []*hunk{h}
		p.groups = slices.DeleteFunc(p.groups, func(other []*hunk) bool {
			tied := slices.ContainsFunc(other, h.tiedTo)
			if tied {
				group = append(group, other...)
			}
			return tied
		})
		p.groups = append(p.groups, group)
	}
	distance := func(group []*hunk) int {
		least := 1 << 30
		for _, h := range group {
			if h.file == hotFile {
				least = min(least, max(h.Start-hotLine, hotLine-h.End))
			}
		}
		return least
	}
	slices.SortStableFunc(p.groups, func(a, b []*hunk) int { return distance(a) - distance(b) })
	return p
}

func (h *hunk) tiedTo(other *hunk) bool {
	return meet(h.uses, other.uses) || h.needs(other) || other.needs(h)
}

func (h *hunk) needs(other *hunk) bool {
	return meet(h.declares, other.declares) || meet(h.calls, other.declares) || meet(h.uses, other.declares)
}

func meet(a, b map[string]bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(a)), func(name string) bool { return b[name] })
}

// offer returns a proposal like lead for each piece.
func (p *parts) offer(lead propose.Proposal) *propose.Offer {
	offer := new(propose.Offer)
	for range p.groups {
		offer.Proposals = append(offer.Proposals, new(lead))
	}
	offer.Edits = func(chosen []*propose.Proposal) (map[string][]byte, error) {
		var taken []*hunk
		for _, proposal := range chosen {
			taken = append(taken, p.groups[slices.Index(offer.Proposals, proposal)]...)
		}
		return p.with(taken), nil
	}
	return offer
}

// with returns the files that some of the hunks change.
func (p *parts) with(taken []*hunk) map[string][]byte {
	files := map[string][]byte{}
	for _, file := range p.files {
		own := slices.DeleteFunc(slices.Clone(p.all), func(h *hunk) bool { return h.file != file.Path || h.imports })
		chosen := slices.DeleteFunc(slices.Clone(own), func(h *hunk) bool { return !slices.Contains(taken, h) })
		switch len(chosen) {
		case 0:
		case len(own):
			files[file.Path] = file.New
		default:
			files[file.Path] = mendImports(splice(file, chosen), file)
		}
	}
	return files
}

func splice(file variant.FileChange, hunks []*hunk) []byte {
	lines, updated := slices.Collect(bytes.Lines(file.Old)), slices.Collect(bytes.Lines(file.New))
	for _, h := range slices.Backward(hunks) {
		lines = slices.Replace(lines, h.Start, h.End, updated[h.ReplStart:h.ReplEnd]...)
	}
	return bytes.Join(lines, nil)
}

// mendImports gives a part of a file's change the imports that it needs, of those that the whole adds or removes.
func mendImports(text []byte, whole variant.FileChange) []byte {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", text, parser.ParseComments)
	if err != nil {
		return text // the compiler will say why
	}
	old, updated := source.ParseFile(whole.Path, whole.Old).Syntax.Imports, source.ParseFile(whole.Path, whole.New).Syntax.Imports
	mended := false
	for _, spec := range slices.Concat(old, updated) {
		same := func(other *ast.ImportSpec) bool { return other.Path.Value == spec.Path.Value }
		if slices.ContainsFunc(old, same) && slices.ContainsFunc(updated, same) {
			continue
		}
		path, _ := strconv.Unquote(spec.Path.Value)
		alias := ""
		if spec.Name != nil {
			alias = spec.Name.Name
		}
		if qualifies(file, importName(spec)) {
			mended = astutil.AddNamedImport(fset, file, alias, path) || mended
		} else {
			mended = astutil.DeleteNamedImport(fset, file, alias, path) || mended
		}
	}
	var out bytes.Buffer
	if !mended || format.Node(&out, fset, file) != nil {
		return text
	}
	if bytes.Contains(text, []byte("\r\n")) {
		return bytes.ReplaceAll(out.Bytes(), []byte("\n"), []byte("\r\n"))
	}
	return out.Bytes()
}
