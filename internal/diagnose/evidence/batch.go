package evidence

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/hone/hone/internal/source"
)

// BatchForm returns a method that does for many items what one of the calls under the loop does for one, as GetMany does for Get.
func (s Stack) BatchForm(l ItemLoop) (string, bool) {
	for _, f := range s[:l.Depth+1] {
		c, ok := f.call()
		if !ok {
			continue
		}
		call := c.Node().(*ast.CallExpr)
		single, receiver := calleeOf(f.Func, call), receiverOf(f.Func, call)
		if single == nil || receiver == nil {
			continue
		}
		t := deref(f.Info.TypeOf(receiver))
		if !types.IsInterface(t) {
			t = types.NewPointer(t)
		}
		for method := range types.NewMethodSet(t).Methods() {
			if batch := method.Obj().(*types.Func); takesMany(batch, single) && !callsByName(f.Code.FuncOf(batch), single.Name()) {
				return text(receiver) + "." + batch.Name(), true
			}
		}
	}
	return "", false
}

// takesMany reports whether a method is named after another, and takes a slice where that takes one item.
func takesMany(batch, single *types.Func) bool {
	if batch.Name() == single.Name() || !strings.Contains(strings.ToLower(batch.Name()), strings.ToLower(single.Name())) {
		return false
	}
	for param := range batch.Signature().Params().Variables() {
		items, ok := underlying(param.Type()).(*types.Slice)
		takes := func(t types.Type) bool {
			return slices.ContainsFunc(slices.Collect(single.Signature().Params().Variables()), func(v *types.Var) bool { return types.Identical(v.Type(), t) })
		}
		if ok && takes(items.Elem()) && !takes(param.Type()) {
			return true
		}
	}
	return false
}

// callsByName reports whether fn, which is nil if its source is not at hand, calls something of that name.
func callsByName(fn *source.Func, name string) bool {
	if fn == nil {
		return false
	}
	for c := range fn.Cursor.Preorder((*ast.CallExpr)(nil)) {
		if source.CalledName(c.Node().(*ast.CallExpr)) == name {
			return true
		}
	}
	return false
}
