package presize

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/rules/rule"
)

const spareComment = " // do not keep the unused room alive"

// leaves reports whether code that cannot be seen may get the target.
func (f *filling) leaves() bool {
	if f.Var(f.target) == nil {
		return true
	}
	fate := f.FateOfVar(f.root, effects.Query{Scope: rule.Function(f.loop).Node()})
	return fate.Kept != "" || fate.Measured != ""
}

// mayLeaveUnfilled reports whether the empty value may leave the function by a way around the loop, and so with all its room.
func (f *filling) mayLeaveUnfilled(past history) bool {
	loop := rule.Labeled(f.loop)
	around := past.madeBy.Parent() != loop.Parent()
	for jump := range past.madeBy.Parent().Preorder((*ast.ReturnStmt)(nil), (*ast.BranchStmt)(nil)) {
		if pos := jump.Node().Pos(); pos < past.madeBy.Node().End() || pos > loop.Node().Pos() || rule.Function(jump) != rule.Function(loop) {
			continue
		}
		// A private target dies with a jump out of its block, unless that returns it.
		ret, returns := jump.Node().(*ast.ReturnStmt)
		declaredOutside := !rule.Holds(past.madeBy.Parent().Node(), f.root.Pos())
		around = around || !past.private || returns && f.shows(ret) || !returns && declaredOutside
	}
	return around && f.leaves()
}

// trim takes the spare room from a slice before it leaves. Two appends would share that room:
//
//	common := Enabled(options)
//	a, b := append(common, "x"), append(common, "y")
//
// and a few elements would keep all of it alive. The size counts that many elements after the loop.
func (f *filling) trim(past history, n size, counted int) {
	if !f.leaves() {
		return
	}
	last, full := rule.Labeled(f.loop), n.exact && !n.generous
	for _, at := range f.mentions() {
		switch call, _ := at.Parent().Node().(ast.Expr); {
		case at.Node().Pos() < f.loop.Node().Pos():
		case f.inReturn(at) && call != nil && f.extends(call, at):
			f.e.Needs("go1.21", "slices.Clip")
			f.e.Replace(call, f.e.Clip(f.e.Text(call)))
		case at.Node().Pos() > last.Node().End() && at.ParentEdgeKind() == edge.AssignStmt_Lhs:
			if last = at.Parent(); f.isPlainAdd(last) {
				counted -= len(appendIn(last).Args) - 1
			}
			full = full && f.isPlainAdd(last) && counted >= 0
			for !last.Parent().Contains(f.loop) {
				last = last.Parent()
			}
		}
	}
	if !rule.InList(last) {
		f.e.Block("there is no place to take the spare room from the slice before others get it")
		return
	}
	for at, ret := range rule.Nodes[*ast.ReturnStmt](last.Parent()) {
		early := f.loop.Node().Pos() < ret.Pos() && ret.Pos() < last.Node().End()
		if early && f.inReturn(at) && f.shows(ret) {
			f.e.InsertBefore(ret, f.trimming(past, true, ret)...)
		}
	}
	if full {
		return
	}
	for _, at := range f.mentions() {
		between := f.loop.Node().End() < at.Node().Pos() && at.Node().Pos() < last.Node().End()
		plain := f.inReturn(at) || f.isExtended(at) || f.Access(at) == rule.Assigned
		f.e.BlockIf(between && !plain && f.Fate(at).Kept != "", "there is no place to take the spare room from the slice before others get it")
	}
	if next, followed := last.NextSibling(); followed {
		f.e.InsertAfter(last.Node(), f.trimming(past, !n.exact, next.Node())...)
	} else if last.Parent() != rule.Body(rule.Function(last)) {
		f.e.InsertAfter(last.Node(), f.trimming(past, !n.exact, nil)...)
	}
}

// extends reports whether x is a call that may yield the mention of the target, with more appended.
func (f *filling) extends(x ast.Expr, mention rule.Cursor) bool {
	alike := types.Identical(f.TypeOf(x), f.TypeOf(f.target))
	return mention.ParentEdgeKind() == edge.CallExpr_Args && alike && f.Fate(mention).Appended
}

// shows reports whether a return statement may hand out the target.
func (f *filling) shows(ret *ast.ReturnStmt) bool {
	return f.Mentions(ret, f.root) || len(ret.Results) == 0 && f.root.Kind() == types.ResultVar
}

// trimming returns the statements that clip the target, and copy it if it may be short and is.
// A next statement that only returns it does the clipping.
func (f *filling) trimming(past history, short bool, next ast.Node) (lines []string) {
	name := f.e.Text(f.target)
	if short {
		var clone string
		if f.GoAtLeast(f.loop, "go1.24") { // an earlier Clone may keep the array of an empty slice
			clone = f.e.Import("slices") + ".Clone(" + name + ")"
		} else {
			clone = "append(" + f.typeText(past) + "{}, " + name + "...)"
		}
		lines = []string{"if len(" + name + ") < cap(" + name + ")/4 {", name + " = " + clone + spareComment, "}"}
	}
	if ret, ok := next.(*ast.ReturnStmt); ok {
		uses := slices.DeleteFunc(slices.Clone(ret.Results), func(x ast.Expr) bool { return !f.Mentions(x, f.root) })
		if len(uses) == 1 && f.Var(uses[0]) != nil && f.Same(uses[0], f.target) {
			f.e.Replace(uses[0], f.e.Clip(name))
			return lines
		}
	}
	return append(lines, name+" = "+f.e.Clip(name))
}

// shrink makes a map anew that leaves with far fewer keys than it has room for.
func (f *filling) shrink(past history, n size) {
	f.e.BlockIf(f.returnsEarly(), "the loop returns the map before it is full")
	if n.exact && f.hasDistinctKeys() || !f.leaves() {
		return
	}
	quiet := f.onlyAdds()
	f.e.BlockIf(!past.private && !quiet || slices.ContainsFunc(f.mentions(), f.namesEarly),
		"the map is not known to get a key in most passes, nor to stay unshared until it could be made smaller")
	if !quiet && slices.ContainsFunc(n.operands, func(x ast.Expr) bool { return !f.Total(x) }) {
		f.e.BlockIf(n.guard != "", "the size is not known after the loop")
		count := f.e.Local("size", "capacity")
		f.e.InsertBefore(rule.Labeled(f.loop).Node(), count+" := "+n.text)
		n.text, n.loose = count, false
	}
	if !n.isInt {
		n.text, n.loose = "int("+n.text+")", false
	}
	name := f.e.Text(f.target)
	var remake string
	if f.GoAtLeast(f.loop, "go1.23") {
		remake = fmt.Sprintf("%s = %s.Collect(%[2]s.All(%[1]s))", name, f.e.Import("maps"))
	} else {
		remake = fmt.Sprintf("%s := make(%s, len(%s))\nfor %s, %s := range %[3]s {\n%[1]s[%[4]s] = %[5]s\n}\n%[3]s = %[1]s",
			f.e.Local("fitted"), f.typeText(past), name, f.e.Local("k", "key"), f.e.Local("v", "value"))
	}
	f.e.InsertAfter(rule.Labeled(f.last).Node(), "if len("+name+") < "+n.factor()+"/4 {", remake+spareComment, "}")
}

// returnsEarly reports whether the target is handed out from within its loops, other than beside an error.
func (f *filling) returnsEarly() bool {
	for at, ret := range rule.Nodes[*ast.ReturnStmt](rule.Function(f.loop)) {
		within := f.loop.Node().Pos() < ret.Pos() && ret.Pos() < f.last.Node().End()
		fails := slices.ContainsFunc(ret.Results, func(x ast.Expr) bool { return effects.IsError(f.TypeOf(x)) && !f.IsNil(x) })
		if within && f.inReturn(at) && f.shows(ret) && !fails {
			return true
		}
	}
	return false
}

// hasDistinctKeys reports whether each key is the counter of its loop, or a key of the map that it ranges over.
func (f *filling) hasDistinctKeys() bool {
	return !slices.ContainsFunc(f.adds, func(add rule.Cursor) bool {
		key := f.Var(add.Node().(*ast.AssignStmt).Lhs[0].(*ast.IndexExpr).Index)
		def, ok := f.Def(key)
		return !ok || def.ParentEdgeKind() != edge.RangeStmt_Key && def.Parent().ParentEdgeKind() != edge.ForStmt_Init
	})
}

// namesEarly reports whether a mention may give the map another name before it is full.
func (f *filling) namesEarly(at rule.Cursor) bool {
	if at.Node().Pos() > f.last.Node().End() || f.inReturn(at) || f.Access(at) == rule.Assigned {
		return false
	}
	fate := f.Fate(at)
	return fate.Kept != "" || fate.Aliased
}
