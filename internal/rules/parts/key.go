package parts

import (
	"github.com/hone/hone/internal/rules/rule"
)

// isKey reports whether the text is made to look something up in a map. The compiler does that
// with string(b) and no copy. A variable may have one other use, such as the store after a miss.
func (t *text) isKey() bool {
	if len(t.parts) < 2 || !t.hasAnchor() {
		return false
	}
	v, def := t.Defines(t.at)
	if v == nil {
		return t.IsMapLookup(t.at)
	}
	others := 0
	for _, use := range t.Uses(v) {
		switch {
		case rule.Function(use) != rule.Function(def):
			return false
		case t.IsMapLookup(use):
		case rule.OutermostLoop(use, v.Pos()).Valid():
			return false
		default:
			others++
		}
	}
	lookedUpFirst := len(t.Uses(v)) > 0 && t.IsMapLookup(t.Uses(v)[0])
	removable := t.Fixed(v) && rule.InList(def)
	return lookedUpFirst && removable && others <= 1
}

func (t *text) toKey() string {
	b := t.stage()
	uses := []rule.Cursor{t.at}
	if v, def := t.Defines(t.at); v != nil {
		uses = t.Uses(v)
		t.e.Delete(def.Node())
	}
	for _, use := range uses {
		t.e.Replace(use.Node(), "string("+b+")")
	}
	return "build the key on the stack"
}
