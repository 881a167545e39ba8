package heap

import (
	"strings"

	"github.com/hone/hone/internal/profile"
)

// element is the step into any of a collection's keys or values.
const element = "[...]"

// A path leads from a variable to some memory, as in main.sessions.byUser[...].history.
type path struct {
	parent *path
	step   string
	via    string // the struct type of which step is a field
	depth  int
	// links says that the step leads on through a list or a tree, which makes it a collection too.
	links bool
	// objects counts those that are reached here, or further on before the next collection.
	objects int
	// foreign says that the path starts in the standard library, or at no known variable. It starts afresh at the
	// first value of another package's type, which is what the user will recognize.
	foreign  bool
	children map[[2]string]*path
}

// child returns the path with one more step. A path that comes round to a field again, as in a list or a tree, goes no further.
func (p *path) child(step, via string) *path {
	const deepest = 12
	key := [2]string{step, via}
	if c := p.children[key]; c != nil {
		return c
	}
	c := &path{parent: p, step: step, via: via, depth: p.depth + 1, foreign: p.foreign}
	for above := p; above != nil; above = above.parent {
		if above.step == step && above.via == via && (via != "" || above == p) {
			c, above.links = above, via != ""
		}
	}
	if c.depth > deepest {
		c = p
	}
	if p.children == nil {
		p.children = map[[2]string]*path{}
	}
	p.children[key] = c
	return c
}

func (p *path) isCollection() bool { return p.step == element || p.links }

func (p *path) String() string {
	if p.parent == nil {
		return p.step
	}
	before := p.parent.String()
	if p.isCollection() {
		return strings.TrimSuffix(before, element) + element
	}
	return before + p.step
}

// count notes an object that p leads to.
func (p *path) count() {
	for ; p != nil; p = p.parent {
		if p.objects++; p.isCollection() {
			return
		}
	}
}

// holder returns the path as far as the collection that has grown: the first that is not small beside a later one,
// as a table of routes or of shards is.
func (p *path) holder() string {
	const small = 20
	holder, most := p, 0
	for ; p != nil; p = p.parent {
		if p.isCollection() && p.objects*small >= most {
			holder, most = p, max(most, p.objects)
		}
	}
	return holder.String()
}

// isStandard reports whether a variable, a type or a function is the standard library's, or has no package.
func isStandard(name string) bool {
	pkg := profile.PackageOf(name)
	return pkg == "" || profile.IsStandard(pkg)
}
