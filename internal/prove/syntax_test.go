package prove

import (
	"testing"

	"github.com/hone/hone/internal/gocmd"
	"github.com/hone/hone/internal/variant"
)

func TestAltersDeclarations(t *testing.T) {
	const draw = "\nfunc f() int { return rand.Int() }"
	for _, c := range []struct {
		name, old, updated string
		want               bool
	}{
		{"swapped import", `import "math/rand"` + draw, `import "math/rand/v2"` + draw, true},
		{"swapped back", `import "math/rand/v2"` + draw, `import "math/rand"` + draw, true},
		{"dropped import", `import "math/rand"` + draw, "func f() int { return 4 }", false},
		{"directive", "//go:noinline\nfunc f() {}", "func f() {}", true},
		{"comment", "// f does nothing.\nfunc f() {}", "func f() {}", false},
		{"constant", "const n = 1", "const n = 2", true},
	} {
		file := variant.FileChange{Old: []byte("package p\n" + c.old), New: []byte("package p\n" + c.updated)}
		if got := altersDeclarations([]codeChange{{file, &gocmd.Package{ImportPath: "p"}}}); got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}
