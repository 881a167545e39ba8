package rule

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Apply makes the edits of the sites, which must come from one analysis of the files that read
// returns, and gives the new contents of the files that change. A site that overlaps an earlier
// one is returned as waiting; a blocked site is passed over.
func Apply(read func(path string) ([]byte, error), sites []Site) (files map[string][]byte, waiting []Site, err error) {
	var accepted []Site
	for _, s := range sites {
		switch {
		case s.patch == nil:
		case slices.ContainsFunc(accepted, s.Overlaps):
			waiting = append(waiting, s)
		default:
			accepted = append(append(accepted, s), s.others...)
		}
	}
	// Names are handed out from the top, whatever the order of the sites.
	slices.SortStableFunc(accepted, func(a, b Site) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	plan := plan{sites: accepted, files: map[string]*filePlan{}, helpers: map[string]string{}}
	for _, s := range accepted {
		plan.add(s)
	}
	files = map[string][]byte{}
	for path, f := range plan.files {
		original, err := read(path)
		if err != nil {
			return nil, nil, err
		}
		if len(original) != f.size {
			return nil, nil, fmt.Errorf("%s has changed since it was analyzed", path)
		}
		if files[path], err = tidy(original, f.spliced(original), f.imports); err != nil {
			return nil, nil, fmt.Errorf("rewriting %s: %w", path, err)
		}
	}
	return files, waiting, nil
}

// Overlaps reports whether the two sites cannot be applied in the same round.
func (s Site) Overlaps(other Site) bool {
	switch {
	case s.patch == nil || other.patch == nil:
		return false
	case slices.ContainsFunc(s.others, other.Overlaps), slices.ContainsFunc(other.others, s.Overlaps):
		return true
	case s.File != other.File:
		return false
	}
	return s.patch == other.patch || intersect(s.patch.splices, other.patch.splices) ||
		intersect(s.patch.claims, other.patch.splices) || intersect(s.patch.splices, other.patch.claims)
}

func intersect(these, those []splice) bool {
	for _, a := range these {
		for _, b := range those {
			samePoint := a == splice{b.start, b.start, a.text, inline} && b == splice{a.start, a.start, b.text, inline}
			if samePoint || a.start < b.end && b.start < a.end {
				return true
			}
		}
	}
	return false
}

// A plan gathers the edits of sites that go together, and settles their new names.
type plan struct {
	sites   []Site
	files   map[string]*filePlan
	helpers map[string]string // names by key
	given   []givenName
}

type givenName struct {
	freshName
	name, file string
}

type filePlan struct {
	size    int
	splices []splice
	imports []importSpec
	helpers []string
}

func (p *plan) add(s Site) {
	f := p.files[s.File]
	if f == nil {
		f = &filePlan{size: s.patch.size}
		p.files[s.File] = f
	}
	var names []string // placeholders, each followed by its name
	for _, h := range s.patch.helpers {
		if p.helpers[h.key] == "" {
			p.helpers[h.key] = p.choose(h.name, s, p.usersOf(h))
			source := strings.ReplaceAll(h.source, h.name.placeholder, p.helpers[h.key])
			if h.name.global {
				f.helpers = append(f.helpers, source)
			} else {
				f.splices = append(f.splices, splice{h.offset, h.offset, source, declaration})
			}
			f.imports = append(f.imports, h.imports...)
		}
		names = append(names, h.name.placeholder, p.helpers[h.key])
	}
	for _, n := range s.patch.names {
		names = append(names, n.placeholder, p.choose(n, s, []Site{s}))
	}
	named := strings.NewReplacer(names...)
	for _, sp := range s.patch.splices {
		sp.text = named.Replace(sp.text)
		f.splices = append(f.splices, sp)
	}
	f.imports = append(f.imports, s.patch.imports...)
}

func (p *plan) usersOf(h helper) []Site {
	return slices.DeleteFunc(slices.Clone(p.sites), func(s Site) bool {
		return !slices.ContainsFunc(s.patch.helpers, func(other helper) bool { return other.key == h.key })
	})
}

// choose gives s the first name that is free for all the users.
func (p *plan) choose(n freshName, s Site, users []Site) string {
	for i := 0; ; i++ {
		name := numbered(n.wishes[0], i-len(n.wishes)+2)
		if i < len(n.wishes) {
			name = n.wishes[i]
		}
		if !p.clashes(name, s, n) && !slices.ContainsFunc(users, func(user Site) bool { return user.patch.taken(name) }) {
			p.given = append(p.given, givenName{n, name, s.File})
			return name
		}
	}
}

func (p *plan) clashes(name string, s Site, n freshName) bool {
	for _, other := range p.sites {
		if other.Package == s.Package && slices.ContainsFunc(other.patch.imports, func(i importSpec) bool { return i.name == name }) {
			return true
		}
	}
	return slices.ContainsFunc(p.given, func(g givenName) bool {
		nested := g.file == s.File && g.block.start < n.block.end && n.block.start < g.block.end
		inReach := n.global || g.global || nested
		return g.name == name && filepath.Dir(g.file) == filepath.Dir(s.File) && inReach
	})
}

func (f *filePlan) spliced(original []byte) []byte {
	slices.SortStableFunc(f.splices, func(a, b splice) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end), cmp.Compare(a.order, b.order))
	})
	var out []byte
	done := 0
	for _, s := range f.splices {
		out = append(out, original[done:max(done, s.start)]...)
		out = append(out, s.text...)
		done = max(done, s.end)
		if s.text == "" && s.start < s.end {
			out, done = dropEmptyLine(out, original, done)
		}
	}
	out = append(out, original[done:]...)
	for _, source := range f.helpers {
		out = append(out, "\n"+source+"\n"...)
	}
	return out
}

// dropEmptyLine removes the line that a deletion has left empty, if it has.
func dropEmptyLine(out, original []byte, done int) ([]byte, int) {
	before := bytes.TrimRight(out, " \t")
	after := bytes.TrimLeft(original[done:], " \t\r")
	if !bytes.HasSuffix(before, []byte("\n")) || !bytes.HasPrefix(after, []byte("\n")) {
		return out, done
	}
	after = after[1:]
	// Nor should a block now begin with a blank line.
	if rest := bytes.TrimLeft(after, "\r"); bytes.HasSuffix(bytes.TrimSpace(before), []byte("{")) && bytes.HasPrefix(rest, []byte("\n")) {
		after = rest[1:]
	}
	return before, len(original) - len(after)
}
