package source

import (
	"go/ast"
	"go/types"

	"github.com/hone/hone/internal/profile"
)

// A FuncID is the identity of a declared function or method. It is the same value whether
// it comes from a profile, from go/types or from syntax, so it serves as a map key across them.
// It has no type arguments, and a closure counts as the declaration that holds it.
type FuncID struct {
	Package  string // the import path; see [FuncID.InProgram]
	Receiver string // the name of the receiver's type, if it is a method
	Pointer  bool   // whether that receiver is a pointer
	Name     string
}

// FuncIDOf identifies a function of go/types, or the generic one that it is an instance of.
func FuncIDOf(fn *types.Func) FuncID {
	id := FuncID{Name: fn.Name()}
	if fn.Pkg() != nil { // error.Error has none
		id.Package = fn.Pkg().Path()
	}
	if recv := fn.Signature().Recv(); recv != nil {
		t := types.Unalias(recv.Type())
		if pointer, ok := t.(*types.Pointer); ok {
			t, id.Pointer = types.Unalias(pointer.Elem()), true
		}
		if named, ok := t.(*types.Named); ok {
			id.Receiver = named.Obj().Name()
		}
	}
	return id
}

// FuncIDOfDecl identifies a declaration in the package with the given import path.
func FuncIDOfDecl(importPath string, fn *ast.FuncDecl) FuncID {
	id := FuncID{Package: importPath, Name: fn.Name.Name}
	if fn.Recv.NumFields() == 0 {
		return id
	}
	// The type's name comes before its type parameters, and after any star.
	for node := range ast.Preorder(fn.Recv.List[0].Type) {
		switch node := node.(type) {
		case *ast.StarExpr:
			id.Pointer = true
		case *ast.Ident:
			id.Receiver = node.Name
			return id
		}
	}
	return id
}

// FuncIDOfSymbol identifies the declaration behind a function of a profile or a stack trace.
func FuncIDOfSymbol(s profile.Symbol) FuncID {
	return FuncID{s.Package, s.Receiver, s.Pointer, s.Name}
}

// InProgram returns id as a program's profile has it. Given the name of id's package, it
// replaces the import path of a package main with "main", as go build does and go test does not.
func (id FuncID) InProgram(packageName string) FuncID {
	if packageName == "main" {
		id.Package = packageName
	}
	return id
}

// Symbol returns id as a profile's symbol.
func (id FuncID) Symbol() profile.Symbol {
	return profile.Symbol{Package: id.Package, Receiver: id.Receiver, Pointer: id.Pointer, Name: id.Name}
}

// String returns the name that reports use, such as "example.com/shop.(*Cart).Total".
func (id FuncID) String() string { return id.Symbol().String() }

// Local returns that name without its package: "F", "T.M" or "(*T).M".
func (id FuncID) Local() string { return id.Symbol().Declared() }

// Selector returns "F" or "T.M", which stays the same when a receiver becomes a pointer.
func (id FuncID) Selector() string {
	id.Pointer = false
	return id.Local()
}
