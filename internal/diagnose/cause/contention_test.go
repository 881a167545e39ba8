package cause

import (
	"strings"
	"testing"

	"github.com/hone/hone/internal/diagnose/syntax"
	"github.com/hone/hone/internal/effects"
	"github.com/hone/hone/internal/source"
	"github.com/hone/hone/internal/variant/varianttest"
)

func TestStatementsWithoutPartsUnderALock(t *testing.T) {
	v := varianttest.Module(t, `-- go.mod --
module p
-- p.go --
package p

import "sync"

var mu sync.Mutex

func Get(table []int) (n int) {
	mu.Lock()
	defer mu.Unlock()
	{
	}
	n = table[0]
	return
}
`)
	pkgs, err := source.Load(t.Context(), v, ".")
	if err != nil {
		t.Fatal(err)
	}
	const line = 8
	fn := syntax.NewCode(effects.New(t.Context(), v, pkgs), pkgs).FuncAt(v.Path("p.go"), line)
	if e, ok := lockAbove(syntax.Frame{Func: fn, At: line}); !ok || !strings.Contains(e.Advice, "only reads under mu") {
		t.Errorf("got %q", e.Advice)
	}
}
