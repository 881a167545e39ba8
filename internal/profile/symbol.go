package profile

import (
	"net/url"
	"slices"
	"strings"
)

// A Symbol is a function's linker name, taken apart.
//
// The name alone cannot tell a closure in a value method from one that was inlined: "T.M.func1" and
// "Outer.inlined.func1" both parse as a method. Only the source can settle that.
type Symbol struct {
	Package  string // the import path, unescaped; "main" for a program; empty for what is not Go
	Receiver string // the receiver's type name, without star or type arguments
	Pointer  bool   // whether the receiver is a pointer
	Name     string // the declared function or method; "init" for package-level code
	Nested   string // what the compiler added for code inside it, such as ".func1.2", "-range1" or "-fm"
}

// ParseSymbol takes apart a name such as "example.com/m/p.(*Box[go.shape.int]).Len.func1".
func ParseSymbol(name string) Symbol {
	pkg, rest := splitPackage(name)
	if pkg == "" {
		return Symbol{Name: name}
	}
	s := Symbol{Package: unescapePath(pkg)}
	rest = StripTypeArguments(rest)
	if after, ok := strings.CutPrefix(rest, "glob.."); ok {
		s.Name, s.Nested = "init", "."+after
		return s
	}
	if after, ok := strings.CutPrefix(rest, "(*"); ok {
		if receiver, method, ok := strings.Cut(after, ")."); ok {
			s.Receiver, s.Pointer = receiver, true
			s.Name, s.Nested = cutIdentifier(method)
			return s
		}
	}
	s.Name, s.Nested = cutIdentifier(rest)
	if after, ok := strings.CutPrefix(s.Nested, "."); ok {
		if method, nested := cutIdentifier(after); method != "" && !isClosureName(method) {
			s.Receiver, s.Name, s.Nested = s.Name, method, nested
		}
	}
	return s
}

// Declared returns the name of the declaration within its package: "F", "T.M" or "(*T).M".
func (s Symbol) Declared() string {
	switch {
	case s.Pointer:
		return "(*" + s.Receiver + ")." + s.Name
	case s.Receiver != "":
		return s.Receiver + "." + s.Name
	}
	return s.Name
}

// String returns the name as people write it: unescaped, and without type arguments.
func (s Symbol) String() string {
	if s.Package == "" {
		return s.Name
	}
	return s.Package + "." + s.Declared() + s.Nested
}

// PackageOf returns ParseSymbol(name).Package, more cheaply.
func PackageOf(name string) string {
	pkg, _ := splitPackage(name)
	return unescapePath(pkg)
}

// SymbolPrefix returns an import path as the linker spells it at the start of a name.
func SymbolPrefix(importPath string) string {
	const hex = "0123456789abcdef"
	lastSlash := strings.LastIndexByte(importPath, '/')
	var b strings.Builder
	for i := range len(importPath) {
		c := importPath[i]
		if c <= ' ' || c == '%' || c == '"' || c >= 0x7f || c == '.' && i > lastSlash {
			b.Write([]byte{'%', hex[c>>4], hex[c&15]})
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

// StripTypeArguments removes every bracketed part of a name. Shapes can hold whole struct types, so brackets nest.
func StripTypeArguments(name string) string {
	if !strings.Contains(name, "[") {
		return name
	}
	var b strings.Builder
	depth := 0
	for i := range len(name) {
		switch c := name[i]; {
		case c == '[':
			depth++
		case c == ']' && depth > 0:
			depth--
		case depth == 0:
			b.WriteByte(c)
		}
	}
	return b.String()
}

func splitPackage(name string) (pkg, rest string) {
	// The linker's own symbols, such as type:.eq.T, and those of C++ belong to no package.
	head := name
	if i := strings.IndexAny(name, "[("); i >= 0 {
		head = name[:i]
	}
	if strings.ContainsAny(head, ": ") || strings.HasPrefix(head, "type..") {
		return "", name
	}
	start := strings.LastIndexByte(head, '/') + 1
	dot := strings.IndexByte(head[start:], '.')
	if dot < 0 {
		return "", name
	}
	return name[:start+dot], name[start+dot+1:]
}

func unescapePath(pkg string) string {
	if path, err := url.PathUnescape(pkg); err == nil {
		return path
	}
	return pkg
}

func cutIdentifier(s string) (identifier, rest string) {
	if i := strings.IndexAny(s, ".-("); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

// isClosureName reports whether the compiler made up a part of a name: func1, gowrap2, deferwrap3, or a bare number.
func isClosureName(part string) bool {
	word := strings.TrimRight(part, "0123456789")
	return word != part && (word == "" || word == "func" || word == "gowrap" || word == "deferwrap")
}

// standardRoots are the first elements of the standard library's import paths.
// A module's path need have no dot, so that alone does not tell them apart.
var standardRoots = strings.Fields(`archive bufio bytes cmp compress container context crypto database debug embed encoding errors
	expvar flag fmt go hash html image index internal io iter log maps math mime net os path plugin reflect regexp runtime simd
	slices sort strconv strings structs sync syscall testing text time unicode unique unsafe uuid vendor weak`)

// IsStandard reports whether a package is in the standard library.
func IsStandard(importPath string) bool {
	root, _, _ := strings.Cut(importPath, "/")
	return slices.Contains(standardRoots, root)
}
