package change

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/variant/varianttest"
)

const shop = `
-- go.mod --
module shop

go 1.24

require dep v0.0.0

replace dep => ./dep
-- dep/go.mod --
module dep
-- dep/dep.go --
package dep

func Rate() int { return 20 }
-- price/price.go --
package price

import "dep"

const Limit = 10

var calls int

type Box[T any] struct{ items []T }

func (b *Box[T]) Len() int { return len(b.items) }

//go:noinline
func Of(n int) int {
	calls++
	return n * dep.Rate()
}
-- price/price_plan9.go --
package price // for Plan 9
-- price/testdata/list --
apples
-- page/page.go --
package page

import _ "embed"

//go:embed index.html
var Index string
-- page/index.html --
<p>
-- cart/cart.go --
package cart

import "shop/price"

func Full(n int) bool { return n >= price.Limit }
-- cart/cart_test.go --
package cart

import _ "shop/page" // the tests alone
`

func TestRead(t *testing.T) {
	tree := varianttest.Module(t, shop)
	for _, test := range []struct{ old, updated, want string }{
		{"len(b.items)", "cap(b.items)", "shop/price shop/cart; shop/price.(*Box).Len:11"},
		{"calls++", "calls += 2", "shop/price shop/cart; shop/price.Of:15 shares"},
		{"//go:noinline", "", "shop/price shop/cart; shop/price.Of:14 shares"},
		{"var calls int", "var calls int // so far", "shop/price shop/cart;"},
		{"Limit = 10", "Limit = 11", "shop/price shop/cart; data shop/cart.Full:5"},
		{"return 20", "return 21", "shop/price shop/cart; dep.Rate:3"},
		{"<p>", "<b>", "shop/page shop/cart; data"},
		{"apples", "pears", "shop/price;"},
		{"the tests alone", "", "shop/cart;"},
		{"for Plan 9", "", ";"},
		{"go 1.24", "go 1.23", "shop/cart shop/page shop/price;"},
	} {
		set, err := Read(t.Context(), tree, varianttest.Replace(t, tree, test.old, test.updated), nil)
		if err != nil {
			t.Fatal(err)
		}
		var affected []string
		for _, pkg := range set.Affected {
			affected = append(affected, pkg.ImportPath)
		}
		got := strings.Join(affected, " ") + ";"
		pkgs, err := set.Packages(t.Context())
		for _, pkg := range pkgs {
			if pkg.EditsData() {
				got += " data"
			}
			for _, site := range pkg.Statements(pkg.New) {
				if got += fmt.Sprintf(" %s:%d", pkg.Name(site.Func), site.Lines[0]); slices.Contains(pkg.Sharing(t.Context()), site.Func) {
					got += " shares"
				}
			}
		}
		if err != nil || got != test.want {
			t.Errorf("%s becomes %s: got %q, %v; want %q", test.old, cmp.Or(test.updated, "nothing"), got, err, test.want)
		}
	}

	removed, err := Read(t.Context(), tree, tree.With(map[string][]byte{filepath.Join(tree.Dir(), "price", "price.go"): nil}), []string{"./cart"})
	if err != nil || len(removed.Affected) != 1 || !removed.Rebuilds("shop/price") {
		t.Errorf("with an import removed: got %+v, %v", removed, err)
	}
}

func TestNextSeesWhatReadDoes(t *testing.T) {
	tree := varianttest.Module(t, shop)
	first, err := Read(t.Context(), tree, varianttest.Replace(t, tree, "calls++", "calls += 2"), nil)
	if err != nil {
		t.Fatal(err)
	}
	describe := func(s *Set, err error) (text string) {
		if err != nil {
			t.Fatal(err)
		}
		for _, pkg := range s.Affected {
			text += fmt.Sprintln(pkg.ImportPath, pkg.Imports, s.After["shop/page"].DepOnly, s.After["dep"].DepOnly)
		}
		return text
	}
	for old, updated := range map[string]string{`import "dep"`: "import (\"dep\"; _ \"shop/page\")", "return 20": "return 21", "<p>": "<b>"} {
		after := varianttest.Replace(t, tree, old, updated)
		if got, want := describe(first.Next(t.Context(), tree, after)), describe(Read(t.Context(), tree, after, nil)); got != want || want == "" {
			t.Errorf("with %s, the affected packages are\n%swant\n%s", updated, got, want)
		}
	}
}
