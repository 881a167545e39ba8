package unused

import (
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/source"
)

// A reader follows the values that carry a field, looking for a read of that field.
type reader struct {
	*product
	field    *types.Var
	owner    types.Type
	followed map[ssa.Value]bool

	frame       int  // the one that is being read
	returned    bool // by that frame's function
	escaped     bool // the value went where it cannot be followed
	overwritten bool // the field was given another value, which is then the one that escapes
}

// outwardsFrom follows a value of one of the stack's functions, and then each caller's, until one does not return it.
func (r *reader) outwardsFrom(v ssa.Value) {
	r.frame = slices.Index(r.funcs, v.Parent())
	r.follow(v)
	for r.returned && r.frame < len(r.calls) {
		r.frame, r.returned = r.frame+1, false
		r.follow(r.calls[r.frame-1])
	}
	r.reach = max(r.reach, r.frame)
	r.needed = r.needed || r.returned || r.escaped && !r.overwritten
}

func (r *reader) follow(v ssa.Value) {
	if r.followed[v] || r.needed || v.Referrers() == nil {
		return
	}
	r.followed[v] = true
	for _, user := range *v.Referrers() {
		switch user := user.(type) {
		case *ssa.FieldAddr:
			r.selected(user, effects.Field(user))
		case *ssa.Field:
			r.selected(user, syntax.Underlying(v.Type()).(*types.Struct).Field(user.Field))
		case *ssa.Store:
			r.stored(user.Addr, user.Val == v)
		case *ssa.MapUpdate:
			r.stored(user.Map, user.Map != v)
		case *ssa.Return:
			r.returned = r.returned || user.Parent() == r.funcs[r.frame]
			r.escaped = r.escaped || !r.carried(v.Type()) || user.Parent().Parent() != nil
		case *ssa.BinOp: // a comparison, which reads all of it unless that is with nil
			r.needed = r.needed || !syntax.Is[*ssa.Const](user.X) && !syntax.Is[*ssa.Const](user.Y)
		case *ssa.Send, *ssa.Select:
			r.escaped = true
		case *ssa.MakeClosure:
			r.follow(user.Fn.(*ssa.Function).FreeVars[slices.Index(user.Bindings, v)])
		case ssa.CallInstruction:
			r.passedTo(user, slices.Index(effects.Inputs(user.Common()), v))
		case *ssa.MakeInterface, *ssa.ChangeInterface, *ssa.Range:
			r.follow(user.(ssa.Value))
		case ssa.Value:
			r.followIfCarried(user)
		}
	}
}

func (r *reader) followIfCarried(v ssa.Value) {
	if r.carried(v.Type()) {
		r.follow(v)
	}
}

// carried reports whether a value of type t may lead to the field.
func (r *reader) carried(t types.Type) bool {
	return carries(t, r.field, maxDepth)
}

func carries(t types.Type, v *types.Var, depth int) bool {
	if syntax.Is[*types.TypeParam](t) { // generic code can hold anything
		return true
	}
	var parts []*types.Var
	switch t := syntax.Underlying(t).(type) {
	case *types.Tuple:
		parts = slices.Collect(t.Variables())
	case *types.Struct:
		parts = slices.Collect(t.Fields())
	case interface{ Elem() types.Type }:
		return depth > 0 && carries(t.Elem(), v, depth-1)
	}
	return depth > 0 && slices.ContainsFunc(parts, func(part *types.Var) bool { return sameField(part, v) || carries(part.Type(), v, depth-1) })
}

// sameField goes by name, as packages that were loaded apart share no objects.
func sameField(a, b *types.Var) bool {
	return a.IsField() && a.Name() == b.Name() && a.Pkg().Path() == b.Pkg().Path() && a.Origin().Type().String() == b.Origin().Type().String()
}

func (r *reader) selected(part ssa.Value, field *types.Var) {
	if !sameField(field, r.field) {
		r.followIfCarried(part)
		return
	}
	for _, user := range *part.Referrers() {
		store, isStore := user.(*ssa.Store)
		switch written := isStore && store.Addr == part; {
		case written, syntax.Is[*ssa.DebugRef](user):
			r.overwritten = r.overwritten || written && !r.makers[part.Parent()] && syntax.Is[*ssa.Const](store.Val)
		case r.makers[part.Parent()]: // what its maker does with the field is more of the work
			r.depends(user)
		default:
			r.needed = true
		}
	}
}

// stored follows the value into what target refers to, if it is the one that is stored.
func (r *reader) stored(target ssa.Value, isValue bool) {
	if !isValue {
		return
	}
	for _, root := range r.roots(target) {
		r.escaped = r.escaped || isShared(root) || !r.carried(root.Type())
		r.follow(root)
	}
}

// passedTo follows the value into a call, of which it is input i.
func (r *reader) passedTo(instr ssa.CallInstruction, i int) {
	call, inputs := instr.Common(), effects.Inputs(instr.Common())
	named, body := r.callee(call)
	var id source.FuncID
	if named != nil {
		id = source.FuncIDOf(named)
	}
	switch {
	case syntax.Is[*ssa.Builtin](call.Value):
		r.stored(inputs[0], call.Value.Name() == "copy" && i == 1)
	case body != nil && 0 <= i && i < len(body.Params) && r.carried(body.Params[i].Type()):
		// The callee is read only once, so it cannot be read with a second callback.
		r.needed = r.bind(body.Params, inputs) || r.needed
		r.follow(body.Params[i])
	case id.Package == "slices" || id.Package == "sort" || id.Package == "maps":
		// These look at items only through a callback, if they take one.
		if _, callback := r.function(inputs[len(inputs)-1]); callback != nil {
			for _, param := range callback.Params {
				r.followIfCarried(param)
			}
		} else if !slices.Contains([]string{"Clone", "Reverse", "Clip", "Grow", "Delete", "Insert", "Concat"}, id.Name) {
			r.escaped = true
		}
	case id.String() == "sync.(*Pool).Put", id.Package == "encoding/json" && r.hiddenFromJSON():
	default:
		r.escaped = true
	}
	if result := instr.Value(); result != nil {
		r.followIfCarried(result)
	}
}

func (r *reader) hiddenFromJSON() bool {
	s := syntax.Underlying(r.owner).(*types.Struct)
	tag := reflect.StructTag(s.Tag(slices.IndexFunc(slices.Collect(s.Fields()), func(v *types.Var) bool { return sameField(v, r.field) })))
	return !r.field.Exported() || tag.Get("json") == "-"
}
